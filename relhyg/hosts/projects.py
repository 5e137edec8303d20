"""The folders that a host has been used in, whose configs may name plugins."""

import contextlib
import json
import os
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from relhyg.errors import FileError
from relhyg.formats import jsonc, parsed
from relhyg.hosts.host import Host
from relhyg.system import disk
from relhyg.system.machine import Machine

if TYPE_CHECKING:
    import sqlite3

MAX_DEPTH = 8
_NOT_SEARCHED = (".git", "node_modules", ".venv", ".cache")
# The same database holds credentials, so nothing but these columns is read.
_COLUMNS = (("project", "worktree"), ("project", "sandboxes"), ("project_directory", "directory"))


class KnownProjects(NamedTuple):
    roots: list[Path]
    problems: list[FileError]


def known(host: Host, machine: Machine) -> KnownProjects:
    data = host.data_folder(machine)
    if not data.is_absolute():
        problem = FileError("XDG_DATA_HOME", "is a relative path; make it absolute")
        return KnownProjects([], [problem])
    # Before it had a database, OpenCode kept a JSON file for each project.
    stores = _databases(host, machine) + list((data / "storage" / "project").glob("*.json"))
    recorded: list[str] = []
    problems = []
    for store in stores:
        try:
            recorded += _read_store(store)
        except FileError as error:
            problems.append(error)
    roots = [Path(root) for root in dict.fromkeys(recorded) if os.path.isabs(root)]
    return KnownProjects(roots, problems)


def folders_with_configs(host: Host, root: Path) -> list[Path]:
    """A host records a repository's root, but reads configs from where it was started."""
    found = [root]
    # It files all that is outside git under the root folder.
    if root == root.parent or not os.path.isdir(root):
        return found
    signs = {*host.config_files, *host.dot_folders}
    for folder, subfolders, files in os.walk(root):
        if signs.intersection(subfolders + files):
            found.append(Path(folder))
        depth = len(Path(folder).parts) - len(root.parts)
        if depth >= MAX_DEPTH:
            subfolders.clear()
        subfolders[:] = [name for name in subfolders if name not in _NOT_SEARCHED]
    return found


def _databases(host: Host, machine: Machine) -> list[Path]:
    """Each release channel has a database of its own, such as `opencode-beta.db`."""
    data = host.data_folder(machine)
    found = []
    for name in disk.names(data):
        if name.startswith(host.name) and name.endswith(".db"):
            found.append(data / name)
    chosen = machine.env.get(host.variable("DB"))
    if chosen and os.path.isfile(data / chosen):
        found.append(data / chosen)
    return found


def _read_store(path: Path) -> list[str]:
    if path.suffix == ".json":
        return [parsed.text_at(jsonc.read(path), "worktree") or ""]
    import sqlite3

    # Even a read-only connection would leave a write-ahead log behind, if there was none.
    mode = "mode=ro" if os.path.exists(f"{path}-wal") else "immutable=1"
    try:
        connection = sqlite3.connect(f"{path.absolute().as_uri()}?{mode}", uri=True)
        with contextlib.closing(connection):
            if not _has_column(connection, "project", "worktree"):
                raise FileError(path, "has no list of projects that relhyg knows")
            return _recorded_folders(connection)
    except (sqlite3.Error, ValueError, TypeError) as error:
        raise FileError(path, f"its projects cannot be read ({error})") from None


def _has_column(connection: "sqlite3.Connection", table: str, column: str) -> bool:
    described = connection.execute(f"pragma table_info({table})")
    return any(name == column for _, name, *_ in described)


def _recorded_folders(connection: "sqlite3.Connection") -> list[str]:
    found = []
    for table, column in _COLUMNS:
        if not _has_column(connection, table, column):
            continue
        for (value,) in connection.execute(f"select {column} from {table} where {column} != ''"):
            if column == "sandboxes":
                found += json.loads(value)
            else:
                found.append(value)
    return [folder for folder in found if isinstance(folder, str)]
