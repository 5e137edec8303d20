"""Decides what in a survey deserves a finding, and which findings fail the run."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from relhyg.findings import Finding, Severity
from relhyg.formats import globs
from relhyg.freshness import wording
from relhyg.freshness.assess import AssessedDependency, Staleness, Standing
from relhyg.freshness.project.declared import ENGINE, Dependency
from relhyg.freshness.project.workspaces import PEER
from relhyg.freshness.survey import Survey
from relhyg.npm import versions
from relhyg.npm.spec import Kind

_RANK = {state: rank for rank, state in enumerate(Staleness)}


class FreshnessPolicy(NamedTuple):
    max_minors: int
    fail_on: Collection[str]  # the rules whose findings are errors
    ignore: Mapping[str, str]  # the reason, by pattern of names


class FreshnessReport(NamedTuple):
    survey: Survey
    worst_first: Sequence[AssessedDependency]
    ignored: Mapping[str, str]  # the reason, by declared name
    findings: Sequence[Finding]
    max_minors: int


def judge(survey: Survey, policy: FreshnessPolicy) -> FreshnessReport:
    ignored = _ignored([*survey.dependencies, *survey.engines], policy.ignore)
    ignored = {**survey.ignored_by_manager, **ignored}
    worst_first = sorted(survey.dependencies, key=lambda each: _urgency(each, ignored))
    installed = {(each.path, each.name) for each, _ in worst_first if each.kind != PEER}

    findings = list(survey.notices)
    if survey.offline_age is not None:
        message = f"the oldest cached answer is {wording.duration(survey.offline_age)} old"
        findings.append(Finding("offline", Severity.NOTICE, message))
    for dependency, standing in (*worst_first, *survey.engines):
        if dependency.name not in ignored:
            findings += _findings(dependency, standing, policy, installed)
    return FreshnessReport(survey, worst_first, ignored, findings, policy.max_minors)


def _ignored(assessed: Sequence[AssessedDependency], ignore: Mapping[str, str]) -> dict[str, str]:
    """Returns the reason for each ignored name. The last pattern to match gives it."""
    ignored = {}
    for pattern, reason in ignore.items():
        matches = globs.names([pattern])
        for dependency, _ in assessed:
            if dependency.is_matched_by(matches):
                ignored[dependency.name] = reason
    return ignored


def _urgency(assessed: AssessedDependency, ignored: Collection[str]) -> tuple[object, ...]:
    """A sort key that puts the most urgent first."""
    dependency, standing = assessed
    days = standing.days_behind or 0
    minors = standing.minors_behind or 0
    return (
        dependency.name in ignored,
        not standing.deprecated,
        _RANK[standing.state],
        -days,
        -minors,
        dependency.name,
    )


def _findings(
    dependency: Dependency,
    standing: Standing,
    policy: FreshnessPolicy,
    installed: Collection[tuple[str, str]],
) -> Iterable[Finding]:
    """`installed` holds the manifest and name of each dependency that is not a peer."""
    messages: dict[str, str | None] = {}
    # A peer is often a development dependency too, and one finding is enough for both.
    is_repeat = dependency.kind == PEER and (dependency.path, dependency.name) in installed
    if not is_repeat:
        messages["behind"] = _behind(dependency, standing, policy.max_minors)
        messages["deprecated"] = _deprecated(dependency, standing)
        messages["unknown"] = _unknown(dependency, standing)
    messages["support"] = _unsupported(dependency, standing)

    for rule, message in messages.items():
        if message:
            severity = Severity.ERROR if rule in policy.fail_on else Severity.NOTICE
            yield Finding(rule, severity, message, dependency.path, dependency.line)


def _behind(dependency: Dependency, standing: Standing, max_minors: int) -> str | None:
    if not standing.is_past(max_minors):
        return None
    gap = wording.distance(standing, dependency.locked)
    noun = "version" if gap.startswith("1 ") else "versions"
    message = f"{dependency.name} {dependency.locked} is {gap} {noun} behind {standing.latest}"
    if standing.days_behind is not None and standing.days_behind > 1:
        message += f" ({standing.days_behind:,} days)"
    return message


def _deprecated(dependency: Dependency, standing: Standing) -> str | None:
    if not standing.deprecated:
        return None
    return f"{dependency.name} {dependency.locked} is deprecated: {standing.deprecated}"


def _unknown(dependency: Dependency, standing: Standing) -> str | None:
    if standing.state is not Staleness.UNKNOWN:
        return None
    # A peer or a host need not be installed, so the registry's answer is all that is needed.
    if dependency.kind in (PEER, ENGINE) and standing.latest:
        return None
    return f"{dependency.name} could not be checked: {standing.reason}"


def _unsupported(dependency: Dependency, standing: Standing) -> str | None:
    """Checks that the range in which a peer or a host is supported holds its latest release."""
    if dependency.kind == ENGINE:
        supported = dependency.written
    elif dependency.kind == PEER and dependency.spec.kind is not Kind.TAG:
        supported = dependency.spec.selector
    else:
        return None
    if not standing.latest or supported == "*" or versions.satisfies(standing.latest, supported):
        return None
    current = f"{dependency.name}, {standing.latest}"
    return f"{dependency.kind} allows {supported}, which excludes the current {current}"
