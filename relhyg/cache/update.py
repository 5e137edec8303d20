"""Tries updates beside the cache: in the user's host, or else with npm."""

import contextlib
import shutil
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from relhyg.cache import outlook, proof, verdict
from relhyg.cache.decision import Decision
from relhyg.cache.plan import Plan
from relhyg.cache.proof import Arrival, Proof
from relhyg.cache.safety import trash
from relhyg.errors import RelhygError, describe
from relhyg.formats import parsed
from relhyg.hosts import trial
from relhyg.hosts.layouts.kind import Site
from relhyg.hosts.program import Program
from relhyg.hosts.trial import Candidate, Load, TrialResult
from relhyg.npm import install, integrity, spec
from relhyg.npm.tree import Tree, place_of
from relhyg.system import parallel
from relhyg.system.machine import Machine

INSTALLS_AT_ONCE = 4
Progress = Callable[[int, int], None]


class Attempt(NamedTuple):
    decision: Decision
    proof: Proof
    slot: Path | None = None  # holds the new entry, unless the layout shares one tree
    other_site: Site | None = None  # where that entry belongs, if not in the old one's place


class Updater:
    """The slots of its attempts stay safe from other runs until `held` is closed."""

    def __init__(self, plan: Plan, machine: Machine, held: contextlib.ExitStack) -> None:
        self._plan = plan
        self._machine = machine
        self._held = held

    def in_host(
        self, program: Program, decisions: Sequence[Decision], progress: Progress
    ) -> list[Attempt]:
        candidates = [_candidate(decision) for decision in decisions]
        try:
            with self._trial(program, candidates, progress) as results:
                doubtful = [
                    decision
                    for decision, result in zip(decisions, results, strict=True)
                    if result.is_installed and result.load is not Load.LOADED
                ]
                old = self._try_old_copies(program, doubtful)
                return [
                    self._judge_trial(program, decision, result, old.get(decision.entry.path))
                    for decision, result in zip(decisions, results, strict=True)
                ]
        except (RelhygError, OSError) as error:
            failure = Proof(failure=f"it could not be tried ({describe(error)})")
            return [Attempt(decision, failure) for decision in decisions]

    def with_npm(self, decisions: Sequence[Decision]) -> Iterator[Attempt]:
        """Yields each attempt as soon as it has ended."""
        by_slot = {}
        for decision in decisions:
            try:
                by_slot[self._new_slot(decision)] = decision
            except (RelhygError, OSError) as error:
                yield Attempt(decision, Proof(failure=describe(error)))

        def attempt(slot: Path) -> Proof:
            try:
                return self._install_with_npm(by_slot[slot], slot)
            except OSError as error:
                raise RelhygError(describe(error)) from None

        deadline = time.monotonic() + install.TIMEOUT * len(by_slot)
        for slot, result in parallel.gather(attempt, by_slot, deadline, INSTALLS_AT_ONCE):
            decision = by_slot[slot]
            if isinstance(result, RelhygError):
                result = Proof(failure=str(result))
            yield Attempt(decision, result, slot if decision.entry.copy.has_own_tree else None)

    def _trial(
        self, program: Program, candidates: list[Candidate], progress: Progress | None = None
    ) -> contextlib.AbstractContextManager[list[TrialResult]]:
        options = self._plan.options
        return trial.run(
            program,
            candidates,
            self._machine,
            timeout=options.timeout,
            registry=options.registry,
            inherit_env=True,
            progress=progress,
        )

    def _try_old_copies(
        self, program: Program, decisions: list[Decision]
    ) -> dict[Path, TrialResult]:
        """Some plugins need the user's files, and so fail in a scratch home at any version."""
        if not decisions:
            return {}
        copies = [decision.entry.copy for decision in decisions]
        candidates = [
            _candidate(decision)._replace(installed=decision.entry.copy.install_root)
            for decision in decisions
        ]
        try:
            with self._trial(program, candidates) as results:
                return {copy.path: result for copy, result in zip(copies, results, strict=True)}
        except (RelhygError, OSError):
            return {}

    def _judge_trial(
        self, program: Program, decision: Decision, new: TrialResult, old: TrialResult | None
    ) -> Attempt:
        host = f"{program.host.title} {program.version}"
        if not new.is_installed or new.install_root is None:
            return Attempt(decision, self._failed_install(decision, host, new.error or new.load))
        arrival = _inspect(decision, Tree(new.install_root))
        judged = proof.of_trial(decision.entry, decision.verdict.target, host, arrival, new, old)
        # OpenCode 2 may have loaded a flat copy, and its update then belongs in its own layout.
        site = self._plan.observation.contexts[program.host].installed.site or decision.entry.site
        if judged.failure or site.kind.traits.shares_tree:
            return Attempt(decision, judged)
        try:
            slot = self._new_slot(decision)
            destination = site.kind.new_install_root(slot / trash.ENTRY, self._machine.now)
            destination.parent.mkdir(exist_ok=True)
            shutil.move(new.install_root, destination)
        except (RelhygError, OSError) as error:
            return Attempt(decision, Proof(failure=describe(error)))
        return Attempt(decision, judged, slot, site if site != decision.entry.site else None)

    def _install_with_npm(self, decision: Decision, slot: Path) -> Proof:
        entry, target = decision.entry, decision.verdict.target
        folder = entry.site.kind.new_install_root(slot / trash.ENTRY, self._machine.now)
        # npm is asked for the planned version: its Node, and so its choice, may not be the host's.
        selector = _selector(decision)
        registry = self._plan.options.registry
        try:
            install.install(folder, entry.copy.name, selector, self._machine, registry)
        except install.InstallFailed as error:
            return self._failed_install(decision, "npm", error.complaint)
        tree = Tree(folder)
        arrival = _inspect(decision, tree)
        wanted = parsed.text_at(tree.manifest(place_of(entry.copy.name)), "engines", "opencode")
        context = self._plan.observation.contexts[entry.site.host]
        if cause := verdict.why_host_would_skip(entry, arrival.release, wanted, context):
            return Proof(failure=cause, is_lasting=context.version_for(entry.site) is not None)
        return proof.of_install("npm", arrival, target)

    def _failed_install(self, decision: Decision, installer: str, error: str) -> Proof:
        entry, target = decision.entry, decision.verdict.target
        obstacle = None
        if entry.copy.spec.package and target:
            context = self._plan.observation.contexts[entry.site.host]
            lookup = self._plan.lookup
            obstacle = outlook.foresee(entry, target, context, lookup, self._machine).obstacle
        return proof.of_failed_install(installer, error, obstacle)

    def _new_slot(self, decision: Decision) -> Path:
        return self._held.enter_context(trash.staging_slot(decision.entry.site.root))


