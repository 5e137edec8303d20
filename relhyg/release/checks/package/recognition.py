"""Decides whether a package is a plugin, which hosts are meant to load."""

from collections.abc import Iterable

from relhyg.formats import parsed
from relhyg.hosts import recognise
from relhyg.release.checks.package import entries
from relhyg.release.checks.package.contents import PackedContents
from relhyg.release.checks.package.facts import Imported, ImportOutcome


def looks_like_plugin(packed: PackedContents) -> bool:
    """Judges by the manifest alone."""
    manifest = packed.manifest
    if "oc-themes" in manifest and not entries.of(packed, is_plugin=False):
        return False  # A theme has no code for a host to load.
    keywords = [word for word in parsed.items(manifest.get("keywords")) if isinstance(word, str)]
    words = " ".join([packed.name, *keywords]).lower()
    if "opencode" not in words:
        # Many a library exports `./server`, and must not fail for being no plugin.
        manifest = {key: value for key, value in manifest.items() if key != "exports"}
    elif "plugin" in words:
        return packed.name not in recognise.SDK_PACKAGES
    return recognise.looks_like_plugin(packed.name, manifest, providers=set())


def exports_plugin(imports: Iterable[Imported]) -> bool:
    """Judges by what Node found in the entries that a host would import."""
    for imported in imports:
        is_for_hosts = imported.entry.subpath in entries.SERVER_SUBPATHS
        if is_for_hosts and imported.outcome is ImportOutcome.PLUGIN:
            return True
    return False
