"""Puts the notes into release pull requests and GitHub Releases."""

import itertools
import re
import time
from collections.abc import Iterable
from typing import Any, NamedTuple
from urllib.parse import quote

from relhyg.errors import RelhygError, UsageError
from relhyg.formats import parsed
from relhyg.release.notes import body, compose
from relhyg.release.notes.gather import Notes, Project
from relhyg.release.notes.markdown.defuse import defuse
from relhyg.repo import github, release_please
from relhyg.repo.github import GitHub
from relhyg.system import http

WRITES = 3


class Target(NamedTuple):
    label: str
    path: str  # in the API
    limit: int
    notes: Notes


class Outcome(NamedTuple):
    action: str  # unchanged, planned or updated
    body: str
    shortened: bool
    has_room: bool


def pull_requests(
    project: Project, api: GitHub, base: str | None
) -> tuple[list[Target], list[str]]:
    """This branch's release pull requests, and a remark on each thing that is passed over."""
    found = [pull for pull in api.pages("pulls?state=open") if _is_release(pull, project)]
    if not found:
        return [], []
    tips = _tips(project, found, base)
    announced = _announced(project, api)
    targets, remarks = [], []
    for pull in found:
        label, into = f"PR #{pull.get('number')}", _ref(pull, "base")
        theirs = body.with_notes(pull.get("body") or "", "")
        packages = project.config.released_by(_ref(pull, "head"), theirs)
        if into not in tips:
            remarks.append(f"{label} releases {into}: run on that branch, or pass --base {into}")
        elif not packages:
            remarks.append(f"{label} is for a component that release-please's config lacks")
        else:
            notes = project.upcoming(packages, tips[into], announced)
            parts = [
                s._replace(whole=defuse(s.whole), short=defuse(s.short)) for s in notes.sections
            ]
            path = f"pulls/{pull.get('number')}"
            targets.append(Target(label, path, github.ISSUE_LIMIT, notes._replace(sections=parts)))
    return targets, remarks


def _ref(pull: dict[str, Any], side: str) -> str:
    return parsed.text_at(pull, side, "ref") or ""


def _is_release(pull: dict[str, Any], project: Project) -> bool:
    labels = {parsed.text_at(label, "name") for label in pull.get("labels") or ()}
    if labels.intersection(project.config.labels):
        return True
    # Labelling can be off. Anyone can name a fork's branch, so the name counts only at home.
    head, base = (parsed.text_at(pull, side, "repo", "full_name") for side in ("head", "base"))
    at_home = head is not None and head == (base or (project.checkout.home or ("", ""))[1])
    return at_home and release_please.is_release_branch(_ref(pull, "head"))


def _tips(project: Project, pulls: list[dict[str, Any]], base: str | None) -> dict[str, str]:
    """The base branches that this run speaks for, with the commit of each."""
    git, env = project.git, project.checkout.machine.env
    pushed = env.get("GITHUB_REF", "")
    current = git.branch() or (pushed.startswith("refs/heads/") and pushed[len("refs/heads/") :])
    base = base or next((_ref(p, "base") for p in pulls if _ref(p, "head") == current), None)
    if base and base != current:
        return {base: git.resolve(f"refs/remotes/origin/{base}") or project.commit(base)}
    head = project.commit("HEAD")
    if current:
        return {current: head}
    tips = {
        name: head
        for name in {_ref(pull, "base") for pull in pulls}
        if head in (git.resolve(f"refs/remotes/origin/{name}"), git.resolve(f"refs/heads/{name}"))
    }
    if not tips:
        raise UsageError("no branch is checked out", "name the released one with --base")
    return tips


def _announced(project: Project, api: GitHub) -> dict[str, str]:
    """With no manifest, only GitHub may know where the newest releases are."""
    if project.config.manifest_file:
        return {}
    return _commits_of(itertools.islice(api.pages("releases"), 100))


def _commits_of(releases: Iterable[dict[str, Any]]) -> dict[str, str]:
    pairs = ((str(r.get("tag_name")), str(r.get("target_commitish"))) for r in releases)
    return {tag: commit for tag, commit in pairs if re.fullmatch(r"[0-9a-f]{40,64}", commit)}


def release(project: Project, api: GitHub, tag: str) -> Target:
    found: dict[str, Any] | None
    try:
        found = api.get(f"releases/tags/{quote(tag, safe='', errors='replace')}")
    except http.Missing:
        found = next((r for r in api.pages("releases") if r.get("tag_name") == tag), None)
    if not found:
        hint = "check the tag; a draft shows only to a token with `contents: write`"
        raise RelhygError(f"{api.name} has no release {tag}", hint)
    notes = project.released(tag, _announced(project, api) | _commits_of([found]))
    return Target(f"Release {tag}", f"releases/{found.get('id')}", github.RELEASE_LIMIT, notes)


def update(api: GitHub, target: Target, *, dry_run: bool, delay: int) -> Outcome:
    """The last writer wins on GitHub, so each write starts from a fresh read and ends in one."""
    for writes in range(WRITES + 1):
        current = api.get(target.path)
        old = current["body"] or ""
        outcome = _edit(old, target)
        if github.is_same(old, outcome.body):
            return outcome._replace(action="updated" if writes else "unchanged", body=old)
        if dry_run:
            return outcome
        if writes < WRITES:
            # A draft that is not sent its tag again loses it.
            tag = {"tag_name": current["tag_name"]} if "tag_name" in current else {}
            api.write("PATCH", target.path, {"body": outcome.body, **tag})
            time.sleep(delay)
    hint = "something else keeps rewriting it; run this after that step"
    raise RelhygError(f"the notes in {target.label} were gone after each of {WRITES} writes", hint)


def _edit(old: str, target: Target) -> Outcome:
    sections = target.notes.sections
    room = target.limit - github.length(body.with_notes(old, ".")) + 1
    text = compose.fit(sections, target.notes.links, lambda notes: github.length(notes) <= room)
    has_room = text is not None or not sections
    shortened = has_room and (text or "") != compose.join(sections)
    return Outcome("planned", body.with_notes(old, text or ""), shortened, has_room)
