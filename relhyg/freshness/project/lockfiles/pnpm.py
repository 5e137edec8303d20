"""Reads pnpm-lock.yaml, versions 5, 6 and 9."""

import re
from typing import Any

from relhyg.errors import FileError
from relhyg.formats import parsed, yaml
from relhyg.freshness.project import named_registries
from relhyg.freshness.project.lockfiles.locked import Locked, Lockfile, Query, from_reference
from relhyg.freshness.project.manifests import KINDS
from relhyg.system import files

_DOCUMENT_START = re.compile(r"^lockfileVersion:", re.MULTILINE)
_END_OF_IMPORTERS = re.compile(
    r"^(?:packages|snapshots|time):|^(?:---|\.\.\.)[ \t]*$", re.MULTILINE
)
_REFERENCE = re.compile(
    r"(?:[^/@:]*/(?P<package>(?:@[^/]+/)?[^/@]+)[/@])?"  # An alias was /name/1.2.3 in version 5.
    r"(?P<version>\d+\.\d+\.\d+[^_(/]*)"
    r"(?:[_(].*)?"  # Peers follow `_` in version 5, and are in brackets later.
)
_FROM_NAMED_REGISTRY = re.compile(
    r"(?:(?P<package>.+)@)?(?P<registry>[\w.-]+):(?P<version>\d+\.\d+\.\d+[\w.+-]*)"
)


def read(text: str, source: object) -> Lockfile:
    lock = _parse_direct_dependencies(text, source)
    # Old lockfiles of a project without workspaces have the dependencies at the top level.
    importers = parsed.table(lock, "importers") or {".": lock}

    def find(query: Query) -> Locked | None:
        for kind in KINDS:
            record = parsed.table(importers, query.workspace, kind).get(query.name)
            reference = record if isinstance(record, str) else parsed.text_at(record, "version")
            if reference:
                return _from_pnpm_reference(reference)
        return None

    return Lockfile(find, set(importers).difference)


def _parse_direct_dependencies(text: str, source: object) -> dict[str, Any]:
    """Parses only the part before the long list of packages, as YAML is slow to parse."""
    documents = list(_DOCUMENT_START.finditer(text))
    if not documents:
        raise FileError(source, "has no lockfileVersion, so it is not pnpm's")
    # pnpm may lock itself in a document of its own, before the project's.
    start = documents[-1].start()
    importers_start = text.find("\nimporters:", start)
    if importers_start >= 0:
        start = importers_start
    next_section = _END_OF_IMPORTERS.search(text, start)
    end = next_section.start() if next_section else len(text)
    return yaml.parse(text[start:end], source, files.line_at(text, start))


def _from_pnpm_reference(reference: str) -> Locked:
    match = _REFERENCE.fullmatch(reference)
    if match:
        return Locked(match["version"], match["package"])
    without_peers = reference.partition("(")[0]
    named = _FROM_NAMED_REGISTRY.fullmatch(without_peers)
    if named and named_registries.is_registry_name(named["registry"]):
        return Locked(named["version"], named["package"])
    return from_reference(without_peers)
