"""bun.lock."""

from relhyg.formats import jsonc, parsed
from relhyg.freshness.project.lockfiles.locked import Finder, Locked, Query, from_reference


def read(text: str, source: object) -> Finder:
    lock = jsonc.parse(text, source)
    packages = parsed.table(lock, "packages")

    def find(query: Query) -> Locked | None:
        # What a workspace does not share with the root stands under the workspace's name.
        owner = parsed.text_at(lock, "workspaces", query.workspace, "name")
        record = (owner and packages.get(f"{owner}/{query.name}")) or packages.get(query.name)
        return from_reference(str(record[0])) if isinstance(record, list) and record else None

    return find
