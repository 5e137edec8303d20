"""Concludes whether a plugin loads, why not, and the one thing to do. It reads nothing."""

from collections.abc import Sequence

from relhyg.cache.doctor import reach, remedies, symptoms
from relhyg.cache.doctor.symptoms import Symptom
from relhyg.cache.doctor.values import Case, Diagnosis, Remedy, Role
from relhyg.cache.entry import Entry
from relhyg.hosts.trial import Load, TrialResult

_NOT_TRIED = {
    Role.LOCAL: "it is loaded from your own files, and not from the cache",
    Role.UNCACHED: "the host has it built in, or keeps it outside the cache",
    Role.TERMINAL: "only the terminal interface loads it, and doctor starts only the server",
}
_SCRATCH_HOME = "the scratch home, which lacks your files, logins and keys"
_IF_FOR_REAL = "if it fails in your own sessions too"


def diagnose_all(cases: Sequence[Case]) -> list[Diagnosis]:
    """Plugins share a start of the host, so one's error may quote another's options."""
    options = [case.request.options for case in cases]

    def masked(text: str | None) -> str | None:
        return symptoms.without_options(text, options) if text else None

    diagnoses = []
    for case in cases:
        offer = case.offer._replace(obstacle=masked(case.offer.obstacle))
        found = diagnose(case._replace(offer=offer, no_fresh=masked(case.no_fresh)))
        diagnoses.append(found._replace(error=masked(found.error)))
    return diagnoses


def diagnose(case: Case) -> Diagnosis:
    listing, entry = case.listing, case.entry
    if listing.role is Role.IGNORED:
        remedy = Remedy(f"move it to {listing.move_to}")
        return Diagnosis(case, Load.SKIPPED, cause=listing.note, remedy=remedy)
    if case.is_missing:
        return _missing(case)
    if entry is None or case.tried is None:
        return _untried(case)
    if case.tried.load is Load.LOADED:
        return _with_what_files_show(Diagnosis(case, Load.LOADED))
    if case.supplied_above:
        cause = f"it needs {case.supplied_above}, which your host finds and a trial does not"
        return Diagnosis(case, Load.UNKNOWN, case.tried.error, cause)
    cause, remedy = _why_it_fails(case, entry, case.tried)
    return Diagnosis(case, case.tried.load, case.tried.error, cause, remedy)


def _untried(case: Case) -> Diagnosis:
    cause = _NOT_TRIED.get(case.listing.role)
    if cause is None and case.entry:
        cause = case.entry.link or case.entry.unreadable
    return _with_what_files_show(Diagnosis(case, Load.UNKNOWN, cause=cause))


def _with_what_files_show(found: Diagnosis) -> Diagnosis:
    case, entry = found.case, found.case.entry
    if entry and entry.defect:
        cause = f"the copy is incomplete: {entry.defect.text}"
        return found._replace(cause=cause, remedy=remedies.for_damage(case, entry))
    wanted = symptoms.unmet_range(case)
    if wanted is None:
        return found
    cause = _needs_another_host(case, wanted)
    if found.load is Load.LOADED:
        return found._replace(cause=f"{cause}, so it may not work")
    return found._replace(cause=cause, remedy=remedies.for_range(case, wanted))


def _missing(case: Case) -> Diagnosis:
    if case.entry:
        cause = "its folder is gone, but the cache still lists it"
        return Diagnosis(case, Load.MISSING, None, cause, remedies.for_damage(case, case.entry))
    if case.supplied_above:
        cause = f"the host loads {case.supplied_above}, which is not a cached plugin"
        return Diagnosis(case, Load.UNKNOWN, cause=cause)
    absent = case.absent
    if absent.is_unknown_name:
        cause = f"the registry has no package {case.request.spec.package}"
    elif absent.obstacle:
        cause = f"it cannot be installed: {absent.obstacle}"
    elif absent.unanswered:
        cause = f"doctor cannot tell whether it would install: {absent.unanswered}"
    elif absent.has_begun:
        cause = "an install failed or was cut short"
    else:
        cause = "the host has not installed it yet, or its install failed"
    return Diagnosis(case, Load.MISSING, None, cause, remedies.for_absence(case))


def _why_it_fails(case: Case, entry: Entry, tried: TrialResult) -> tuple[str, Remedy]:
    wanted = symptoms.unmet_range(case)
    if case.is_for_terminal_only and not entry.defect:
        own = case.installed.site
        file = reach.terminal_config(own is not None and own.kind.traits.has_service)
        cause = "it is only for the terminal interface, and a server start cannot judge it"
        return cause, Remedy(f"list it in {file}, and not in {case.request.source}")
    if wanted and symptoms.is_skipped_for_its_range(case):
        return _needs_another_host(case, wanted), remedies.for_range(case, wanted)
    if case.fresh is None:
        return _without_comparison(case, entry, tried)
    if case.fresh.load is Load.LOADED:
        sign = entry.defect.text if entry.defect else f"a fresh install of {entry.release} loads"
        return f"the copy is damaged: {sign}", remedies.for_damage(case, entry)
    if wanted:
        return _needs_another_host(case, wanted), remedies.for_range(case, wanted)
    return _fault_of_release(case, entry, case.fresh)


def _without_comparison(case: Case, entry: Entry, tried: TrialResult) -> tuple[str, Remedy]:
    if entry.defect:
        return f"the copy is incomplete: {entry.defect.text}", remedies.for_damage(case, entry)
    cause = f"doctor cannot tell whether the copy or the release is at fault: {case.no_fresh}"
    symptom = symptoms.of(tried)
    if symptom in (Symptom.NEEDS_HOME, Symptom.OTHER):
        cause = f"{cause}; the failure may also come from {_SCRATCH_HOME}"
    elif symptom is Symptom.OLD_SHAPE:
        cause = f"{cause}; most likely it does not support {remedies.line_of(case)}"
    return cause, remedies.for_doubt(case, entry)


def _fault_of_release(case: Case, entry: Entry, fresh: TrialResult) -> tuple[str, Remedy]:
    """A fresh install fails too, and its error is the one that no damage has a part in."""
    release = entry.release
    symptom = symptoms.of(fresh)
    if symptom is Symptom.OLD_SHAPE:
        line = remedies.line_of(case)
        cause = f"{release} is not written for {line}"
        return cause, remedies.for_release(case, f"the author must support {line}")
    if symptom is Symptom.NEW_SHAPE:
        cause = f"{release} seems to be written for a later OpenCode"
        return cause, remedies.for_later_shape(case)
    if symptom is Symptom.NEEDS_HOME:
        cause = f"the failure may come from {_SCRATCH_HOME}; a fresh install fails there too"
        return cause, Remedy(f"{_IF_FOR_REAL}, give it what the error asks for")
    if symptom is Symptom.BAD_PACKAGE or entry.defect:
        cause = f"the release is at fault: a fresh install of {release} does not load either"
        return cause, remedies.for_release(case, "the author must publish a fix")
    cause = f"a fresh install does not load either, so the cause is the release or {_SCRATCH_HOME}"
    check = "check its options, and then tell" if case.request.options else "tell"
    return cause, remedies.for_release(case, f"{_IF_FOR_REAL}, {check} the author")


def _needs_another_host(case: Case, wanted: str) -> str:
    return f"it asks for {case.host.title} {wanted}, and yours is {case.installed.version}"
