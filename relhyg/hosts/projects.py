"""The folders that OpenCode has been used in, whose configs may name plugins."""

import contextlib
import json
import os
from collections.abc import Iterator
from pathlib import Path

from relhyg.errors import FileError
from relhyg.formats import jsonc, parsed
from relhyg.hosts import config
from relhyg.hosts.layouts import HOST
from relhyg.system import disk
from relhyg.system.machine import Machine

MAX_DEPTH = 8
_BULK = (".git", "node_modules", ".venv", ".cache")
# The same database holds credentials: nothing but these columns is read.
_COLUMNS = {"project": ("worktree", "sandboxes"), "project_directory": ("directory",)}


def known(machine: Machine) -> tuple[list[Path], list[FileError]]:
    data = machine.folder("XDG_DATA_HOME", ".local/share") / HOST
    if not data.is_absolute():
        return [], [FileError("XDG_DATA_HOME", "is a relative path; make it absolute")]
    chosen = [data / machine.env["OPENCODE_DB"]] if machine.env.get("OPENCODE_DB") else []
    roots: list[str] = []
    problems = []
    older = data / "storage" / "project"  # before the database
    stores = [
        data / name for name in disk.names(data) if name.startswith(HOST) and name.endswith(".db")
    ]
    for store in (*stores, *filter(os.path.isfile, chosen), *older.glob("*.json")):
        try:
            if store.parent == older:
                roots.append(parsed.text_at(jsonc.read(store), "worktree") or "")
            else:
                roots += _from_database(store)
        except FileError as problem:
            problems.append(problem)
    projects = [Path(root) for root in dict.fromkeys(roots) if os.path.isabs(root)]
    return [folder for project in projects for folder in _with_configs(project)], problems


def _from_database(path: Path) -> list[str]:
    import sqlite3

    # Even a read-only connection would leave a write-ahead log behind.
    mode = "mode=ro" if os.path.exists(f"{path}-wal") else "immutable=1"
    found: list[str] = []
    try:
        with contextlib.closing(
            sqlite3.connect(f"{path.absolute().as_uri()}?{mode}", uri=True)
        ) as db:
            present = {
                t: [row[1] for row in db.execute(f"pragma table_info({t})")] for t in _COLUMNS
            }
            if "worktree" not in present["project"]:
                raise FileError(path, "has no list of projects that relhyg knows")
            for table, columns in _COLUMNS.items():
                for column in set(columns).intersection(present[table]):
                    for (value,) in db.execute(
                        f"select {column} from {table} where {column} != ''"
                    ):
                        found += json.loads(value) if column == "sandboxes" else [value]
    except (sqlite3.Error, ValueError, TypeError) as error:
        raise FileError(path, f"its projects cannot be read ({error})") from None
    return [each for each in found if isinstance(each, str)]


def _with_configs(project: Path) -> Iterator[Path]:
    """OpenCode records a repository's root, but reads configs from where it was started."""
    yield project
    if project == project.parent:  # It files all that is outside git under the root folder.
        return
    for folder, folders, names in os.walk(project):
        if ".opencode" in folders or not set(config.FILES).isdisjoint(names):
            yield Path(folder)
        is_deep = len(Path(folder).parts) - len(project.parts) >= MAX_DEPTH
        folders[:] = [] if is_deep else [name for name in folders if name not in _BULK]
