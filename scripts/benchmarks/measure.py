"""Times commands side by side and prints the ratios as a Markdown table."""

import json
import statistics
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

BIN = Path(sys.executable).parent
# A child's peak memory starts at its parent's, so a small process of its own starts each command.
_STOPWATCH = """
import json, os, sys, time
quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
started = time.perf_counter()
child = os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet)
_, status, usage = os.wait4(child, 0)
seconds = time.perf_counter() - started
print(json.dumps([seconds, usage.ru_maxrss, os.waitstatus_to_exitcode(status)]))
"""


class Command(NamedTuple):
    label: str
    argv: list
    cwd: Path
    env: dict
    before: Callable[[], object] = lambda: None  # not timed
    after: Callable[[], object] = lambda: None  # not timed; asserts that the work was done
    codes: tuple = (0,)


class Timing(NamedTuple):
    label: str
    seconds: float
    megabytes: float


def relhyg(*arguments):
    return [BIN / "relhyg", *arguments]


def _once(command):
    command.before()
    argv = [sys.executable, "-S", "-c", _STOPWATCH, *map(str, command.argv)]
    done = subprocess.run(
        argv, cwd=command.cwd, env=command.env, stdin=subprocess.DEVNULL, capture_output=True
    )
    seconds, kilobytes, code = json.loads(done.stdout or "[0, 0, -1]")
    if code not in command.codes:
        sys.exit(f"{command.label} exited {code}:\n{done.stderr.decode()}")
    command.after()
    return seconds, kilobytes / 1024


def race(commands, runs):
    """Medians of interleaved runs, after one round that warms the disk cache."""
    rounds = [[_once(command) for command in commands] for _ in range(runs + 1)][1:]
    return [
        Timing(command.label, statistics.median(s for s, _ in own), max(m for _, m in own))
        for command, own in zip(commands, zip(*rounds, strict=True), strict=True)
    ]


def heading(title):
    print(f"\n### {title}\n")
    print("| Input | Command | Seconds | Peak MB | Ratio | Target |\n|---|---|--:|--:|--:|---|")


def show(case, timing, against=None, target=None):
    ratio = timing.seconds / against.seconds if against else None
    compared = f"{ratio:.2f} of {against.label}" if against else ""
    verdict = f"{target} ({'met' if ratio <= target else 'MISSED'})" if target else ""
    cells = (case, timing.label, f"{timing.seconds:.3f}", f"{timing.megabytes:.0f}")
    print("| " + " | ".join((*cells, compared, verdict)) + " |", flush=True)


def compare(case, commands, runs, target=None):
    """Each command against the first."""
    peer, *ours = race(commands, runs)
    show(case, peer)
    for timing in ours:
        show(case, timing, peer, target)
    return ours
