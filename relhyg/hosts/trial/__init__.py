"""A trial starts a real host in a scratch home, and watches from outside what it loads.

`engine` shares out the candidates among starts, `sandbox` and `setup` prepare the scratch home,
`watch` runs one start, `api` and `events` talk to the host, and `reading` turns what was seen into
a result for each candidate.
"""

import contextlib
import re
from collections.abc import Callable, Iterator, Sequence

from relhyg.hosts.program import Program
from relhyg.hosts.trial.values import Candidate, Load, TrialResult, TrialSettings
from relhyg.system.machine import Machine

__all__ = ["Candidate", "Load", "TrialResult", "run", "same_failure"]


@contextlib.contextmanager
def run(
    program: Program,
    candidates: Sequence[Candidate],
    machine: Machine,
    *,
    timeout: float = 30,
    registry: str | None = None,
    details: bool = False,
    inherit_env: bool = False,
    progress: Callable[[int, int], None] | None = None,
) -> Iterator[list[TrialResult]]:
    """Yields a result for each candidate, in their order. Their folders last until the block ends.

    It raises RelhygError if the host itself does not start. `TrialSettings` explains the options.
    """
    from relhyg.hosts.trial.engine import Engine  # Most runs start no host.

    settings = TrialSettings(timeout, registry, details, inherit_env)
    with contextlib.ExitStack() as scratch:
        yield Engine(program, machine, settings, scratch, progress).try_all(candidates)


def same_failure(one: TrialResult, other: TrialResult) -> bool:
    """Tells whether two versions of a plugin failed in the same way."""
    if one.load is Load.LOADED or one.load is not other.load:
        return False
    return one.is_installed and other.is_installed and _in_general(one) == _in_general(other)


def _in_general(result: TrialResult) -> str:
    """Leaves out what differs between two copies: versions, line numbers and the like."""
    return re.sub(r"\d+(?:\.\d+)+|:\d+", "", result.error or "")
