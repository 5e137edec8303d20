"""The releases that `clean-cache` passes over: one failed its trial, or the user rolled it back.

They are stored in the trash's folder, and stay when the trash is emptied.
"""

from enum import StrEnum
from pathlib import Path

import msgspec

from relhyg.cache.safety import journal, trash
from relhyg.errors import FileError
from relhyg.hosts.layouts.kind import Site
from relhyg.npm import versions
from relhyg.system.root import Root

FORMAT = 1


class HoldCause(StrEnum):
    FAILED = "failed"
    ROLLED_BACK = "rolled-back"


class Hold(msgspec.Struct, frozen=True, kw_only=True):
    layout: str
    key: str
    release: str  # a version, or the start of a commit
    cause: HoldCause
    name: str = ""  # the plugin, if it failed
    error: str = ""
    host_version: str | None = None  # in which it failed

    def is_about(self, layout: str, key: str, release: str | None) -> bool:
        return (self.layout, self.key) == (layout, key) and versions.same(self.release, release)


class _Holds(msgspec.Struct, kw_only=True):
    format: int = FORMAT
    holds: list[Hold] = []


def read(root: Root) -> list[Hold]:
    try:
        stored = journal.read(_path(root), _Holds, formats=(FORMAT,))
    except FileError as error:
        error.hint = "delete it to forget which releases are held"
        raise
    return stored.holds if stored else []


def add(site: Site, hold: Hold) -> None:
    """The caller must have the trash open."""
    others = [
        each for each in read(site.root) if not each.is_about(hold.layout, hold.key, hold.release)
    ]
    journal.write(_path(site.root), _Holds(holds=[*others, hold]))


def lift(site: Site, key: str, release: str | None) -> None:
    """The caller must have the trash open."""
    present = read(site.root)
    others = [each for each in present if not each.is_about(site.layout, key, release)]
    if others != present:
        journal.write(_path(site.root), _Holds(holds=others))


def _path(root: Root) -> Path:
    return root.real / trash.FOLDER / "holds.json"
