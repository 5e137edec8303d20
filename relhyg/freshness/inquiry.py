"""Asks for packuments and advisories side by side, and has the answers assessed."""

import time
from collections.abc import Callable, Collection, Iterator, Mapping
from functools import partial
from typing import NamedTuple

from relhyg.errors import RelhygError
from relhyg.freshness import assess, exposure
from relhyg.freshness.assess import Staleness, Standing, Usage
from relhyg.freshness.exposure import Exposure
from relhyg.freshness.registries import advisories, lookup
from relhyg.freshness.registries.advisories import LockedRelease
from relhyg.freshness.registries.lookup import LatestIsEnough, LookupMode
from relhyg.npm import versions
from relhyg.npm.digest import Digest
from relhyg.npm.packument import Rules
from relhyg.npm.routing.routes import Registries
from relhyg.system import http
from relhyg.system.machine import Machine

# Is told how many packages have been answered for, and how many there are.
OnProgress = Callable[[int, int], None]


class InquiryResult(NamedTuple):
    standings: Mapping[Usage, Standing]
    exposures: Mapping[LockedRelease, Exposure]
    check_times: Collection[float]  # when the registries gave these answers


class Inquiry:
    def __init__(self, registries: Registries, machine: Machine, mode: LookupMode) -> None:
        self._registries = registries
        self._machine = machine
        self._mode = mode
        self._started = time.monotonic()
        self._check_times: list[float] = []
        self._releases: dict[str, list[str]] = {}  # each package's versions
        self._known_in_full: set[str] = set()
        self._missing: dict[str, str] = {}  # the registry's answer, for each package that it lacks

    def run(
        self, usages: Mapping[str, set[Usage]], rules: Mapping[str, Rules], on_progress: OnProgress
    ) -> InquiryResult:
        """Both mappings are by package."""
        locked = _locked_releases(usages)
        wait_for_advisories = advisories.begin(locked, self._registries, self._machine, self._mode)
        standings = self._standings(usages, rules, on_progress)
        audited = wait_for_advisories()

        # When the latest release is vulnerable, a fix may still have come out under another tag.
        vulnerable = {release.package for release, answer in audited.items() if answer.listed}
        for package, digest in self._in_full(vulnerable - self._known_in_full):
            self._note(package, digest)
            # This answer may be newer than the first, and Latest must agree with the fix.
            standings |= _assess_all(usages[package], digest, rules[package])
        exposures = {}
        for release, answer in audited.items():
            # A registry lists no advisories for a package that it has never heard of.
            answer = answer._replace(failure=answer.failure or self._missing.get(release.package))
            releases = self._releases.get(release.package, [])
            exposures[release] = exposure.assess(release.version, answer, releases)
            if answer.checked_at is not None:
                self._check_times.append(answer.checked_at)
        return InquiryResult(standings, exposures, self._check_times)

    def _standings(
        self, usages: Mapping[str, set[Usage]], rules: Mapping[str, Rules], on_progress: OnProgress
    ) -> dict[Usage, Standing]:
        """Assesses each answer as it arrives, so that the packuments are not all in memory."""
        standings: dict[Usage, Standing] = {}
        questions = {package: _shortcut(usages[package], rules[package]) for package in usages}
        answers = lookup.answers(questions, self._registries, self._machine, self._mode)
        for done, (package, answer) in enumerate(answers, start=1):
            if isinstance(answer, RelhygError):
                # Offline, a package that the registry lacked is one that is not in the cache.
                if isinstance(answer, http.Missing) or self._mode.offline:
                    self._missing[package] = str(answer)
                unknown = Standing(Staleness.UNKNOWN, reason=str(answer))
                standings.update(dict.fromkeys(usages[package], unknown))
            else:
                self._note(package, answer)
                standings |= _assess_all(usages[package], answer, rules[package])
            on_progress(done, len(usages))
        return standings

    def _in_full(self, packages: set[str]) -> Iterator[tuple[str, Digest]]:
        """Asks again about those that were answered for, within what is left of the deadline."""
        questions = dict.fromkeys(packages & self._releases.keys())
        seconds_spent = int(time.monotonic() - self._started)
        mode = self._mode._replace(deadline=self._mode.deadline - seconds_spent)
        for package, answer in lookup.answers(questions, self._registries, self._machine, mode):
            if not isinstance(answer, RelhygError):
                yield package, answer

    def _note(self, package: str, digest: Digest) -> None:
        self._check_times.append(digest.checked_at)
        self._releases[package] = list(digest.packument.versions)
        if digest.is_whole:
            self._known_in_full.add(package)


def _assess_all(usages: set[Usage], digest: Digest, rules: Rules) -> dict[Usage, Standing]:
    standings = {}
    for usage in usages:
        standing = assess.assess(usage, digest.packument, rules)
        standings[usage] = standing._replace(release_notes=digest.release_notes)
    return standings


def _locked_releases(usages: Mapping[str, set[Usage]]) -> set[LockedRelease]:
    releases = set()
    for package, of_package in usages.items():
        for usage in of_package:
            if usage.locked and versions.parse(usage.locked):
                releases.add(LockedRelease(package, usage.locked))
    return releases


def _shortcut(usages: set[Usage], rules: Rules) -> LatestIsEnough | None:
    # A minimum release age needs dates, which only the whole packument has.
    if rules.before:
        return None
    return partial(assess.latest_is_enough, usages)
