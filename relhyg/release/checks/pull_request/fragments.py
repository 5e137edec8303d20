"""The rules `fragment-required` and `fragment-lint`: a change comes with a sound release note."""

from collections.abc import Mapping

from relhyg.findings import Finding, Severity
from relhyg.release.checks.pull_request import visibility
from relhyg.release.checks.pull_request.facts import PullFacts, WrittenNote
from relhyg.release.notes.fragments import lint, parts, places, reach
from relhyg.release.notes.fragments.fragment import Fragment
from relhyg.repo.git import Change
from relhyg.repo.release_please import Package

REQUIRED_RULE = "fragment-required"
LINT_RULE = "fragment-lint"
RULES = (REQUIRED_RULE, LINT_RULE)


def check_required(facts: PullFacts) -> list[Finding]:
    """Each package that users see change needs a new fragment, or an edit to an unreleased one."""
    findings = []
    unexplained = _unexplained_changes(facts)
    for package in facts.config.packages:
        if package.path not in unexplained:
            continue
        problem = "users can see this change, but it adds no release note"
        command = "relhyg notes new SLUG"
        if len(facts.config.packages) > 1:
            problem += f" for {package.label}"
            command += f" --package {package.label}"
        if any(note.is_edited and package in note.packages for note in facts.notes):
            problem += " (an edit to a released one is not published)"
        label = facts.settings.check_pr.skip_label
        message = f"{problem}; run `{command}` and commit the file, or add the label {label}"
        findings.append(Finding(REQUIRED_RULE, Severity.ERROR, message, unexplained[package.path]))
    return findings


def check_lint(facts: PullFacts) -> list[Finding]:
    """New and edited fragments must pass `notes lint`, and unreleased ones should stay."""
    findings = []
    for note in facts.notes:
        for finding in lint.lint(note.fragment, facts.config, facts.settings):
            findings.append(finding._replace(rule=LINT_RULE))
    findings += _check_shared_notes(facts)
    for path in _deleted_fragments(facts):
        if path in facts.unreleased:
            message = "this note was never released; restore it, unless its change is reverted too"
            findings.append(Finding(LINT_RULE, Severity.WARNING, message, path))
    return findings


def uncommitted_notices(paths: list[str]) -> list[Finding]:
    """The author may have mended a finding already, in a file that is not committed yet."""
    if not paths:
        return []
    message = "uncommitted changes to fragments are not checked; commit them and run this again"
    return [Finding("check-pr", Severity.NOTICE, message, paths[0])]


def needs_history(facts: PullFacts) -> bool:
    """Whether either rule depends on `facts.unreleased`, which a shallow clone may not know."""
    if facts.is_enabled(LINT_RULE) and _deleted_fragments(facts):
        return True
    if facts.is_enabled(REQUIRED_RULE) and any(note.is_edited for note in facts.notes):
        return bool(_unexplained_changes(facts))
    return False


def written_notes(
    facts: PullFacts, fragments: list[Fragment], earlier: Mapping[str, Fragment]
) -> tuple[WrittenNote, ...]:
    """Describes the fragments as the pull request leaves them. `earlier` has those it edits."""
    moved = facts.deleted_blobs
    notes = []
    for fragment in fragments:
        _, old, new = facts.changes[fragment.path]
        is_new = old is None and new is not None and new.id not in moved
        is_edited = old is not None and new is not None and old.id != new.id
        packages = reach.packages_reached(fragment, facts.config)

        breaks = []
        if is_new or is_edited:
            breaks = [package for package in packages if parts.is_breaking(fragment, package)]
        if is_edited:
            breaks = [
                each for each in breaks if not parts.is_breaking(earlier[fragment.path], each)
            ]
        notes.append(WrittenNote(fragment, packages, is_new, is_edited, tuple(breaks)))
    return tuple(notes)


def fragment_changes(facts: PullFacts) -> list[Change]:
    """Returns the changes to pending fragments."""
    folders = tuple(owner.file(places.PENDING) for owner in places.owners(facts.config))
    changes = []
    for path, change in facts.changes.items():
        if not places.is_pending(path) or not places.is_fragment(path):
            continue
        if path.startswith(folders) or _is_misplaced(path, facts):
            changes.append(change)
    return changes


def _is_misplaced(path: str, facts: PullFacts) -> bool:
    """Whether a pending file outside all packages is a mistake to report, rather than test data.

    It is a mistake if users could see a change to a package in that place.
    """
    folder, _, _ = path.partition(places.PENDING)
    is_visible = visibility.path_test(facts)
    return is_visible(f"{folder}package.json", facts.owner_of(path) or places.ROOT)


def _unexplained_changes(facts: PullFacts) -> dict[str, str]:
    """Returns a visible change for each package that no note reaches, by the package's path."""
    has_skip_label = facts.settings.check_pr.skip_label in facts.pull.labels
    if has_skip_label or facts.has_exempt_author or facts.pull.is_revert or facts.is_adoption:
        return {}

    reached: set[str] = set()
    for note in facts.notes:
        if note.is_new or (note.is_edited and note.fragment.path in facts.unreleased):
            reached.update(package.path for package in note.packages)
            home = reach.home(note.fragment.path, facts.config)
            if home is not None:
                # Its release also tells of the packages that have none of their own.
                reached.update(each.path for each in reach.sources(home, facts.config))
    return visibility.first_visible_paths(facts, skip=reached)


def _check_shared_notes(facts: PullFacts) -> list[Finding]:
    """A note in the root's folder goes to every package, unless it names some."""
    config = facts.config
    new = [note for note in facts.notes if note.is_new and not note.fragment.problem]
    shared = [note for note in new if reach.is_shared(note.fragment.path, config)]
    if not shared or len(config.packages) == 1:
        return []

    changed_paths = visibility.first_visible_paths(facts)
    changed = [package for package in config.packages if package.path in changed_paths]
    findings = []
    for note in shared:
        findings += _check_reach(note, changed)
    return findings


def _check_reach(note: WrittenNote, changed: list[Package]) -> list[Finding]:
    if note.fragment.packages and not changed:
        return []  # It is a late note, for the packages that it names.
    unchanged = [package.label for package in note.packages if package not in changed]
    if not unchanged:
        return []
    problem = f"this note goes to unchanged packages ({', '.join(unchanged)})"
    names = ", ".join(package.label for package in changed) or "NAME"
    fix = f"unless that is meant, put `packages: [{names}]` in its front matter"
    return [Finding(LINT_RULE, Severity.WARNING, f"{problem}; {fix}", note.fragment.path)]


def _deleted_fragments(facts: PullFacts) -> list[str]:
    """Returns the fragments that are deleted, and not just moved to another pending path."""
    pending_blobs = set()
    for change in facts.changes.values():
        if change.new and places.is_pending(change.path):
            pending_blobs.add(change.new.id)
    paths = []
    for change in fragment_changes(facts):
        if change.old and not change.new and change.old.id not in pending_blobs:
            paths.append(change.path)
    return paths
