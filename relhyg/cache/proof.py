"""Judges an update that has been tried. It reads nothing and changes nothing."""

import re
from typing import NamedTuple

from relhyg.cache.entry import Entry
from relhyg.hosts import trial
from relhyg.hosts.trial import Load, TrialResult
from relhyg.npm import versions
from relhyg.npm.obstacles import Obstacle

_NETWORK_TROUBLE = re.compile(
    r"ECONN|ETIMEDOUT|ENOTFOUND|EAI_AGAIN|ENETUNREACH|ENOSPC|fetch failed|unable to connect"
    r"|ConnectionRefused|socket connection",
    re.I,
)
_RELEASES_FAULT = re.compile(
    r"ERESOLVE|(?:could not|unable to) resolve (?:dependency|peer)|Unsupported (?:platform|engine)",
    re.I,
)
_WHAT_HAPPENED = {
    Load.HUNG: "hangs in {host}",
    Load.CRASHED: "crashes {host}",
    Load.SKIPPED: "is skipped by {host}",
}


class Arrival(NamedTuple):
    """What an installer put in its folder."""

    release: str | None  # a version, or the start of a commit
    flaw: str | None = None  # what its files show to be wrong


class Proof(NamedTuple):
    release: str | None = None  # what may take the entry's place
    failure: str | None = None  # why nothing may
    is_lasting: bool = False  # The release is at fault, so it is held and not tried again.
    note: str = ""


def of_failed_install(installer: str, error: str, obstacle: Obstacle | None) -> Proof:
    """An installer's error seldom names the package at fault, but the metadata often does."""
    failure = f"{installer} could not install it ({error})"
    if obstacle and obstacle.is_certain:
        return Proof(failure=f"{failure}: {obstacle.text}", is_lasting=obstacle.is_lasting)
    return Proof(failure=failure, is_lasting=_RELEASES_FAULT.search(error) is not None)


def of_install(installer: str, arrival: Arrival, target: str | None) -> Proof:
    if wrong_release := _wrong_release(installer, arrival, target):
        return wrong_release
    if arrival.flaw:
        return Proof(failure=arrival.flaw, is_lasting=True)
    return Proof(arrival.release)


def of_trial(
    entry: Entry,
    target: str | None,
    host: str,
    arrival: Arrival,
    new: TrialResult,
    old: TrialResult | None,
) -> Proof:
    """`old` is how the cached copy fared, which matters only if the update did not load."""
    is_same_release = versions.same(arrival.release, entry.release)
    if new.load is Load.LOADED:
        if entry.defect and not is_same_release:
            arrival = arrival._replace(flaw=None)  # It loads, and the old copy is no more complete.
        return of_install(host, arrival, target)
    if wrong_release := _wrong_release(host, arrival, target):
        return wrong_release

    why_not_loaded = _describe(new, host)
    if old is None:
        # With no old copy to compare it with, the scratch home may be the cause.
        return Proof(failure=why_not_loaded)
    is_mere_repair = entry.defect is not None and (is_same_release or entry.release is None)
    if not arrival.flaw and trial.same_failure(old, new):
        note = f"the trial proves nothing: like the old copy, {why_not_loaded}"
        return Proof(arrival.release, note=note)
    if not arrival.flaw and is_mere_repair and old.load is not Load.LOADED:
        return Proof(arrival.release, note=f"its files are complete again, but {why_not_loaded}")
    return Proof(failure=why_not_loaded, is_lasting=not _NETWORK_TROUBLE.search(new.error or ""))


def _wrong_release(installer: str, arrival: Arrival, target: str | None) -> Proof | None:
    if arrival.release and target and not versions.same(arrival.release, target):
        return Proof(failure=f"{installer} installed {arrival.release} in place of {target}")
    return None


def _describe(result: TrialResult, host: str) -> str:
    what_happened = _WHAT_HAPPENED.get(result.load, "fails to load in {host}").format(host=host)
    return f"it {what_happened} ({result.error})" if result.error else f"it {what_happened}"
