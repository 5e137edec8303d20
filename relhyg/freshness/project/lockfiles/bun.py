"""Reads bun.lock."""

from relhyg.formats import jsonc, parsed
from relhyg.freshness.project.lockfiles.locked import Locked, Lockfile, Query, from_reference


def read(text: str, source: object) -> Lockfile:
    lock = jsonc.parse(text, source)
    packages = parsed.table(lock, "packages")

    def find(query: Query) -> Locked | None:
        record = packages.get(query.name)
        # What a workspace does not share with the root stands under the workspace's name.
        workspace_name = parsed.text_at(lock, "workspaces", query.workspace, "name")
        if workspace_name:
            record = packages.get(f"{workspace_name}/{query.name}") or record
        # A record is a list that starts with `name@version`.
        fields = parsed.items(record)
        if not fields:
            return None
        return from_reference(str(fields[0]))

    # The root has the empty path.
    workspaces = {path or "." for path in parsed.table(lock, "workspaces")}
    return Lockfile(find, workspaces.difference)
