"""Tries what a failing copy can be compared with: a fresh install, and a copy in the trash."""

from collections.abc import Sequence

from relhyg.cache.doctor import symptoms
from relhyg.cache.doctor.examine import Clinic
from relhyg.cache.doctor.values import Case
from relhyg.cache.entry import Entry
from relhyg.cache.plan import Plan
from relhyg.cache.undo.trashed import Trashed
from relhyg.errors import RelhygError, describe
from relhyg.hosts.program import Program
from relhyg.hosts.trial import Candidate, Load
from relhyg.npm import spec, versions
from relhyg.npm.spec import Kind, Spec
from relhyg.system.machine import Machine


def with_fresh_installs(
    program: Program, cases: dict[int, Case], made: Plan, clinic: Clinic
) -> dict[int, Case]:
    """Only the release that is cached is installed. Taking another is for `clean-cache` to ask."""
    cases = dict(cases)
    candidates = {}
    for number, case in cases.items():
        entry = case.entry
        if entry is None or not symptoms.may_be_the_copy(case):
            continue
        same = _same_release(entry)
        answer = made.observation.answer_for(entry)
        if same is None:
            cases[number] = case._replace(no_fresh="its release cannot be installed again")
        elif isinstance(answer, RelhygError):
            cases[number] = case._replace(no_fresh=str(answer))
        else:
            candidates[number] = Candidate(same, case.name, case.request.options)
    try:
        results = clinic.try_in(program, list(candidates.values()), "Trying a fresh install")
    except (RelhygError, OSError) as error:
        return cases | {each: cases[each]._replace(no_fresh=describe(error)) for each in candidates}
    for number, result in zip(candidates, results, strict=True):
        if result.is_installed:
            cases[number] = cases[number]._replace(fresh=result)
        else:
            no_fresh = f"a fresh install failed ({result.error})"
            cases[number] = cases[number]._replace(no_fresh=no_fresh)
    return cases


def _same_release(entry: Entry) -> Spec | None:
    name, wanted = entry.copy.name, entry.copy.spec
    if wanted.kind is Kind.GIT and entry.commit:
        address, _, _ = wanted.selector.partition("#")
        return spec.resolve(name, f"{address}#{entry.commit}")
    if wanted.package is None or not versions.parse(entry.version):
        return None
    alias = "" if wanted.package == name else f"npm:{wanted.package}@"
    return spec.resolve(name, f"{alias}{entry.version}")


def with_earlier_copies(
    program: Program, cases: dict[int, Case], in_trash: Sequence[Trashed], clinic: Clinic
) -> dict[int, Case]:
    """A copy with its own dependencies is offered only if it loads."""
    cases = dict(cases)
    to_try = {}
    for number, case in cases.items():
        copy = _earlier_copy(case, in_trash, clinic.machine)
        if copy and copy.is_bare_package:
            cases[number] = case._replace(earlier=copy.record.version)
        elif copy:
            root = copy.site.kind.install_root(copy.site.root.real, copy.folder)
            to_try[number] = Candidate(case.request.spec, case.name, case.request.options, root)
    try:
        results = clinic.try_in(program, list(to_try.values()), "Trying the copy in the trash")
    except (RelhygError, OSError):
        return cases
    for number, result in zip(to_try, results, strict=True):
        if result.load is Load.LOADED:
            cases[number] = cases[number]._replace(earlier=result.version)
    return cases


def _earlier_copy(case: Case, in_trash: Sequence[Trashed], machine: Machine) -> Trashed | None:
    """Returns the latest sound copy of another version, if restoring it could help."""
    site = case.installed.site
    if site is None:
        return None
    needs_help = case.has_failed or case.is_missing
    if not needs_help:
        return None
    if case.fresh is not None and case.fresh.load is Load.LOADED:
        return None  # A fresh install loads, so the remedy is to install it again.
    if case.updates_by_itself:
        return None  # The next start would undo a restore.

    keys = site.kind.keys_for(case.request.spec, machine)
    failing_version = case.entry.version if case.entry else None
    for copy in reversed(in_trash):
        record = copy.record
        if copy.site != site or record.key not in keys or record.is_leftover:
            continue
        if record.version and record.version != failing_version and copy.is_sound:
            return copy
    return None
