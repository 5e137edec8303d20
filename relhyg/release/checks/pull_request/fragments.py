"""The rules `fragment-required` and `fragment-lint`: a change comes with a sound release note."""

from collections.abc import Callable

from relhyg.findings import Finding, Severity
from relhyg.formats import globs
from relhyg.release.checks.pull_request.facts import PullFacts
from relhyg.release.notes.fragments import lint, places
from relhyg.repo.git import Blob, Change
from relhyg.settings import CheckPrSettings

REQUIRED_RULE = "fragment-required"
LINT_RULE = "fragment-lint"

# Users see no change to these, unless the settings have `paths` of their own.
_INVISIBLE_PATHS = (
    # Documentation
    "doc",
    "**/docs",
    "*.md",
    "**/{README,CHANGELOG,LICENSE}*",
    # Tests
    "**/{test,tests,__tests__,e2e}",
    "**/*.{test,spec}.*",
    "**/*_test.*",
    "**/test_*.py",
    # CI and tooling
    ".{github,ci,circleci,buildkite,husky}",
    ".{gitlab-ci,travis}.yml",
    "azure-pipelines.yml",
    "Jenkinsfile",
    ".pre-commit-config.yaml",
    "relhyg.toml",
    "*release-please*.json",
)


def check_required(facts: PullFacts) -> list[Finding]:
    """A change that users can see must add a fragment, or edit one that is not yet released."""
    path = _visible_change_without_new_fragment(facts)
    if path is None:
        return []
    edited = _edited_fragments(facts)
    if facts.unreleased.intersection(edited):
        return []

    problem = "users can see this change, but it adds no release note"
    if edited:
        problem += " (an edit to a released one is not published)"
    label = facts.settings.check_pr.skip_label
    fix = f"run `relhyg notes new SLUG` and commit the file, or add the label {label}"
    return [Finding(REQUIRED_RULE, Severity.ERROR, f"{problem}; {fix}", path)]


def check_lint(facts: PullFacts) -> list[Finding]:
    """New and edited fragments must pass `notes lint`, and unreleased ones should stay."""
    findings = []
    for note in facts.written_fragments:
        for finding in lint.lint(note, facts.config, facts.settings):
            findings.append(finding._replace(rule=LINT_RULE))
    for path in _deleted_fragments(facts):
        if path in facts.unreleased:
            message = "this note was never released; restore it, unless its change is reverted too"
            findings.append(Finding(LINT_RULE, Severity.WARNING, message, path))
    return findings


def needs_history(facts: PullFacts) -> bool:
    """Whether either rule depends on `facts.unreleased`, which a shallow clone may not know."""
    if facts.is_enabled(LINT_RULE) and _deleted_fragments(facts):
        return True
    if facts.is_enabled(REQUIRED_RULE) and _edited_fragments(facts):
        return _visible_change_without_new_fragment(facts) is not None
    return False


def blobs_to_lint(facts: PullFacts) -> dict[str, Blob]:
    """Returns the files that `check_lint` needs as `facts.written_fragments`, by path."""
    if not facts.is_enabled(LINT_RULE):
        return {}
    return {change.path: change.new for change in _fragment_changes(facts) if change.new}


def _visible_change_without_new_fragment(facts: PullFacts) -> str | None:
    """Returns the first path that calls for a fragment, unless one is added or none is due."""
    if _is_excused(facts) or _adds_fragment(facts):
        return None
    is_visible = _visibility_test(facts.settings.check_pr)
    own_files = facts.config.own_files
    for path in facts.changes:
        if path in own_files or places.is_pending(path):
            continue
        if is_visible(path):
            return path
    return None


def _is_excused(facts: PullFacts) -> bool:
    has_skip_label = facts.settings.check_pr.skip_label in facts.pull.labels
    return has_skip_label or facts.has_exempt_author or facts.pull.is_revert or facts.is_adoption


def _visibility_test(settings: CheckPrSettings) -> Callable[[str], bool]:
    """Returns a function that says whether users can see a change to a path."""
    if settings.paths:
        included = settings.paths
        excluded = settings.ignore_paths
    else:
        included = ("**",)
        excluded = _INVISIBLE_PATHS + settings.ignore_paths
    negated = [f"!{pattern}" for pattern in excluded]
    return globs.paths([*included, *negated])


def _fragment_changes(facts: PullFacts) -> list[Change]:
    """Returns the changes to pending fragments."""
    folders = tuple(owner.file(places.PENDING) for owner in places.owners(facts.config))
    changes = []
    for path, change in facts.changes.items():
        if not places.is_pending(path) or not places.is_fragment(path):
            continue
        if path.startswith(folders) or _is_misplaced(path, facts.settings.check_pr):
            changes.append(change)
    return changes


def _is_misplaced(path: str, settings: CheckPrSettings) -> bool:
    """Whether a pending file outside all packages is a mistake to report, rather than test data.

    It is a mistake if users could see a change to a package in that place.
    """
    folder, _, _ = path.partition(places.PENDING)
    is_visible = _visibility_test(settings)
    return is_visible(f"{folder}package.json")


def _adds_fragment(facts: PullFacts) -> bool:
    """Whether there is a new fragment. A file that was only moved or renamed does not count."""
    deleted_blobs = set()
    for change in facts.changes.values():
        if change.old and not change.new:
            deleted_blobs.add(change.old.id)
    for change in _fragment_changes(facts):
        if change.new and not change.old and change.new.id not in deleted_blobs:
            return True
    return False


def _edited_fragments(facts: PullFacts) -> list[str]:
    """Returns the fragments whose text changes. A change of file mode does not count."""
    paths = []
    for change in _fragment_changes(facts):
        if change.old and change.new and change.old.id != change.new.id:
            paths.append(change.path)
    return paths


def _deleted_fragments(facts: PullFacts) -> list[str]:
    """Returns the fragments that are deleted, and not just moved to another pending path."""
    pending_blobs = set()
    for change in facts.changes.values():
        if change.new and places.is_pending(change.path):
            pending_blobs.add(change.new.id)
    paths = []
    for change in _fragment_changes(facts):
        if change.old and not change.new and change.old.id not in pending_blobs:
            paths.append(change.path)
    return paths