def _candidate(decision: Decision) -> Candidate:
    """The host gets the spec as the config has it, and so makes the choice that it would make."""
    copy = decision.entry.copy
    request = copy.request
    wanted = spec.resolve(copy.name, _selector(decision)) if decision.is_exact else request.spec
    return Candidate(wanted, copy.name, request.options)


def _selector(decision: Decision) -> str:
    """Returns what stands after the name in a spec for the very version that was planned."""
    copy = decision.entry.copy
    if copy.spec.package is None:
        return copy.spec.selector
    selector = decision.verdict.target or copy.spec.selector
    if copy.spec.package == copy.name:
        return selector
    return f"npm:{copy.spec.package}@{selector}"


def _inspect(decision: Decision, tree: Tree) -> Arrival:
    copy = decision.entry.copy
    place = place_of(copy.name)
    if tree.is_link(place):
        return Arrival(None, "it was installed as a link, not as a copy")
    release = parsed.text_at(tree.manifest(place), "version")
    if copy.spec.kind is spec.Kind.GIT and (commit := tree.recorded_commit(copy.name)):
        release = commit[:7]
    defect = integrity.find_defect(tree, copy.name, copy.site.kind.traits.loader, tree.root)
    if defect:
        return Arrival(release, f"it was published incomplete ({defect.text})")
    return Arrival(release)
