"""node_modules, where there is no lockfile to read."""

from pathlib import Path

from relhyg.errors import FileError
from relhyg.formats import jsonc, parsed
from relhyg.freshness.project.lockfiles.locked import LOCAL, Finder, Locked, Query
from relhyg.npm import spec
from relhyg.npm.resolution import candidates


def read(root: Path) -> Finder:
    def find(query: Query) -> Locked | None:
        for folder in (
            root / place
            for place in candidates(query.name, query.workspace)
            if spec.is_name(query.name)
        ):
            try:
                manifest = jsonc.read(folder / "package.json")
            except FileError:
                return None
            if manifest:
                # pnpm and Bun link into stores that have a node_modules of their own.
                if "node_modules" not in folder.resolve().parts[-3:]:
                    return LOCAL
                return Locked(parsed.text_at(manifest, "version"), parsed.text_at(manifest, "name"))
        return None

    return find
