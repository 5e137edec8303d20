"""What was observed about a cache entry, and what is reported about it."""

from enum import StrEnum
from pathlib import Path

import msgspec

from relhyg.hosts.config import Request
from relhyg.hosts.layouts import HOST, Site
from relhyg.npm.integrity import Defect
from relhyg.npm.spec import Spec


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


class Action(StrEnum):
    KEPT = "kept"
    PLANNED = "planned"
    PURGED = "purged"
    REINSTALLED = "reinstalled"
    RESTORED = "restored"
    REFUSED = "refused"
    FAILED = "failed"


class Entry(msgspec.Struct, kw_only=True):
    site: Site
    key: str  # the path below the layout's parent folder
    name: str
    spec: Spec
    install_root: Path  # the folder that holds its node_modules
    requests: tuple[Request, ...] = ()  # the config lines that lead to this very entry
    link: str | None = None  # how it leads to someone's source
    is_plugin: bool = False
    version: str | None = None
    commit: str | None = None  # for a plugin from git
    host_range: str | None = None  # its engines.opencode
    defect: Defect | None = None
    unreadable: str | None = None
    needed_by: str | None = None
    users: tuple[str, ...] = ()  # the other plugins of a flat tree that need this copy
    has_npmrc: bool = False

    @property
    def path(self) -> Path:
        return self.site.zone.folder / self.key

    @property
    def aliases(self) -> set[str]:
        """What a user may call it on the command line."""
        return {self.name, self.key, self.spec.raw, self.spec.package or self.name}


class Row(msgspec.Struct, kw_only=True):
    """One line of a report; its fields are the JSON's keys."""

    name: str
    spec: str
    host: str = HOST
    layout: str
    path: str
    version: str | None
    target: str | None
    state: State
    action: Action
    reason: str
    size: int | None = None  # bytes; measured only for pruning

    def settle(self, action: Action, note: str = "") -> None:
        self.action = action
        self.reason = "; ".join(filter(None, (self.reason, note)))
