"""What the freshness table says, whether it goes to a terminal or into Markdown."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from relhyg.findings import Finding, Severity
from relhyg.freshness.assess import AssessedDependency, Staleness, Standing
from relhyg.freshness.judge import FreshnessReport
from relhyg.freshness.project.declared import PIN
from relhyg.freshness.wording import DAYS_IN_YEAR, distance
from relhyg.settings import FAILURES

HEADINGS = ("Package", "Locked", "Wanted", "Latest", "Behind", "Age", "Where")
_BAR_WIDTH = 5
_DAYS_IN_MONTH = 30.5
_DEPRECATION_LIMIT = 300


class FreshnessLine(NamedTuple):
    cells: dict[str, str]  # by heading
    note: str
    state: Staleness
    is_past_threshold: bool


def lines(report: FreshnessReport, everything: bool) -> list[FreshnessLine]:
    """Returns the table, worst first. Declarations that stand alike share a line."""
    groups: dict[object, list[AssessedDependency]] = {}
    for assessed in report.worst_first:
        dependency, standing = assessed
        if everything or _needs_attention(standing):
            key = (dependency.name, dependency.locked, standing, dependency.kind == PIN)
            groups.setdefault(key, []).append(assessed)
    return [_line(group, report) for group in groups.values()]


def other_findings(report: FreshnessReport) -> list[Finding]:
    """Returns the findings that no line of the table stands for."""
    engine_places = {(engine.path, engine.line) for engine, _ in report.survey.engines}
    others = []
    for finding in report.findings:
        if finding.rule not in FAILURES or (finding.path, finding.line) in engine_places:
            others.append(finding)
    return others


def summary(report: FreshnessReport) -> str:
    """Returns the totals, in which each locked version of a package counts once."""
    by_version = {}
    for dependency, standing in report.worst_first:
        if dependency.name not in report.ignored:
            by_version[dependency.package, dependency.locked] = standing
    standings = list(by_version.values())

    text = _counts(standings, len(report.ignored)) or "No dependencies"
    days = sum(standing.days_behind or 0 for standing in standings)
    if days:
        text += f"; {days / DAYS_IN_YEAR:,.1f} years behind"
    text += "."
    failing = {finding.rule for finding in report.findings if finding.severity is Severity.ERROR}
    if failing:
        text += f" Failing on: {', '.join(sorted(failing))}."
    return text


def _counts(standings: Sequence[Standing], ignored: int) -> str:
    states = Counter(standing.state for standing in standings)
    counts = {state.value: states[state] for state in Staleness}
    counts["deprecated"] = sum(1 for standing in standings if standing.deprecated)
    counts["ignored"] = ignored
    return ", ".join(f"{count:,} {name}" for name, count in counts.items() if count)


def _needs_attention(standing: Standing) -> bool:
    if standing.deprecated:
        return True
    return standing.state not in (Staleness.CURRENT, Staleness.LOCAL)


def _line(group: Sequence[AssessedDependency], report: FreshnessReport) -> FreshnessLine:
    dependency, standing = group[0]
    cells = {
        "Package": dependency.name,
        "Locked": dependency.locked or "-",
        "Wanted": standing.wanted or "-",
        "Latest": standing.latest or "-",
        "Behind": distance(standing, dependency.locked),
        "Age": _age(standing.days_behind),
        "Where": _where(group),
    }
    note = _note(standing, report.ignored.get(dependency.name))
    is_past = standing.is_past(report.max_minors) and dependency.name not in report.ignored
    return FreshnessLine(cells, note, standing.state, is_past)


def _age(days: int | None) -> str:
    """Returns a bar and a figure. The bar grows after 1, 3, 9 and 27 months."""
    if not days:
        return ""
    triplings = math.ceil(math.log(days / _DAYS_IN_MONTH, 3))
    length = min(1 + max(triplings, 0), _BAR_WIDTH)
    bar = ("\N{BLACK SQUARE}" * length).ljust(_BAR_WIDTH)
    if days < 365:
        return f"{bar} {days}d"
    return f"{bar} {days / DAYS_IN_YEAR:.1f}y"


def _where(group: Sequence[AssessedDependency]) -> str:
    """Returns the first place, and the number of others."""
    places = []
    for dependency, _ in group:
        if dependency.kind == PIN:
            places.append(f"{dependency.path}:{dependency.line}")
        else:
            places.append(dependency.workspace)
    others = len(set(places)) - 1
    if others:
        return f"{places[0]} +{others}"
    return places[0]


def _note(standing: Standing, why_ignored: str | None) -> str:
    parts = []
    if why_ignored:
        parts.append(f"ignored: {why_ignored}")
    deprecation = " ".join((standing.deprecated or "").split())
    if deprecation:
        parts.append(f"deprecated: {deprecation[:_DEPRECATION_LIMIT]}")
    if standing.reason:
        parts.append(standing.reason)
    return "; ".join(parts)
