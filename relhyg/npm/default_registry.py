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
    """What `npm config get registry` says outside any project; None without npm."""
    memo = machine.own_cache() / "default-registry"
    with contextlib.suppress(OSError, RelhygError):
        if 0 <= machine.now.timestamp() - os.stat(memo).st_mtime < REMEMBER_SECONDS:
            remembered = files.read_text(memo) or ""
            if _is_plain_address(remembered):
                return remembered
    command = ["npm", "config", "get", "registry", "--global"]
    quiet = ["--logs-max=0", "--no-update-notifier"]
    try:
        output = process.run(
            [*command, *quiet], cwd=Path(machine.home.anchor), env=machine.env, timeout=8
        )
    except (OSError, process.ProcessError):
        return None
    url = output.stdout.decode(errors="replace").strip()
    if output.code or not _is_plain_address(url):
        return None
    with contextlib.suppress(OSError):
        memo.parent.mkdir(parents=True, exist_ok=True)
        files.write_atomically(memo, url.encode())
    return url


def _is_plain_address(text: str) -> bool:
    return text.startswith(("http://", "https://")) and text.isprintable() and "@" not in text
