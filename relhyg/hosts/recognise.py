"""Tells plugins from the language servers, formatters and providers that share their folders."""

from collections.abc import Set

from relhyg.formats import parsed
from relhyg.npm.tree import Manifest

SDK_PACKAGES = ("@opencode-ai/plugin", "@opencode/plugin")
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
    if not manifest or name in _TOOLS or name in SDK_PACKAGES or name in providers:
        return False
    kinds = ("dependencies", "peerDependencies", "devDependencies")
    needs = {dependency for kind in kinds for dependency in parsed.table(manifest, kind)}
    keywords = manifest.get("keywords")
    if (
        needs.intersection(SDK_PACKAGES)
        or "opencode" in parsed.table(manifest, "engines")
        or "oc-themes" in manifest
        or (isinstance(keywords, list) and "opencode-plugin" in keywords)
    ):
        return True
    # Any package may export `./server`, so that alone does not do for a program or a provider.
    is_provider = name.startswith("@ai-sdk/") or any(n.startswith("@ai-sdk/") for n in needs)
    has_entry = bool({"./server", "./tui"} & parsed.table(manifest, "exports").keys())
    return has_entry and not is_provider and "bin" not in manifest
