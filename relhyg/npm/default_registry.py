"""The registry to use where no setting names one: relhyg holds no address of its own."""

import contextlib
import os
from pathlib import Path

from relhyg.errors import RelhygError
from relhyg.system import files, process
from relhyg.system.machine import Machine

REMEMBER_SECONDS = 24 * 3600
NOT_KNOWN = "no registry is known", "pass --registry URL, or set registry= in ~/.npmrc"


def ask_npm(machine: Machine) -> str | None:
    """Returns the registry that npm uses outside any project, or None if npm does not say.

    npm is slow to start, so its answer is remembered for a day.
    """
    memo = machine.own_cache() / "default-registry"
    url = _recall(memo, machine.now.timestamp())
    if url is None:
        url = _run_npm(machine)
        if url is not None:
            _remember(memo, url)
    return url


def _recall(memo: Path, now: float) -> str | None:
    try:
        age = now - os.stat(memo).st_mtime
        if not 0 <= age < REMEMBER_SECONDS:
            return None
        url = files.read_text(memo) or ""
    except (OSError, RelhygError):
        return None
    return url if _is_plain_address(url) else None


def _remember(memo: Path, url: str) -> None:
    # If the cache cannot be written, the next run just asks npm again.
    with contextlib.suppress(OSError):
        memo.parent.mkdir(parents=True, exist_ok=True)
        files.write_atomically(memo, url.encode())


def _run_npm(machine: Machine) -> str | None:
    command = ["npm", "config", "get", "registry", "--global"]
    quiet = ["--logs-max=0", "--no-update-notifier"]
    outside_projects = Path(machine.home.anchor)
    try:
        output = process.run([*command, *quiet], cwd=outside_projects, env=machine.env, timeout=8)
    except (OSError, process.ProcessError):
        return None
    url = output.stdout.decode(errors="replace").strip()
    if output.code != 0 or not _is_plain_address(url):
        return None
    return url


def _is_plain_address(text: str) -> bool:
    """Whether it is a web address on one line, with no password in it."""
    return text.startswith(("http://", "https://")) and text.isprintable() and "@" not in text
