"""The rules `fragment-required` and `fragment-lint`."""

from collections.abc import Callable, Iterator

from relhyg.findings import Finding, Severity
from relhyg.formats import globs
from relhyg.release.checks.pull_request.diff import Diff
from relhyg.release.notes.fragments import places
from relhyg.repo.git import Change

INVISIBLE = (
    *("doc", "**/docs", "*.md", "**/{README,CHANGELOG,LICENSE}*"),
    *("**/{test,tests,__tests__,e2e}", "**/*.{test,spec}.*", "**/*_test.*", "**/test_*.py"),
    *(".{github,ci,circleci,buildkite,husky}", ".{gitlab-ci,travis}.yml", "azure-pipelines.yml"),
    *("Jenkinsfile", ".pre-commit-config.yaml", "relhyg.toml", "*release-please*.json"),
)


def _visibility(diff: Diff) -> Callable[[str], bool]:
    settings = diff.checkout.settings.check_pr
    hidden = (*(() if settings.paths else INVISIBLE), *settings.ignore_paths)
    return globs.paths([*(settings.paths or ["**"]), *(f"!{pattern}" for pattern in hidden)])


def _pending(diff: Diff) -> Iterator[Change]:
    """Misplaced fragments count, so that they are reported; those among the tests do not."""
    folders = tuple(owner.file(places.PENDING) for owner in places.owners(diff.config))
    for path, change in diff.changes.items():
        if places.is_pending(path) and places.is_fragment(path):
            owner = path.partition(places.PENDING)[0]
            if path.startswith(folders) or _visibility(diff)(f"{owner}package.json"):
                yield change


def required(diff: Diff) -> Iterator[Finding]:
    settings, pending = diff.checkout.settings.check_pr, list(_pending(diff))
    removed = {change.old.id for change in diff.changes.values() if change.old and not change.new}
    if any(change.new and not change.old and change.new.id not in removed for change in pending):
        return
    is_visible = _visibility(diff)
    own = diff.config.own_files
    visible = (
        p for p in diff.changes if p not in own and not places.is_pending(p) and is_visible(p)
    )
    path = next(visible, None)
    edited = [path for path, old, new in pending if old and new and old.id != new.id]
    if path and not (edited and diff.unreleased.intersection(edited)):
        message = (
            "users can see this change, but it adds no release note"
            + (" (an edit to a released one is not published)" if edited else "")
            + "; run `relhyg notes new SLUG` and commit the file, "
            + f"or add the label {settings.skip_label}"
        )
        yield Finding("fragment-required", Severity.ERROR, message, path)


def linted(diff: Diff) -> Iterator[Finding]:
    pending = list(_pending(diff))
    if written := {path: new for path, _, new in pending if new}:
        from relhyg.release.notes.fragments import fragment, lint

        for note in fragment.from_git(diff.git, written):
            for finding in lint.lint(note, diff.config, diff.checkout.settings.notes.types):
                yield finding._replace(rule="fragment-lint")
    kept = {new.id for path, _, new in diff.changes.values() if new and places.is_pending(path)}
    for path, old, new in pending:
        if old and not new and old.id not in kept and path in diff.unreleased:
            message = "this note was never released; restore it, unless its change is reverted too"
            yield Finding("fragment-lint", Severity.WARNING, message, path)
