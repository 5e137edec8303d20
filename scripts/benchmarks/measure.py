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
# The stopwatch's figure is that of the largest process, which is a host. This is relhyg's own.
_OWN_MEMORY = """
import sys
from relhyg.cli import app
code = app.run(sys.argv[1:])
peak = next(line for line in open("/proc/self/status") if line.startswith("VmHWM"))
print(int(peak.split()[1]) / 1024, file=sys.stderr)
sys.exit(code)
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


def ours(line, cwd, env, **details):
    return Command(line, relhyg(*line.split()), cwd, env, **details)


def own_megabytes(arguments, cwd, env):
    """Returns relhyg's peak memory without that of the programs it starts, and its JSON."""
    command = [sys.executable, "-c", _OWN_MEMORY, *arguments, "--format", "json"]
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True, check=True)
    return float(done.stderr.splitlines()[-1]), json.loads(done.stdout)


def in_both_formats(commands):
    flag = ["--format", "json"]
    as_json = (c._replace(label=f"{c.label}, JSON", argv=[*c.argv, *flag]) for c in commands)
    return [each for pair in zip(commands, as_json, strict=True) for each in pair]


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
    cells = (case, timing.label, f"{timing.seconds:.3f}", f"{timing.megabytes:.0f}")
    print("| " + " | ".join((*cells, compared, _verdict(ratio, target))) + " |", flush=True)


def compare(case, commands, runs, target=None):
    """Each command against the first."""
    peer, *others = race(commands, runs)
    show(case, peer)
    for timing in others:
        show(case, timing, peer, target)


def growth(unit, sizes, runs):
    """`sizes` holds the same commands on a small input, a usual one and ten times the usual."""
    columns = [race(in_both_formats(commands), runs) for commands in sizes.values()]
    print(f"\n### Seconds and peak MB, by {unit}\n")
    print(
        f"| Command | {' | '.join(f'{size:,}' for size in sizes)} | Time, memory at 10x | Target |"
    )
    print("|---|--:|--:|--:|--:|---|")
    for small, usual, large in zip(*columns, strict=True):
        cells = (f"{t.seconds:.3f}, {t.megabytes:.0f}" for t in (small, usual, large))
        ratios = (large.seconds / usual.seconds, large.megabytes / usual.megabytes)
        grown, verdict = ", ".join(f"{each:.1f}" for each in ratios), _verdict(max(ratios), 12)
        print(f"| {usual.label} | {' | '.join(cells)} | {grown} | {verdict} |")


def _verdict(ratio, target):
    return f"{target} ({'met' if ratio <= target else 'MISSED'})" if target else ""
