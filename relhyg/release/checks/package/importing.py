"""Imports an installed package's entries with Node, with a scratch home and no tokens."""

import json
import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from relhyg.errors import RelhygError
from relhyg.hosts.host import OPENCODE
from relhyg.hosts.trial import sandbox
from relhyg.release.checks.package.entries import EntryPoint
from relhyg.release.checks.package.facts import Imported, ImportOutcome
from relhyg.system import files, process
from relhyg.system.machine import Machine

_SCRIPT = Path(__file__).with_name("import_entries.mjs")
_UNSETTLED_AWAIT = 13  # Node's exit code


def import_all(
    installed: Path, name: str, entries: Sequence[EntryPoint], machine: Machine, timeout: float
) -> list[Imported]:
    """One Node imports them all. If an entry ends it, another carries on with the next."""
    imports: list[Imported] = []
    if not entries:
        return imports
    node = _real_node(machine)
    while len(imports) < len(entries):
        pending = entries[len(imports) :]
        code = _run_node(node, installed, name, pending, machine, timeout)
        imports.extend(_read_results(installed, pending))
        if len(imports) == len(entries):
            break
        culprit = entries[len(imports)]
        imports.append(Imported(culprit, ImportOutcome.FAILED, _why_it_ended(code, timeout)))
        if code is None:
            break  # The rest may hang as well, and the check has failed already.
    return imports


def _real_node(machine: Machine) -> str:
    """On PATH there may be a version manager's shim, which does not work with a scratch home."""
    command = ["node", "--print", "process.execPath"]
    done = process.run(command, cwd=machine.cwd, env=machine.env, timeout=60)
    lines = os.fsdecode(done.stdout).splitlines()
    if done.code or not lines:
        raise RelhygError("Node does not start", "check that `node -v` works")
    return lines[-1]


def _run_node(
    node: str,
    installed: Path,
    name: str,
    entries: Sequence[EntryPoint],
    machine: Machine,
    timeout: float,
) -> int | None:
    """Returns Node's exit code, or None if the time ran out."""
    listed = [{"specifier": entry.specifier(name), "way": entry.way} for entry in entries]
    (installed / "entries.json").write_text(json.dumps(listed))
    (installed / "results").unlink(missing_ok=True)
    script = shutil.copy(_SCRIPT, installed)
    with sandbox.made(OPENCODE, machine) as box:
        code, _ = box.run([node, script], timeout)
    return code


def _read_results(installed: Path, entries: Sequence[EntryPoint]) -> list[Imported]:
    text = files.read_text(installed / "results")
    if text is None:
        raise RelhygError("Node did not get as far as the first import", "try a longer --timeout")
    *whole_lines, _ = text.split("\n")
    imports = []
    for entry, line in zip(entries, whole_lines, strict=False):
        result = json.loads(line)
        error = _without_scratch_paths(result.get("error", ""), installed)
        imports.append(Imported(entry, ImportOutcome(result["outcome"]), error))
    return imports


def _without_scratch_paths(error: str, installed: Path) -> str:
    """Keeps the first line of Node's message, with paths that start at the package's name."""
    first_line, _, _ = error.partition("\n")
    first_line = first_line.replace(f" imported from {installed.resolve() / _SCRIPT.name}", "")
    modules = installed.resolve() / "node_modules"
    return first_line.replace(f"{modules.as_uri()}/", "").replace(f"{modules}{os.sep}", "")


def _why_it_ended(code: int | None, timeout: float) -> str:
    if code is None:
        return f"it did not finish within {timeout:g} s"
    if code == _UNSETTLED_AWAIT:
        return "it awaits something that never happens"
    return f"it ended Node with exit code {code}"
