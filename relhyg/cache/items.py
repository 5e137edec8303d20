"""The values that a plan is made of, and what became of each when it was carried out."""

from collections.abc import Mapping
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from relhyg.cache.safety.guard import Refusal
from relhyg.errors import RelhygError, describe
from relhyg.hosts.layouts.kind import Site

_FILE_IN_USE = (5, 32)  # Windows' error codes


class State(StrEnum):
    LINKED = "linked"
    OTHER = "other"
    BROKEN = "broken"
    UNKNOWN = "unknown"
    HELD = "held"
    STALE = "stale"
    UNUSED = "unused"
    PINNED = "pinned"
    CURRENT = "current"
    MISSING = "missing"


class Action(StrEnum):
    KEPT = "kept"
    PLANNED = "planned"
    PURGED = "purged"
    REINSTALLED = "reinstalled"
    RESTORED = "restored"
    REFUSED = "refused"
    FAILED = "failed"

    @property
    def is_a_change(self) -> bool:
        return self in (Action.PURGED, Action.REINSTALLED, Action.RESTORED)


class Verdict(NamedTuple):
    state: State
    reason: str
    target: str | None = None  # the version or commit that a fresh install gives
    purge: bool = False
    unfinished: bool = False  # for want of an answer that a later run may get
    notes: tuple[str, ...] = ()  # what else the user should know

    def with_note(self, note: str | None) -> "Verdict":
        return self._replace(notes=(*self.notes, note)) if note else self


class Outcome(NamedTuple):
    action: Action
    note: str = ""
    installed: str | None = None  # the version or commit that was put in place

    @classmethod
    def of_failure(cls, error: RelhygError | OSError, site: Site) -> "Outcome":
        if isinstance(error, Refusal):
            return cls(Action.REFUSED, str(error))
        if getattr(error, "winerror", 0) in _FILE_IN_USE:
            return cls(Action.FAILED, f"{describe(error)}; close {site.host.title} first")
        return cls(Action.FAILED, describe(error))


class Subject(NamedTuple):
    """The entry or leftover that one item of a plan is about."""

    site: Site
    key: str
    name: str
    spec: str
    version: str | None

    @property
    def path(self) -> Path:
        return self.site.path(self.key)


class Item(NamedTuple):
    """One line of a plan."""

    subject: Subject
    verdict: Verdict
    expected: Outcome  # kept, planned, or why it cannot be done
    verb: str = "purge"
    size: int | None = None  # in bytes; measured only for pruning
    is_dependency: bool = False  # There can be hundreds, so the text sums them up.
    caveat: str | None = None  # why the change might have no effect

    @property
    def is_planned(self) -> bool:
        return self.expected.action is Action.PLANNED

    @property
    def is_planned_dependency(self) -> bool:
        return self.is_dependency and self.is_planned


Outcomes = Mapping[Path, Outcome]  # by each subject's path
