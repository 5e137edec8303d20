"""Finds out about the Node and the package managers on PATH, where possible without a start."""

import contextlib
import os
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path

from relhyg.errors import FileError, RelhygError
from relhyg.formats import jsonc, parsed
from relhyg.system import files, process
from relhyg.system.machine import Machine

REMEMBER_SECONDS = 24 * 3600
# Corepack would download a manager that it does not have yet.
_STAY_OFFLINE = {"COREPACK_ENABLE_NETWORK": "0", "YARN_ENABLE_TELEMETRY": "0"}


def node_prefix(machine: Machine) -> Path | None:
    """Returns the folder that Node is installed in, or None if there is no Node."""
    found = process.find("node", machine.env)
    if found is None:
        return None
    node = Path(os.path.realpath(found))
    if _is_shim(node, machine):
        node = Path(ask(["node", "-p", "process.execPath"], machine, os.path.isfile) or node)
    if machine.is_windows:
        return node.parent
    return node.parent.parent


def _is_shim(node: Path, machine: Machine) -> bool:
    """Version managers such as Volta and asdf put a program on PATH that starts the real Node."""
    if node.stem not in ("node", "nodejs") or node.parent.name == "shims":
        return True
    if machine.is_windows:
        return not os.path.isdir(node.parent / "node_modules")
    return node.parent.name != "bin"


def package_folder(program: str, machine: Machine) -> Path | None:
    """Returns the package that a program on PATH, such as npm, was installed from."""
    found = process.find(program, machine.env)
    if found is None:
        return None
    # On Windows a script stands beside node_modules. Elsewhere a link leads into the package.
    candidates = [Path(found).parent / "node_modules" / program]
    candidates += Path(os.path.realpath(found)).parents[:2]
    for folder in candidates:
        name = _manifest_field(folder, "name") or ""
        if name == program or name.startswith(f"@{program}/"):
            return folder
    return None


def installed_version(program: str, machine: Machine) -> str | None:
    folder = package_folder(program, machine)
    if folder is None:
        return None
    return _manifest_field(folder, "version")


def _manifest_field(folder: Path, field: str) -> str | None:
    try:
        return parsed.text_at(jsonc.read(folder / "package.json"), field)
    except FileError:
        return None


def ask(command: Sequence[str], machine: Machine, is_answer: Callable[[str], bool]) -> str | None:
    """Returns the first line that a command prints outside any project, if it is an answer.

    These programs are slow to start, so the outcome is remembered for a day.
    """
    program = process.find(command[0], machine.env)
    if program is None:
        return None
    question = repr([os.path.realpath(program), *command])
    memo = machine.own_cache() / "answers" / f"{command[0]}-{zlib.crc32(question.encode()):x}"
    remembered = _recall(memo, machine.now.timestamp())
    if remembered == "":
        return None
    if remembered is not None and is_answer(remembered):
        return remembered

    outside_projects = Path(machine.home.anchor)
    env = {**machine.env, **_STAY_OFFLINE}
    try:
        output = process.run(command, cwd=outside_projects, env=env, timeout=8)
    except (OSError, process.ProcessError):
        return None
    answer = output.stdout.decode(errors="replace").strip().partition("\n")[0].strip()
    if output.code != 0 or not is_answer(answer):
        answer = ""
    _remember(memo, answer)
    return answer or None


def _recall(memo: Path, now: float) -> str | None:
    try:
        # The clock is read once at the start, so a memo of this very run lies a little ahead.
        if not -60 <= now - os.stat(memo).st_mtime < REMEMBER_SECONDS:
            return None
        return files.read_text(memo)
    except (OSError, RelhygError):
        return None


def _remember(memo: Path, answer: str) -> None:
    # If the cache cannot be written, the next run just asks again.
    with contextlib.suppress(OSError):
        memo.parent.mkdir(parents=True, exist_ok=True)
        files.write_atomically(memo, answer.encode())
