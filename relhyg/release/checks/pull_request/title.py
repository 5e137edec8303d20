"""The rule `title`: the title is a Conventional Commit, which release-please can read."""

import re

from relhyg.findings import Finding, Severity
from relhyg.formats import parsed
from relhyg.release.checks.pull_request import commits
from relhyg.release.checks.pull_request.facts import PullFacts, skipped
from relhyg.release.checks.pull_request.message import damage_findings

RULE = "title"
_CONVENTIONAL = re.compile(r"(?P<type>[\w-]+)(?:\([^()\s][^()]*\))?!?: +\S.*")


def check(facts: PullFacts) -> list[Finding]:
    title = facts.pull.title
    if title is None:
        return [skipped(RULE, "there is no title to read; pass --title")]
    if title.startswith('Revert "'):
        message = (
            "release-please does not read GitHub's title for a revert; start it with `revert:`"
        )
        return [Finding(RULE, Severity.WARNING, message)]

    types = _allowed_types(facts)
    match = _CONVENTIONAL.fullmatch(title.strip())
    if match and match["type"] in types:
        if commits.override_in(facts.pull.body or "") is not None:
            return []  # release-please will not read the title.
        return damage_findings(RULE, "the title", commits.entries(title), facts, is_certain=True)
    message = (
        f'the title "{title[:200]}" is not a Conventional Commit; '
        f"write `type(scope): summary`, with one of {', '.join(types)}"
    )
    return [Finding(RULE, Severity.ERROR, message)]


def _allowed_types(facts: PullFacts) -> list[str]:
    """Returns the types in the settings, then those with a section in a package's changelog."""
    types = list(facts.settings.check_pr.title_types)
    for package in facts.config.packages:
        for section in parsed.items(package.options.get("changelog-sections")):
            section_type = parsed.text_at(section, "type")
            if section_type:
                types.append(section_type)
    return list(dict.fromkeys(types))
