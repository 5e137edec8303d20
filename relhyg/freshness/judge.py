"""What in a survey deserves a finding, and which findings fail the run."""

from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from relhyg.findings import Finding, Severity
from relhyg.formats import globs
from relhyg.freshness.assess import Standing, State
from relhyg.freshness.project.workspaces import PEER
from relhyg.freshness.survey import ENGINE, Row, Survey
from relhyg.npm import versions
from relhyg.npm.spec import Kind


class Policy(NamedTuple):
    max_minors: int
    fail_on: Collection[str]
    ignore: Mapping[str, str]


class Report(NamedTuple):
    survey: Survey
    rows: list[Row]  # worst first
    ignored: dict[str, str]  # the reason, by declared name
    findings: list[Finding]
    max_minors: int


def judge(survey: Survey, policy: Policy) -> Report:
    reasons = [(globs.names([pattern]), reason) for pattern, reason in policy.ignore.items()]
    names = {
        (row.dependency.name, row.dependency.spec.package)
        for row in (*survey.rows, *survey.engines)
    }
    ignored = {
        n: why
        for n, package in names
        for matches, why in reasons
        if matches(n) or matches(package or n)
    }
    order = {state: rank for rank, state in enumerate(State)}

    def badness(row: Row) -> tuple[object, ...]:
        name, standing = row.dependency.name, row.standing
        urgency = (name in ignored, not standing.deprecated, order[standing.state])
        return (*urgency, -(standing.days_behind or 0), -(standing.minors_behind or 0), name)

    rows = sorted(survey.rows, key=badness)
    installed = {(d.path, d.name) for d, _ in rows if d.kind != PEER}
    findings = list(survey.remarks)
    for row in (*rows, *survey.engines):
        each = row.dependency
        if each.name in ignored:
            continue
        is_repeat = each.kind == PEER and (each.path, each.name) in installed
        for rule, message in (*(() if is_repeat else _faults(row, policy)), *_support(row)):
            severity = Severity.ERROR if rule in policy.fail_on else Severity.NOTICE
            findings.append(Finding(rule, severity, message, each.path, each.line))
    return Report(survey, rows, ignored, findings, policy.max_minors)


def distance(standing: Standing, locked: str | None) -> str:
    mine, newest = versions.parse(locked), versions.parse(standing.latest)
    if standing.state is State.MAJOR and mine and newest:
        return f"{newest.major - mine.major} major"
    counts = {State.MINOR: standing.minors_behind, State.PATCH: standing.releases_behind}
    return (
        f"{counts[standing.state]} {standing.state}" if standing.state in counts else standing.state
    )


def _faults(row: Row, policy: Policy) -> Iterator[tuple[str, str]]:
    each, standing = row
    if standing.is_past(policy.max_minors):
        gap = distance(standing, each.locked)
        releases = "version" if gap.startswith("1 ") else "versions"
        age = f" ({standing.days_behind:,} days)" if (standing.days_behind or 0) > 1 else ""
        yield (
            "behind",
            f"{each.name} {each.locked} is {gap} {releases} behind {standing.latest}{age}",
        )
    if standing.deprecated:
        yield "deprecated", f"{each.name} {each.locked} is deprecated: {standing.deprecated}"
    # A peer or a host need not be installed.
    if standing.state is State.UNKNOWN and not (each.kind in (PEER, ENGINE) and standing.latest):
        yield "unknown", f"{each.name} could not be checked: {standing.reason}"


def _support(row: Row) -> Iterator[tuple[str, str]]:
    each, latest = row.dependency, row.standing.latest
    if each.kind == ENGINE or (each.kind == PEER and each.spec.kind is not Kind.TAG):
        supported = each.written if each.kind == ENGINE else each.spec.selector
        if latest and supported != "*" and not versions.satisfies(latest, supported):
            message = (
                f"{each.kind} allows {supported}, which excludes the current {each.name}, {latest}"
            )
            yield "support", message
