"""Decides what in a survey deserves a finding, and which findings fail the run."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from relhyg.findings import Finding, Severity
from relhyg.formats import globs
from relhyg.freshness import updating, wording
from relhyg.freshness.assess import AssessedDependency, Staleness, Standing
from relhyg.freshness.project.declared import ENGINE, Dependency
from relhyg.freshness.project.manifests import PEER
from relhyg.freshness.survey import Survey
from relhyg.freshness.updating import UpdateCommands
from relhyg.freshness.use import Use
from relhyg.npm import versions
from relhyg.npm.spec import Kind

_RANK = {state: rank for rank, state in enumerate(Staleness)}
_USE_RANK = {use: rank for rank, use in enumerate(Use)}
_NAMES_SHOWN = 3


class FreshnessPolicy(NamedTuple):
    max_minors: int
    fail_on: Collection[str]  # the rules whose findings are errors
    ignore: Mapping[str, str]  # the reason, by pattern of names or id of an advisory


class FreshnessReport(NamedTuple):
    survey: Survey
    worst_first: Sequence[AssessedDependency]
    ignored: Mapping[str, str]  # the reason, by declared name
    findings: Sequence[Finding]
    max_minors: int
    accepted: Mapping[str, str]  # the reason, by the id of an advisory that gives no finding
    commands: UpdateCommands


def judge(survey: Survey, policy: FreshnessPolicy) -> FreshnessReport:
    ignored_by_user = _ignored([*survey.dependencies, *survey.engines], policy.ignore)
    ignored = {**survey.ignored_by_manager, **ignored_by_user}
    accepted = _accepted(survey.dependencies, policy.ignore)
    worst_first = sorted(survey.dependencies, key=lambda each: _urgency(each, ignored, policy))
    heeded = [each for each in worst_first if each.dependency.name not in ignored]
    installed = {_place(each.dependency) for each in worst_first if each.dependency.kind != PEER}

    findings = _about_the_survey(survey, policy)
    findings += _unchecked_for_advisories([*worst_first, *survey.only_audited], policy)
    for assessed in (*worst_first, *survey.engines):
        dependency = assessed.dependency
        # A peer is often a development dependency too, and one finding is enough for both.
        is_repeat = dependency.kind == PEER and _place(dependency) in installed
        messages = {}
        if not is_repeat:
            # To stay on an old version is not to accept the advisories that come out later.
            messages["vulnerable"] = _vulnerable(assessed, accepted)
        if dependency.name not in ignored:
            messages |= _staleness_messages(assessed, policy.max_minors, is_repeat)
        for rule, text in messages.items():
            if text:
                severity = _severity(rule, policy)
                findings.append(Finding(rule, severity, text, dependency.path, dependency.line))

    commands = updating.commands(survey.manager, heeded)
    return FreshnessReport(
        survey, worst_first, ignored, findings, policy.max_minors, accepted, commands
    )


def _about_the_survey(survey: Survey, policy: FreshnessPolicy) -> list[Finding]:
    findings = [_weighed(notice, policy) for notice in survey.notices]
    if survey.offline_age is not None:
        message = f"the oldest cached answer is {wording.duration(survey.offline_age)} old"
        findings.append(Finding("offline", Severity.NOTICE, message))
    private = {each.dependency.workspace for each in survey.only_audited}
    if private:
        message = (
            "--prod shows only the advisories of private workspaces"
            f" ({wording.some_of(sorted(private), _NAMES_SHOWN)});"
            " for the updates of one that you deploy, name its folder"
        )
        findings.append(Finding("private", Severity.NOTICE, message))
    return findings


def is_past_threshold(assessed: AssessedDependency, max_minors: int) -> bool:
    """A peer that is not installed has no version to be behind with. `support` judges its range."""
    if assessed.dependency.kind in (PEER, ENGINE) and assessed.dependency.locked is None:
        return False
    return assessed.standing.is_past(max_minors)


def _place(dependency: Dependency) -> tuple[str, str]:
    return dependency.path, dependency.name


def _severity(rule: str, policy: FreshnessPolicy) -> Severity:
    return Severity.ERROR if rule in policy.fail_on else Severity.NOTICE


def _weighed(notice: Finding, policy: FreshnessPolicy) -> Finding:
    """No check can pass on a workspace that is missing from the report."""
    if notice.rule == "workspace" and policy.fail_on:
        return notice._replace(severity=Severity.ERROR)
    return notice


def _accepted(assessed: Sequence[AssessedDependency], ignore: Mapping[str, str]) -> dict[str, str]:
    ids = {advisory.id for each in assessed for advisory in each.exposure.advisories}
    return {key: reason for key, reason in ignore.items() if key in ids}


def _ignored(assessed: Sequence[AssessedDependency], ignore: Mapping[str, str]) -> dict[str, str]:
    """Returns the reason for each ignored name. The last pattern to match gives it."""
    ignored = {}
    for pattern, reason in ignore.items():
        matches = globs.names([pattern])
        for each in assessed:
            if each.dependency.is_matched_by(matches):
                ignored[each.dependency.name] = reason
    return ignored


def _urgency(
    assessed: AssessedDependency, ignored: Collection[str], policy: FreshnessPolicy
) -> tuple[object, ...]:
    """A sort key that puts the most urgent first."""
    dependency, standing, exposure, use = assessed
    is_behind = standing.state in (Staleness.MAJOR, Staleness.MINOR, Staleness.PATCH)
    state = Staleness.MAJOR if standing.is_breaking else standing.state
    days = standing.days_behind or 0
    minors = standing.minors_behind or 0
    return (
        exposure.rank,
        dependency.name in ignored,
        not standing.deprecated,
        not is_past_threshold(assessed, policy.max_minors),
        not is_behind,
        _USE_RANK[use],
        _RANK[state],
        -days,
        -minors,
        dependency.name,
    )


def _unchecked_for_advisories(
    assessed: Sequence[AssessedDependency], policy: FreshnessPolicy
) -> Iterable[Finding]:
    """Yields one finding for each cause. Under `--fail-on vulnerable`, not knowing fails too."""
    severity = _severity("vulnerable", policy)
    names_by_cause: dict[str, set[str]] = {}
    # The manager's ignore list is about updates, and does not excuse a package from its audit.
    ignored_by_user = _ignored(assessed, policy.ignore)
    for each in assessed:
        if each.dependency.name in ignored_by_user:
            continue
        cause = each.exposure.failure
        # Other findings already say that a version is not known, so this one is only for failing.
        if severity is Severity.ERROR and not cause and lacks_advisory_check(each):
            cause = "no version is locked"
        if cause:
            names_by_cause.setdefault(cause, set()).add(each.dependency.name)

    for cause, names in names_by_cause.items():
        listed = wording.some_of(sorted(names), _NAMES_SHOWN)
        message = f"{listed} could not be checked for advisories: {cause}"
        yield Finding("advisories", severity, message)


def lacks_advisory_check(assessed: AssessedDependency) -> bool:
    """Whether a version gets installed from a registry, and no registry has vouched for it."""
    dependency = assessed.dependency
    if assessed.exposure.is_checked or assessed.standing.state is Staleness.LOCAL:
        return False
    return dependency.kind != PEER or dependency.locked is not None


def _vulnerable(assessed: AssessedDependency, accepted: Collection[str]) -> str | None:
    advisories = [each for each in assessed.exposure.advisories if each.id not in accepted]
    if not advisories:
        return None
    worst, *others = advisories
    described = " ".join(filter(None, (worst.title, worst.url or worst.id)))
    if others:
        described += f" and {len(others)} more"
    release = f"{assessed.dependency.name} {assessed.dependency.locked}"
    return f"{release} is vulnerable ({worst.severity}; {wording.fix(assessed)}): {described}"


def _staleness_messages(
    assessed: AssessedDependency, max_minors: int, is_repeat: bool
) -> dict[str, str | None]:
    """Returns the message of each rule, or None where the rule has nothing to say."""
    dependency = assessed.dependency
    standing = assessed.standing
    messages: dict[str, str | None] = {}
    if not is_repeat:
        if is_past_threshold(assessed, max_minors):
            messages["behind"] = _behind(dependency, standing)
        messages["deprecated"] = _deprecated(dependency, standing)
        messages["unknown"] = _unknown(dependency, standing)
    messages["support"] = _unsupported(dependency, standing)
    return messages


def _behind(dependency: Dependency, standing: Standing) -> str:
    gap = wording.distance(standing, dependency.locked)
    noun = "version" if gap.startswith("1 ") else "versions"
    message = f"{_named(dependency)} is {gap} {noun} behind {standing.latest}"
    if standing.days_behind is not None and standing.days_behind > 1:
        message += f" ({standing.days_behind:,} days)"
    return message


def _deprecated(dependency: Dependency, standing: Standing) -> str | None:
    if not standing.deprecated:
        return None
    # Users choose the version of a peer that the project does not install.
    if dependency.kind == PEER and dependency.locked is None:
        return None
    return f"{_named(dependency)} is deprecated: {standing.deprecated}"


def _named(dependency: Dependency) -> str:
    return f"{dependency.name} {dependency.locked or dependency.spec.selector}"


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
