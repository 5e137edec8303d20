"""pnpm-lock.yaml, versions 5, 6 and 9."""

import re

from relhyg.errors import FileError
from relhyg.formats import parsed, yaml
from relhyg.freshness.project.lockfiles.locked import Finder, Locked, Query, from_reference
from relhyg.freshness.project.workspaces import KINDS
from relhyg.system import files

_DOCUMENT = re.compile(r"^lockfileVersion:", re.M)
_BULK = re.compile(r"^(?:packages|snapshots|time):|^(?:---|\.\.\.)[ \t]*$", re.M)
# Version 5 writes an alias as /name/1.2.3 and peers after `_`; later ones put them in brackets.
_REFERENCE = re.compile(r"(?:[^/@:]*/((?:@[^/]+/)?[^/@]+)[/@])?(\d+\.\d+\.\d+[^_(/]*)(?:[_(].*)?")


def read(text: str, source: object) -> Finder:
    # Of two documents the project's is the last, and its direct dependencies come before the bulk.
    starts = [match.start() for match in _DOCUMENT.finditer(text)]
    if not starts:
        raise FileError(source, "has no lockfileVersion, so it is not pnpm's")
    start = max(starts[-1], text.find("\nimporters:", starts[-1]))
    bulk = _BULK.search(text, start)
    lock = yaml.parse(
        text[start : bulk.start() if bulk else None], source, files.line_at(text, start)
    )
    importers = parsed.table(lock, "importers") or {".": lock}

    def find(query: Query) -> Locked | None:
        for kind in KINDS:
            record = parsed.table(importers, query.workspace, kind).get(query.name)
            reference = record if isinstance(record, str) else parsed.text_at(record, "version")
            if reference:
                if match := _REFERENCE.fullmatch(reference):
                    return Locked(match[2], match[1])
                return from_reference(reference.partition("(")[0])
        return None

    return find
