"""Tells plugins from the language servers, formatters and providers that share their folders."""

from collections.abc import Set

from relhyg.formats import parsed
from relhyg.npm.tree import Manifest

SDK_PACKAGES = ("@opencode-ai/plugin", "@opencode/plugin")
# Old hosts install these by themselves, whatever the configs say.
BUILT_IN = ("opencode-anthropic-auth", "opencode-copilot-auth")
_TOOLS = {
    "@astrojs/language-server",
    "@biomejs/biome",
    "@vue/language-server",
    "bash-language-server",
    "biome",
    "dockerfile-language-server-nodejs",
    "intelephense",
    "oxfmt",
    "prettier",
    "pyright",
    "svelte-language-server",
    "typescript-language-server",
    "yaml-language-server",
}


def looks_like_plugin(name: str, manifest: Manifest | None, providers: Set[str]) -> bool:
    if not manifest:
        return False
    if name in _TOOLS or name in SDK_PACKAGES or name in BUILT_IN or name in providers:
        return False
    dependencies: set[str] = set()
    for kind in ("dependencies", "peerDependencies", "devDependencies"):
        dependencies.update(parsed.table(manifest, kind))
    if dependencies.intersection(SDK_PACKAGES) or _mentions_the_host(manifest):
        return True

    # Any package may export `./server`, so that alone does not do for a program or a provider.
    is_provider = any(each.startswith("@ai-sdk/") for each in (name, *dependencies))
    if is_provider or "bin" in manifest:
        return False
    exports = parsed.table(manifest, "exports")
    return "./server" in exports or "./tui" in exports


def _mentions_the_host(manifest: Manifest) -> bool:
    return (
        "opencode" in parsed.table(manifest, "engines")
        or "oc-themes" in manifest
        or "opencode-plugin" in parsed.items(manifest.get("keywords"))
    )
