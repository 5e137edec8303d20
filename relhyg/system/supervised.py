"""Runs untrusted code so that neither it nor anything that it starts outlives relhyg."""

import contextlib
import json
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from relhyg.system import process

_SUPERVISOR = Path(__file__).with_name("supervisor.py")
_SECONDS_TO_END = 10
POLL_SECONDS = 0.005


class Supervised:
    def __init__(self, supervisor: subprocess.Popen[bytes]) -> None:
        self._supervisor = supervisor

    def exit_code(self, seconds: float = 0) -> int | None:
        """Waits for at most that long, and returns None if the program is still running."""
        deadline = time.monotonic() + seconds
        while self._supervisor.poll() is None and time.monotonic() < deadline:
            time.sleep(POLL_SECONDS)
        return self._supervisor.returncode


@contextlib.contextmanager
def start(
    argv: Sequence[str | Path],
    *,
    cwd: Path,
    env: Mapping[str, str],
    log: Path,
    copies: Sequence[tuple[Path, Path]] = (),
) -> Iterator[Supervised]:
    """Starts a program, with both its outputs going to `log`, and ends it with the block.

    Each of `copies` is a folder, and an empty one in which the program finds a copy of it. On
    Linux only the program sees that copy. `cwd` must be a scratch folder.
    """
    order = json.dumps({"argv": argv, "copies": copies}, default=str)
    command = [sys.executable, "-I", "-S", str(_SUPERVISOR), order]
    with open(log, "ab") as output, process.START_LOCK:
        supervisor = subprocess.Popen(
            command,
            cwd=cwd,
            env=env,
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
            start_new_session=True,  # Ctrl-C must reach relhyg alone.
        )
    running = Supervised(supervisor)
    try:
        yield running
    finally:
        assert supervisor.stdin
        supervisor.stdin.close()
        if running.exit_code(_SECONDS_TO_END) is None:
            supervisor.kill()
            supervisor.wait()
