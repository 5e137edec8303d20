"""What the freshness report says, whether it goes to a terminal or into Markdown."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import NamedTuple

from relhyg.cli.output.terminal import counted
from relhyg.findings import Finding, Severity
from relhyg.freshness import judge, wording
from relhyg.freshness.assess import AssessedDependency, Staleness
from relhyg.freshness.judge import FreshnessReport
from relhyg.freshness.project.declared import PIN
from relhyg.freshness.project.manifests import PEER
from relhyg.freshness.use import Use
from relhyg.freshness.wording import DAYS_IN_YEAR
from relhyg.settings import FAILURES

HEADINGS = ("Package", "Locked", "Wanted", "Latest", "Behind", "Age", "Use", "Where")
_BAR_WIDTH = 5
_DAYS_IN_MONTH = 30.5
_DEPRECATION_LIMIT = 300
_USE_LABELS = {Use.RUNTIME: "runtime", Use.PRIVATE: "private", Use.DEVELOPMENT: "dev"}


class FreshnessGroup(StrEnum):
    """The parts of the table, in order. A line goes into the first that fits it."""

    VULNERABLE = "Vulnerable"
    DEPRECATED = "Deprecated"
    PAST_THRESHOLD = "Past the threshold"
    UNSUPPORTED = "Peer ranges that exclude the latest release"
    WITHIN_THRESHOLD = "Within the threshold"
    HELD_BACK = "Held back by the minimum release age"
    UNKNOWN = "Could not be checked"
    IGNORED = "Ignored"
    FINE = "Current or local"


class FreshnessLine(NamedTuple):
    cells: dict[str, str]  # by heading
    note: str
    is_past_threshold: bool
    assessed: AssessedDependency  # the most urgent of the declarations that share the line


def groups(report: FreshnessReport, everything: bool) -> dict[FreshnessGroup, list[FreshnessLine]]:
    """Returns the table, worst first. Declarations that stand alike share a line."""
    alike: dict[object, list[AssessedDependency]] = {}
    for assessed in report.worst_first:
        dependency = assessed.dependency
        key = (dependency.name, _version(assessed), assessed.standing, dependency.kind == PIN)
        alike.setdefault(key, []).append(assessed)

    grouped: dict[FreshnessGroup, list[FreshnessLine]] = {group: [] for group in FreshnessGroup}
    for declarations in alike.values():
        group = _group_of(declarations[0], report)
        if everything or group is not FreshnessGroup.FINE:
            grouped[group].append(_line(declarations, report))
    return {group: lines for group, lines in grouped.items() if lines}


def headings(lines: Sequence[FreshnessLine]) -> list[str]:
    """Leaves out the columns that say nothing."""
    shown = list(HEADINGS)
    if all(line.cells["Where"] == "." for line in lines):
        shown.remove("Where")
    if not any(line.cells["Age"] for line in lines):
        shown.remove("Age")
    return shown


def titles(lines: Sequence[FreshnessLine], shown: Sequence[str]) -> list[str]:
    """Returns what stands above the columns. With nothing locked, Locked holds the ranges."""
    if any(line.assessed.dependency.locked for line in lines):
        return list(shown)
    return [heading.replace("Locked", "Range") for heading in shown]


def other_findings(report: FreshnessReport) -> list[Finding]:
    """Returns the findings that no line of the table stands for."""
    engines = [each.dependency for each in report.survey.engines]
    engine_places = {(engine.path, engine.line) for engine in engines}
    others = []
    for finding in report.findings:
        if finding.rule not in FAILURES or (finding.path, finding.line) in engine_places:
            others.append(finding)
    return others


def summary(report: FreshnessReport) -> list[str]:
    """Returns sentences with the totals, in which each version of a package counts once."""
    everything = _one_per_version(report.worst_first)
    heeded = [each for each in everything if each.dependency.name not in report.ignored]

    text = _counts(heeded, len(report.ignored)) or "No dependencies"
    days = sum(each.standing.days_behind or 0 for each in heeded)
    if days:
        text += f"; {days / DAYS_IN_YEAR:,.1f} years behind"
    sentences = [f"{text}.", *_advisory_sentences(report)]
    failing = {finding.rule for finding in report.findings if finding.severity is Severity.ERROR}
    if failing:
        sentences.append(f"Failing on: {', '.join(sorted(failing))}.")
    return sentences


def threshold(max_minors: int) -> str:
    """Says what the mark `!` stands for."""
    return f"a breaking update, or over {counted(max_minors, 'minor version')} behind"


def next_steps(report: FreshnessReport) -> dict[str, str]:
    """Returns the commands that take the updates, each under the words that lead up to it."""
    where = ""
    if report.survey.root != ".":
        where = f", in {report.survey.root}"
    elif any(each.dependency.workspace != "." for each in report.worst_first):
        where = ", in the project's root"
    steps = {}
    if report.commands.within_range:
        steps[f"To take every update within range{where}:"] = report.commands.within_range
    if report.commands.beyond_range:
        steps[f"To take one beyond its range{where}:"] = report.commands.beyond_range
    elif report.commands.after_editing:
        edit = "raise the range in its catalog, alias, patch or override"
        steps[f"To take one beyond its range, {edit}; then{where}:"] = report.commands.after_editing
    return steps


def _one_per_version(assessed: Sequence[AssessedDependency]) -> list[AssessedDependency]:
    by_version = {(each.dependency.package, _version(each)): each for each in assessed}
    return list(by_version.values())


def _counts(assessed: Sequence[AssessedDependency], ignored: int) -> str:
    kinds = Counter(wording.gap_kind(each.standing) for each in assessed)
    major, *milder = Staleness
    counts = {major: kinds[major], "breaking in 0.x": kinds[wording.BREAKING]}
    counts |= {kind: kinds[kind] for kind in milder}
    counts["ignored"] = ignored
    among_them = {
        "also deprecated": sum(1 for each in assessed if each.standing.deprecated),
        "also held back": sum(1 for each in assessed if each.standing.held_back),
    }
    if any(among_them.values()):
        return f"{_listed(counts)} ({_listed(among_them)})"
    return _listed(counts)


def _listed(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.items() if count)


def _advisory_sentences(report: FreshnessReport) -> list[str]:
    """Says that there is no advisory only if a registry has answered for every version."""
    assessed = _one_per_version([*report.worst_first, *report.survey.only_audited])
    sentences = []
    vulnerable = [each.exposure for each in assessed if each.exposure.advisories]
    severities = Counter(exposure.advisories[0].severity for exposure in vulnerable)
    if vulnerable:
        listed = ", ".join(f"{count:,} {severity}" for severity, count in severities.items())
        sentences.append(f"{len(vulnerable):,} vulnerable ({listed}).")
    unchecked = sum(1 for each in assessed if judge.lacks_advisory_check(each))
    if unchecked:
        sentences.append(f"{counted(unchecked, 'package')} not checked for advisories.")
    if not sentences and any(each.exposure.is_checked for each in assessed):
        which = "selected" if report.survey.is_partial else "direct"
        sentences.append(f"No {which} dependency has a known advisory.")
    return sentences


def _group_of(assessed: AssessedDependency, report: FreshnessReport) -> FreshnessGroup:
    standing = assessed.standing
    is_fine = standing.state in (Staleness.CURRENT, Staleness.LOCAL)
    if assessed.exposure.advisories:
        return FreshnessGroup.VULNERABLE
    if is_fine and not standing.deprecated and not standing.held_back:
        return FreshnessGroup.FINE
    if assessed.dependency.name in report.ignored:
        return FreshnessGroup.IGNORED
    if standing.deprecated:
        return FreshnessGroup.DEPRECATED
    if standing.state is Staleness.UNKNOWN:
        return FreshnessGroup.UNKNOWN
    if judge.is_past_threshold(assessed, report.max_minors):
        return FreshnessGroup.PAST_THRESHOLD
    if is_fine:
        return FreshnessGroup.HELD_BACK
    if assessed.dependency.kind == PEER and assessed.dependency.locked is None:
        return FreshnessGroup.UNSUPPORTED
    return FreshnessGroup.WITHIN_THRESHOLD


def _version(assessed: AssessedDependency) -> str:
    """Returns the locked version, or the range if that is what was assessed."""
    if assessed.dependency.locked:
        return assessed.dependency.locked
    if assessed.standing.state is Staleness.LOCAL:
        return "-"
    return assessed.dependency.spec.selector


def _line(declarations: Sequence[AssessedDependency], report: FreshnessReport) -> FreshnessLine:
    first = declarations[0]
    dependency, standing, _, use = first
    is_ignored = dependency.name in report.ignored
    is_past = judge.is_past_threshold(first, report.max_minors) and not is_ignored
    behind = wording.distance(standing, dependency.locked)
    if standing.held_back and standing.state is Staleness.CURRENT:
        behind = "held back"
    if is_past:
        behind += " !"
    cells = {
        "Package": dependency.name,
        "Locked": _version(first),
        "Wanted": standing.wanted or "-",
        "Latest": standing.latest or "-",
        "Behind": behind,
        "Age": age(standing.days_behind),
        "Use": _USE_LABELS[use],
        "Where": _where(declarations),
    }
    return FreshnessLine(cells, _note(first, report), is_past, first)


def age(days: int | None) -> str:
    if not days:
        return ""
    if days < 365:
        return f"{days}d"
    return f"{days / DAYS_IN_YEAR:.1f}y"


def age_bar(days: int | None) -> str:
    """Returns a bar that grows after 1, 3, 9 and 27 months."""
    if not days:
        return ""
    triplings = math.ceil(math.log(days / _DAYS_IN_MONTH, 3))
    length = min(1 + max(triplings, 0), _BAR_WIDTH)
    return ("\N{BLACK SQUARE}" * length).ljust(_BAR_WIDTH)


def _where(declarations: Sequence[AssessedDependency]) -> str:
    """Returns the first place, and the number of others."""
    places = []
    for each in declarations:
        if each.dependency.kind == PIN:
            places.append(f"{each.dependency.path}:{each.dependency.line}")
        else:
            places.append(each.dependency.workspace)
    others = len(set(places)) - 1
    if others:
        return f"{places[0]} +{others}"
    return places[0]


def _note(assessed: AssessedDependency, report: FreshnessReport) -> str:
    parts = []
    why_ignored = report.ignored.get(assessed.dependency.name)
    if why_ignored:
        parts.append(f"ignored: {why_ignored}")
    for advisory in assessed.exposure.advisories:
        if advisory.id in report.accepted:
            parts.append(f"{advisory.id} is ignored: {report.accepted[advisory.id]}")
    deprecation = " ".join((assessed.standing.deprecated or "").split())
    if deprecation:
        parts.append(f"deprecated: {deprecation[:_DEPRECATION_LIMIT]}")
    if assessed.standing.reason:
        parts.append(assessed.standing.reason)
    return "; ".join(parts)
