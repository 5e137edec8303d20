"""The table of rules, and the decision that they make together. Nothing here reads or writes."""

from collections.abc import Callable

from relhyg.findings import Finding, Severity
from relhyg.release.checks.pull_request import audit, bump, description, fragments, message, title
from relhyg.release.checks.pull_request.facts import PullFacts, skipped
from relhyg.release.checks.pull_request.owned import rule as owned
from relhyg.release.checks.pull_request.pull import Pull
from relhyg.repo import release_please
from relhyg.repo.release_please import Config

# Findings are reported in this order. To let users disable a rule, name it in `settings` too.
RULES: dict[str, Callable[[PullFacts], list[Finding]]] = {
    fragments.REQUIRED_RULE: fragments.check_required,
    fragments.LINT_RULE: fragments.check_lint,
    owned.RULE: owned.check,
    title.RULE: title.check,
    message.RULE: message.check,
    bump.RULE: bump.check,
    description.RULE: description.check,
    audit.RULE: audit.check,
}

_IN_MERGE_QUEUE = skipped("check-pr", "the pull requests in a merge queue were checked before")
_RELEASE_PULL = skipped("check-pr", "this is release-please's own pull request")


def skip_notice(pull: Pull, config: Config) -> Finding | None:
    """Returns a notice if no rule applies to this pull request."""
    if pull.is_queued:
        return _IN_MERGE_QUEUE
    if pull.is_release(config):
        return _RELEASE_PULL
    return None


def decide(facts: PullFacts) -> list[Finding]:
    findings = []
    for name, check in RULES.items():
        if facts.is_enabled(name):
            findings += check(facts)

    # Release-please's branch must not fail when someone checks it out and runs this by hand.
    has_errors = any(finding.severity is Severity.ERROR for finding in findings)
    if has_errors and release_please.is_release_branch(facts.local_branch or ""):
        return [_RELEASE_PULL]
    return findings
