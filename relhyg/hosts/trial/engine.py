"""Tries all candidates in as few starts as will do, and finds out which one spoils a start."""

import contextlib
import os
import re
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

from relhyg.hosts.program import Program
from relhyg.hosts.trial import reading, sandbox, setup, watch
from relhyg.hosts.trial.setup import Stage
from relhyg.hosts.trial.values import Candidate, Load, TrialResult, TrialSettings
from relhyg.hosts.trial.watch import Ending, Sighting
from relhyg.npm.tree import place_of
from relhyg.system.machine import Machine

Group = list[int]  # the candidates of one start, by their position
# More starts at once would slow each other down until a sound plugin looked hung.
STARTS_AT_ONCE = min(os.cpu_count() or 1, 4)
_CLASH = re.compile(r"duplicate|already registered", re.I)


class Engine:
    def __init__(
        self,
        program: Program,
        machine: Machine,
        settings: TrialSettings,
        scratch: contextlib.ExitStack,
        progress: Callable[[int, int], None] | None,
    ) -> None:
        self._program = program
        self._machine = machine
        self._settings = settings
        self._scratch = scratch
        self._progress = progress
        self._is_given_up = threading.Event()

    def try_all(self, candidates: Sequence[Candidate]) -> list[TrialResult]:
        results = {}
        for number, candidate in enumerate(candidates):
            if candidate.installed and not os.path.lexists(
                candidate.installed / place_of(candidate.name)
            ):
                results[number] = TrialResult(Load.FAILED, "it has no package folder")
        shares_tree = setup.own_site(self._program, self._machine).kind.traits.shares_tree
        groups = share_out(candidates, set(results), shares_tree)
        while groups:
            self._report(len(results), len(candidates))
            stages = [self._stage([candidates[number] for number in group]) for group in groups]
            again = []
            for group, stage, seen in zip(groups, stages, self._watch(stages), strict=True):
                settled, unsettled = sort_out(group, seen, reading.results(stage, seen))
                results |= settled
                again += unsettled
            groups = again
        self._report(len(results), len(candidates))
        return [results[number] for number in range(len(candidates))]

    def _report(self, done: int, total: int) -> None:
        if self._progress and total:
            self._progress(done, total)

    def _stage(self, candidates: list[Candidate]) -> Stage:
        made = sandbox.made(
            self._program.host, self._machine, inherit_env=self._settings.inherit_env
        )
        box = self._scratch.enter_context(made)
        return setup.prepare(self._program, box, candidates, self._settings, self._machine)

    def _watch(self, stages: list[Stage]) -> list[Sighting]:
        def start(stage: Stage) -> Sighting:
            return watch.start_and_watch(stage, self._settings, self._is_given_up)

        if len(stages) == 1:
            return [start(stages[0])]
        pool = ThreadPoolExecutor(STARTS_AT_ONCE)
        try:
            return list(pool.map(start, stages))
        except BaseException:
            self._is_given_up.set()  # Each thread then ends its host.
            raise
        finally:
            pool.shutdown(cancel_futures=True)


def share_out(
    candidates: Sequence[Candidate], left_out: set[int], shares_tree: bool
) -> list[Group]:
    """A host takes each name once. One with a shared tree can be handed only one such tree."""
    groups: list[Group] = []
    for number, candidate in enumerate(candidates):
        if number in left_out:
            continue
        for group in groups:
            others = [candidates[each] for each in group]
            has_name = any(other.name == candidate.name for other in others)
            has_other_tree = shares_tree and others[0].installed != candidate.installed
            if not has_name and not has_other_tree:
                group.append(number)
                break
        else:
            groups.append([number])
    return groups


def sort_out(
    group: Group, seen: Sighting, results: list[TrialResult]
) -> tuple[dict[int, TrialResult], list[Group]]:
    """Returns the results that are certain, and the groups that must be started again."""
    by_number = dict(zip(group, results, strict=True))
    if len(group) == 1:
        return by_number, []
    if seen.ending is Ending.ANSWERED:
        # Two plugins with one id are each fine alone.
        clashing = [number for number in group if _CLASH.search(by_number[number].error or "")]
        settled = {number: by_number[number] for number in group if number not in clashing}
        return settled, [[number] for number in clashing]

    suspect = _candidate_at_work(group, seen)
    if suspect is None:
        middle = len(group) // 2
        if seen.ending is Ending.CRASHED:
            return {}, [group[:middle], group[middle:]]
        return {}, [[number] for number in group]  # Each halving would cost another timeout.
    others = [number for number in group if number != suspect]
    if seen.ending is Ending.HUNG:
        return {suspect: by_number[suspect]}, [others]
    return {}, [[suspect], others]  # An earlier plugin's timer may have been the cause.


def _candidate_at_work(group: Group, seen: Sighting) -> int | None:
    """Witness N loads just before the group's candidate N, and one more after them all."""
    arrivals = seen.testimony.arrivals
    if not arrivals:
        return None
    last_witness = arrivals[-1]
    if last_witness >= len(group):
        return None  # Every candidate had been set up.
    return group[last_witness]
