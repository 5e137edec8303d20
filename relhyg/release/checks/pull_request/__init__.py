"""The rules of `check-pr`."""

from collections.abc import Iterator

from relhyg.findings import Finding, Severity
from relhyg.release.checks.pull_request import fragments, owned, title
from relhyg.release.checks.pull_request.diff import Diff
from relhyg.release.checks.pull_request.pull import Pull
from relhyg.repo import release_please
from relhyg.repo.checkout import Checkout


def check(checkout: Checkout, pull: Pull) -> list[Finding]:
    config = release_please.load(checkout.root, checkout.settings.notes)
    if pull.is_queued:
        return [_skipped("check-pr", "the pull requests in a merge queue were checked before")]
    released = [_skipped("check-pr", "this is release-please's own pull request")]
    if pull.is_release(config):
        return released
    diff = Diff(checkout, config, pull)
    found = list(_findings(diff, pull))
    # Outside CI only git knows the branch, and asking it takes time.
    is_failing = any(finding.severity is Severity.ERROR for finding in found)
    if (
        is_failing
        and pull.branch is None
        and release_please.is_release_branch(diff.git.branch() or "")
    ):
        return released
    return found


def _findings(diff: Diff, pull: Pull) -> Iterator[Finding]:
    settings = diff.checkout.settings.check_pr
    is_exempt = pull.is_exempt(settings)
    needs_fragment = not (is_exempt or pull.is_revert or settings.skip_label in pull.labels)
    if "fragment-required" not in settings.disable and needs_fragment and not diff.is_adoption:
        yield from fragments.required(diff)
    if "fragment-lint" not in settings.disable:
        yield from fragments.linted(diff)
    if "release-owned" not in settings.disable and not diff.is_adoption:
        yield from owned.untouched(diff)
    if "title" not in settings.disable:
        if pull.title is None:
            yield _skipped("title", "there is no title to read; pass --title")
        else:
            yield from title.conventional(pull.title, settings.title_types, diff.config)
    if not is_exempt:
        yield from _of_body(diff, pull.body)


def _of_body(diff: Diff, text: str | None) -> Iterator[Finding]:
    settings = diff.checkout.settings.check_pr
    configured = {"body-sections": settings.body_sections, "invariant-audit": settings.invariants}
    rules = [rule for rule, needs in configured.items() if needs and rule not in settings.disable]
    if text is None or not rules:
        yield from (_skipped(rule, "there is no body to read; pass --body-file") for rule in rules)
        return
    from relhyg.release.checks.pull_request import description

    sections = description.sections(text)
    if "body-sections" in rules:
        yield from description.required_sections(sections, settings.body_sections)
    if "invariant-audit" in rules:
        yield from description.invariant_audit(sections, settings.invariants, list(diff.changes))


def _skipped(rule: str, cause: str) -> Finding:
    return Finding(rule, Severity.NOTICE, f"skipped, as {cause}")
