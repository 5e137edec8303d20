"""package-lock.json and npm-shrinkwrap.json, versions 1 to 3."""

from relhyg.formats import jsonc, parsed
from relhyg.freshness.project.lockfiles.locked import (
    LOCAL,
    Finder,
    Locked,
    Query,
    from_reference,
)
from relhyg.npm.resolution import candidates


def read(text: str, source: object) -> Finder:
    lock = jsonc.parse(text, source)
    packages = parsed.table(lock, "packages")

    def find(query: Query) -> Locked | None:
        if not packages:
            reference = parsed.text_at(lock, "dependencies", query.name, "version")
            return from_reference(reference) if reference else None
        record = next(
            (
                packages[place]
                for place in candidates(query.name, query.workspace)
                if place in packages
            ),
            None,
        )
        if not isinstance(record, dict):
            return None
        if record.get("link") or str(record.get("resolved")).startswith("git"):
            return LOCAL
        return Locked(parsed.text_at(record, "version"), parsed.text_at(record, "name"))

    return find
