"""Finds the release pull requests and GitHub Releases to write to, and gathers their notes."""

import itertools
import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple
from urllib.parse import quote

from relhyg.errors import RelhygError, UsageError
from relhyg.formats import parsed
from relhyg.npm import versions
from relhyg.npm.versions import Version
from relhyg.release.notes import body
from relhyg.release.notes.compose import Section
from relhyg.release.notes.gather import Notes, NotesProject
from relhyg.release.notes.markdown.defuse import defuse
from relhyg.release.notes.markdown.document import TooIntricate
from relhyg.release.notes.publish import PublishTarget
from relhyg.repo import github, release_please
from relhyg.repo.github import GitHub
from relhyg.repo.release_please import Config, Package
from relhyg.system import http

_NEWEST_RELEASES = 100
_VERSION_IN_TITLE = re.compile(r"(?<![\d.])\d+\.\d+\.\d[\w.+-]*")


class OpenPullRequest(NamedTuple):
    """What GitHub says about an open pull request."""

    number: int | None
    head_branch: str
    base_branch: str
    is_from_fork: bool
    labels: frozenset[str]
    body: str
    title: str


def release_pull_requests(
    project: NotesProject, api: GitHub, base: str | None
) -> tuple[list[PublishTarget], list[str]]:
    """Returns this branch's release pull requests, and a remark on each that is passed over."""
    pulls = []
    for answer in api.pages("pulls?state=open"):
        pull = _read_pull_request(answer, api.name)
        if project.config.is_release_pull_request(
            pull.labels, pull.head_branch, is_from_fork=pull.is_from_fork
        ):
            pulls.append(pull)
    if not pulls:
        return [], []
    tips = _branches_to_release(project, pulls, base)
    announced = _announced_releases(project, api)

    targets = []
    remarks = []
    for pull in pulls:
        label = f"PR #{pull.number}"
        branch = pull.base_branch
        proposed = _proposed_releases(project.config, pull)
        if branch not in tips:
            advice = f"run on that branch, or pass --base {branch}"
            remarks.append(f"{label} releases {branch}: {advice}")
        elif not proposed:
            remarks.append(f"{label} is for a component that release-please's config lacks")
        else:
            notes = _defused(project.upcoming(proposed, tips[branch], announced))
            targets.append(PublishTarget(label, f"pulls/{pull.number}", github.ISSUE_LIMIT, notes))
    return targets, remarks


def _read_pull_request(answer: dict[str, Any], repository: str) -> OpenPullRequest:
    head_repository = parsed.text_at(answer, "head", "repo", "full_name")
    base_repository = parsed.text_at(answer, "base", "repo", "full_name") or repository
    return OpenPullRequest(
        number=answer.get("number"),
        head_branch=parsed.text_at(answer, "head", "ref") or "",
        base_branch=parsed.text_at(answer, "base", "ref") or "",
        is_from_fork=head_repository != base_repository,
        labels=github.labels_of(answer),
        body=parsed.text_at(answer, "body") or "",
        title=parsed.text_at(answer, "title") or "",
    )


def _proposed_releases(
    config: Config, pull: OpenPullRequest
) -> list[tuple[Package, Version | None]]:
    """The packages that a pull request releases, each with its next version if that is stated."""
    own_text = body.without_notes(pull.body)
    packages = config.released_by(pull.head_branch, own_text)
    in_title = _VERSION_IN_TITLE.search(pull.title)
    proposed = []
    for package in packages:
        written = release_please.proposed_version(package, own_text)
        if not written and in_title and len(packages) == 1:
            written = in_title[0]  # release-please moves a body that is too long into a file.
        proposed.append((package, versions.parse(written)))
    return proposed


def _defused(notes: Notes) -> Notes:
    """In a pull request, "fixes #1" would close that issue, and "@name" would notify someone."""
    return notes._replace(sections=[_defused_section(section) for section in notes.sections])


def _defused_section(section: Section) -> Section:
    short = defuse(section.short)
    try:
        whole = defuse(section.whole)
    except TooIntricate:
        whole = short
    return section._replace(whole=whole, short=short, listed=defuse(section.listed))


def _branches_to_release(
    project: NotesProject, pulls: Sequence[OpenPullRequest], base: str | None
) -> dict[str, str]:
    """Maps the base branches that this run writes notes for to their commits."""
    current = _current_branch(project)
    if not base:
        base = _base_of_branch(current, pulls)
    if base and base != current:
        commit = project.git.resolve(f"refs/remotes/origin/{base}")
        return {base: commit or project.commit(base)}
    head = project.commit("HEAD")
    if current:
        return {current: head}

    # HEAD is detached, so it stands for whichever base branches point at it.
    tips = {}
    for branch in {pull.base_branch for pull in pulls}:
        refs = [f"refs/remotes/origin/{branch}", f"refs/heads/{branch}"]
        if head in project.git.resolve_all(refs):
            tips[branch] = head
    if not tips:
        raise UsageError("no branch is checked out", "name the released one with --base")
    return tips


def _current_branch(project: NotesProject) -> str | None:
    """The branch that is checked out, or else the one whose push started this workflow."""
    branch = project.git.branch()
    if branch:
        return branch
    pushed = project.checkout.machine.env.get("GITHUB_REF", "")
    if pushed.startswith("refs/heads/"):
        return pushed.removeprefix("refs/heads/")
    return None


def _base_of_branch(branch: str | None, pulls: Sequence[OpenPullRequest]) -> str | None:
    """If the branch is a release pull request's own, returns the branch that it releases."""
    for pull in pulls:
        if pull.head_branch == branch:
            return pull.base_branch
    return None


def release(
    project: NotesProject, api: GitHub, tag: str, *, corrected: bool = False
) -> PublishTarget:
    answer = _find_release(api, tag)
    announced = _announced_releases(project, api) | _commits_by_tag([answer])
    notes = project.released(tag, announced, corrected=corrected)
    path = f"releases/{answer.get('id')}"
    return PublishTarget(f"Release {tag}", path, github.RELEASE_LIMIT, notes)


def _find_release(api: GitHub, tag: str) -> dict[str, Any]:
    try:
        return api.get(f"releases/tags/{quote(tag, safe='', errors='replace')}")
    except http.Missing:
        pass  # GitHub finds no draft by its tag, but it does list drafts.
    for answer in api.pages("releases"):
        if answer.get("tag_name") == tag:
            return answer
    hint = "check the tag; a draft shows only to a token with `contents: write`"
    raise RelhygError(f"{api.name} has no release {tag}", hint)


def _announced_releases(project: NotesProject, api: GitHub) -> dict[str, str]:
    """With no manifest, only GitHub may know the commits of the newest releases."""
    if project.config.manifest_file:
        return {}
    return _commits_by_tag(itertools.islice(api.pages("releases"), _NEWEST_RELEASES))


def _commits_by_tag(releases: Iterable[dict[str, Any]]) -> dict[str, str]:
    commits = {}
    for answer in releases:
        commit = github.commit_of_release(answer)
        if commit:
            commits[str(answer.get("tag_name"))] = commit
    return commits
