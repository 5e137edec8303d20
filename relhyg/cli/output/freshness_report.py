"""Prints the freshness report as a terminal table, as Markdown or as JSON."""

from relhyg.cli.invocation import Invocation
from relhyg.cli.output import actions, freshness_markdown, freshness_text
from relhyg.freshness.assess import AssessedDependency
from relhyg.freshness.judge import FreshnessReport


def show(run: Invocation, report: FreshnessReport, everything: bool) -> None:
    """Prints the report in the run's format. `everything` adds current and local dependencies."""
    if run.format == "json":
        run.out.json(_as_json(report))
    elif run.format == "markdown":
        run.out.write(freshness_markdown.page(report, everything))
    else:
        freshness_text.show(run.out, report, everything)
    if run.format == "github":
        actions.annotate(run, report.findings)
        actions.summarise(run, freshness_markdown.page(report, everything))
    actions.set_outputs(run, {"findings": len(report.findings)})


def _as_json(report: FreshnessReport) -> dict[str, object]:
    return {
        "lockfile": report.survey.lock_source,
        "dependencies": [_dependency_json(each, report) for each in report.survey.dependencies],
        "commands": report.commands._asdict(),
        "findings": [finding._asdict() for finding in report.findings],
    }


def _dependency_json(assessed: AssessedDependency, report: FreshnessReport) -> dict[str, object]:
    dependency, standing, exposure, use = assessed
    advisories = None  # An empty list says that there are none, so only an answer may give it.
    if exposure.is_checked or exposure.advisories:
        advisories = [advisory._asdict() for advisory in exposure.advisories]
    return {
        "name": dependency.name,
        "package": dependency.package,
        "workspace": dependency.workspace,
        "kind": dependency.kind,
        "use": use,
        "spec": dependency.written,
        "locked": dependency.locked,
        "state": standing.state,
        "wanted": standing.wanted,
        "latest": standing.latest,
        "minors_behind": standing.minors_behind,
        "releases_behind": standing.releases_behind,
        "days_behind": standing.days_behind,
        "breaking": standing.is_breaking,
        "held_back": standing.held_back,
        "release_notes": standing.release_notes,
        "advisories": advisories,
        "fixed_in": exposure.fixed_in,
        "deprecated": standing.deprecated,
        "reason": standing.reason,
        "ignored": report.ignored.get(dependency.name),
        "path": dependency.path,
        "line": dependency.line,
    }
