"""The rule `version-bump`: a breaking change does not ship in a patch or a minor release."""

from relhyg.findings import Finding, Severity
from relhyg.formats import parsed
from relhyg.release.checks.pull_request import changelog, commits, visibility
from relhyg.release.checks.pull_request.commits import CommitEntry
from relhyg.release.checks.pull_request.facts import PullFacts, WrittenNote
from relhyg.repo.release_please import Package

RULE = "version-bump"


def check(facts: PullFacts) -> list[Finding]:
    breaking = [note for note in facts.notes if note.breaks]
    if not breaking:
        return []
    entries = _merged_entries(facts)
    if not entries:
        return []  # The rules `title` and `commit-message` say why.

    findings = []
    for note in breaking:
        if not all(_is_bumped_enough(package, entries, facts) for package in note.breaks):
            findings.append(_finding(note, entries, facts))
    return findings


def _merged_entries(facts: PullFacts) -> list[CommitEntry]:
    """Returns the changes that release-please will find in the title and the description."""
    pull = facts.pull
    override = commits.override_in(pull.body or "")
    if override is not None:
        return commits.entries(override)
    entries = commits.entries(pull.title or "")
    if entries and pull.body and pull.keeps_body:
        entries += commits.entries(f"{pull.title}\n\n{pull.body}")
    return entries


def _is_bumped_enough(package: Package, entries: list[CommitEntry], facts: PullFacts) -> bool:
    options = package.options
    versioning = parsed.text_at(options, "versioning") or "default"
    if options.get("release-as") or versioning not in ("default", "prerelease"):
        return True  # No title has a say in the version.
    if any(entry.breaking_note is not None or entry.sets_version for entry in entries):
        return True

    # Before 1.0.0, these options give a feature the same bump as a breaking change.
    is_same_bump = (
        facts.versions.get(package.path, "").startswith("0.")
        and bool(options.get("bump-minor-pre-major"))
        and not options.get("bump-patch-for-minor-pre-major")
    )
    return is_same_bump and any(entry.type in ("feat", "feature") for entry in entries)


def _finding(note: WrittenNote, entries: list[CommitEntry], facts: PullFacts) -> Finding:
    first = entries[0]
    scope = f"({first.scope})" if first.scope else ""
    size = "minor" if any(entry.type in ("feat", "feature") for entry in entries) else "patch"
    problem = f"this note is breaking, but `{first.type}{scope}:` would ship it in a {size} release"
    fix = f"write `{first.type}{scope}!:`"

    doubt = _doubt(note, first, facts)
    if doubt is None:
        message = f"{problem}; {fix}, or give the note another type"
        return Finding(RULE, Severity.ERROR, message, note.fragment.path)
    return Finding(RULE, Severity.WARNING, f"{problem}; {fix}, unless {doubt}", note.fragment.path)


def _doubt(note: WrittenNote, title: CommitEntry, facts: PullFacts) -> str | None:
    """Returns a way in which the version may come out right all the same."""
    for commit, message in facts.messages:
        for entry in commits.entries(message):
            if entry.breaking_note is not None or entry.sets_version:
                return f"the merge keeps the message of commit {commit[:7]}"

    is_listed = any(changelog.is_listed(title, package) for package in note.packages)
    only_documents = not is_listed and not visibility.first_visible_paths(facts)
    if only_documents or not note.is_new:
        return "the change was merged as breaking before"
    return None
