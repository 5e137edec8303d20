"""Finds out about the Node and the package managers on PATH, where possible without a start."""

import contextlib
import os
import re
import zlib
from collections.abc import Mapping, Sequence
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
        node = Path(ask(["node", "-p", "process.execPath"], machine, r"\A(.+)$") or node)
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


def ask(
    command: Sequence[str], machine: Machine, answer: str, project: Mapping[str, str] | None = None
) -> str | None:
    """Returns what the group of the pattern `answer` finds in a command's output.

    The command runs outside any project, or in a scratch one with the files in `project`. These
    programs are slow to start, so the outcome is remembered for a day.
    """
    program = process.find(command[0], machine.env)
    if program is None:
        return None
    question = repr([os.path.realpath(program), *command])
    memo = machine.own_cache() / "answers" / f"{command[0]}-{zlib.crc32(question.encode()):x}"
    output = _recall(memo, machine.now.timestamp())
    is_new = output is None
    if output is None:
        try:
            output = _output_of(command, machine, project)
        except (OSError, process.ProcessError):
            return None

    match = re.search(answer, output, re.MULTILINE)
    if is_new:
        # Only the answer is kept, as the rest may hold a password.
        _remember(memo, match[0] if match else "")
    return match[1] if match else None


def _output_of(command: Sequence[str], machine: Machine, project: Mapping[str, str] | None) -> str:
    import tempfile  # It is slow to import, and the answer is usually remembered.

    with contextlib.ExitStack() as cleanup:
        folder = Path(machine.home.anchor)
        if project:
            folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
            for name, text in project.items():
                (folder / name).write_text(text, encoding="utf-8")
        output = process.run(command, cwd=folder, env={**machine.env, **_STAY_OFFLINE}, timeout=8)
    if output.code != 0:
        return ""
    return files.with_line_feeds(output.stdout.decode(errors="replace"))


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
