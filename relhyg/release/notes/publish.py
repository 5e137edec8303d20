"""Writes notes into a pull request or a GitHub Release: read, plan, write, and read again."""

import time
from collections.abc import Iterable, Iterator
from typing import Any, Literal, NamedTuple

from relhyg.errors import RelhygError
from relhyg.release.notes import body, compose
from relhyg.release.notes.gather import Notes
from relhyg.repo import github
from relhyg.repo.github import GitHub

MAX_WRITES = 3


class PublishTarget(NamedTuple):
    """A pull request or a release, and the notes that belong in it."""

    label: str
    path: str  # in GitHub's API
    limit: int  # of the body's length
    notes: Notes


class BodyPlan(NamedTuple):
    """The verdict on a target's present body."""

    body: str  # as it should be
    needs_write: bool
    is_shortened: bool
    has_room: bool  # False if there are notes, and not even a link to them fits


class PublishOutcome(NamedTuple):
    target: PublishTarget
    action: Literal["unchanged", "planned", "updated", "failed"]
    plan: BodyPlan | None = None  # the last one made, unless it failed
    error: str | None = None


def plan_body(current: str, target: PublishTarget) -> BodyPlan:
    sections = target.notes.sections
    # The markers and the rest of the body take room too. A one-character note measures it.
    overhead = github.length(body.with_notes(current, ".")) - 1
    room = target.limit - overhead

    def fits(text: str) -> bool:
        return github.length(body.disarm(text)) <= room

    text = compose.fit(sections, target.notes.links, fits)

    has_room = text is not None or not sections
    is_shortened = text is not None and text != compose.join(sections)
    wanted = body.with_notes(current, text or "")
    if github.is_same(current, wanted):
        return BodyPlan(current, needs_write=False, is_shortened=is_shortened, has_room=has_room)
    return BodyPlan(wanted, needs_write=True, is_shortened=is_shortened, has_room=has_room)


def update_each(
    api: GitHub, targets: Iterable[PublishTarget], *, dry_run: bool, delay: int
) -> Iterator[PublishOutcome]:
    """A failure is an outcome too, so that one target cannot keep the notes from the others."""
    for target in targets:
        try:
            outcome = _write_until_kept(api, target, dry_run, delay)
        except RelhygError as error:
            outcome = PublishOutcome(target, "failed", error=str(error))
        yield outcome


def _write_until_kept(
    api: GitHub, target: PublishTarget, dry_run: bool, delay: int
) -> PublishOutcome:
    """On GitHub the last writer wins, so each write starts from a fresh read and ends in one."""
    current = api.get(target.path)
    plan = plan_body(current["body"] or "", target)
    if not plan.needs_write:
        return PublishOutcome(target, "unchanged", plan)
    if dry_run:
        return PublishOutcome(target, "planned", plan)

    for _ in range(MAX_WRITES):
        api.write("PATCH", target.path, _fields_to_write(plan, current))
        time.sleep(delay)
        current = api.get(target.path)
        plan = plan_body(current["body"] or "", target)
        if not plan.needs_write:
            return PublishOutcome(target, "updated", plan)
    message = f"the notes in {target.label} were gone after each of {MAX_WRITES} writes"
    raise RelhygError(message, "something else keeps rewriting it; run this after that step")


def _fields_to_write(plan: BodyPlan, current: dict[str, Any]) -> dict[str, Any]:
    fields = {"body": plan.body}
    if "tag_name" in current:
        # A draft release loses its tag unless it is sent again.
        fields["tag_name"] = current["tag_name"]
    return fields
