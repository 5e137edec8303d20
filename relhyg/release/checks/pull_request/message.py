"""The rule `commit-message`: release-please can read the commit that the merge will make.

The message depends on how the pull request is merged, which is not yet known. So most of these
findings are warnings.
"""

from relhyg.findings import Finding, Severity
from relhyg.release.checks.pull_request import changelog, commits
from relhyg.release.checks.pull_request.facts import PullFacts

RULE = "commit-message"
_QUOTE_LIMIT = 80


def check(facts: PullFacts) -> list[Finding]:
    override = commits.override_in(facts.pull.body or "")
    if override is not None:
        return _check_override(override, facts)

    findings = []
    if facts.pull.body and facts.pull.keeps_body:
        findings += _check_below_title(facts.pull.body, "the description", facts)
    for commit, message in facts.messages:
        _subject, _, body = message.partition("\n")
        found = _check_below_title(body, f"commit {commit[:7]}", facts)
        if found:
            return findings + found  # The first is enough, as a branch may hold thousands.
    return findings


def _check_override(override: str, facts: PullFacts) -> list[Finding]:
    source = f"the text after {commits.OVERRIDE_START}"
    for part in commits.read(override):
        if part.rejected_line is not None:
            message = (
                f"release-please takes {source} for the commit's message, and drops it, as it "
                f"cannot parse {_quoted(part.rejected_line)}; write a Conventional Commit there, "
                "or remove that word"
            )
            return [Finding(RULE, Severity.WARNING, message)]
    return damage_findings(RULE, source, commits.entries(override), facts, is_certain=True)


def _check_below_title(text: str, source: str, facts: PullFacts) -> list[Finding]:
    # Without a title, assume one that calls for a release.
    title = facts.pull.title or "fix: unknown"
    title_entries = commits.entries(title)
    if not title_entries:
        return []  # The rule `title` reports it.

    parts = commits.read(f"{title}\n\n{text}")
    line = parts[0].rejected_line
    if line is None:
        further = [entry for part in parts for entry in part.entries if entry not in title_entries]
        return damage_findings(RULE, source, further, facts, is_certain=False)

    is_listed = any(changelog.is_listed(title_entries[0], each) for each in facts.packages)
    if not is_listed:
        return []  # Nothing is lost by dropping it.
    problem = (
        f"release-please cannot parse the line {_quoted(line)} in {source}, and will drop this "
        "change if the merged commit has that line"
    )
    return [Finding(RULE, Severity.WARNING, f"{problem}; put a space at the start of the line")]


def damage_findings(
    rule: str, source: str, entries: list[commits.CommitEntry], facts: PullFacts, is_certain: bool
) -> list[Finding]:
    """Reports the harm that these changes do to a release. `source` says where they stand."""
    if not entries:
        return []
    damage = changelog.damage(entries, facts.packages, facts.config)
    if damage is None:
        return []
    severity = Severity.ERROR if damage.is_fatal and is_certain else Severity.WARNING
    fix = "leave out the angle brackets" if damage.text.startswith("<") else "reword it"
    message = f"{source} has {_quoted(damage.text)}: release-please {damage.effect}; {fix}"
    return [Finding(rule, severity, message)]


def _quoted(text: str) -> str:
    text = text.rstrip()
    if len(text) > _QUOTE_LIMIT:
        return f'"{text[:_QUOTE_LIMIT]}..."'
    return f'"{text}"'
