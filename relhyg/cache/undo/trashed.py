"""The copies in the trash, and which of them a `restore` means."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from relhyg.cache.items import State
from relhyg.cache.safety import trash
from relhyg.cache.safety.journal import Order, Record
from relhyg.errors import UsageError
from relhyg.hosts.layouts.kind import Site
from relhyg.npm import spec, versions


class Trashed(NamedTuple):
    """A copy in the trash, and the site that it came from."""

    site: Site
    slot: trash.Slot

    @property
    def record(self) -> Record:
        return self.slot.record

    @property
    def folder(self) -> Path:
        return self.slot.path / trash.ENTRY

    @property
    def path(self) -> Path:
        """Where it came from."""
        return self.site.path(self.record.key)

    @property
    def is_bare_package(self) -> bool:
        """Whether it came from a shared tree, and so without its dependencies."""
        return self.site.kind.traits.shares_tree

    @property
    def is_dependency(self) -> bool:
        return self.record.is_leftover and self.is_bare_package

    @property
    def entry_key(self) -> str:
        """The key of the entry that it is, or was a part of."""
        if self.record.is_leftover:
            return self.site.kind.owner_of(self.record.key)
        return self.record.key

    @property
    def is_sound(self) -> bool:
        return self.record.defect is None and self.record.state != State.BROKEN

    @property
    def aliases(self) -> set[str]:
        record = self.record
        package = spec.parse(record.spec).package
        return {record.name, record.key, record.spec, package or record.name}

    @property
    def name_and_version(self) -> str:
        name, version = self.record.name, self.record.version
        return f"{name}@{version}" if version else name

    def history(self, now: datetime) -> str:
        record = self.record
        what = "replaced by a restore" if record.was_displaced else "moved to the trash"
        if not record.has_plausible_date(now):
            return f"{what} on an unknown date"
        return f"{what} on {record.purged_at.astimezone():%Y-%m-%d at %H:%M}"

    def is_the_version(self, wanted: str) -> bool:
        """`wanted` may be `NAME@VERSION`."""
        name, version = spec.split(wanted)
        return name in self.aliases and versions.same(self.record.version, version)


def read(sites: Sequence[Site], now: datetime) -> tuple[list[Trashed], list[str]]:
    """Returns the copies, oldest first, and what could not be read."""
    copies = []
    problems = []
    for root in trash.roots_of(sites):
        contents = trash.contents(root, now)
        problems += contents.problems
        by_layout = {site.layout: site for site in sites if site.root.real == root.real}
        for slot in contents.restorable:
            if site := by_layout.get(slot.record.layout):
                copies.append(Trashed(site, slot))
    copies.sort(key=lambda copy: copy.record.order)
    return copies, problems


def of_last_purge(copies: Sequence[Trashed], noted: Sequence[Order]) -> list[Trashed]:
    """`noted` holds the last purge of each root, which may have left no copy."""
    purged = [copy for copy in copies if not copy.record.was_displaced]
    last = max([*noted, *(copy.record.order for copy in purged)], default=None)
    return [copy for copy in purged if copy.record.order == last]


def named(copies: Sequence[Trashed], name: str) -> list[Trashed]:
    """Returns the latest fitting copy of each entry. `copies` must be sorted, oldest first."""
    fitting = [copy for copy in copies if copy.is_the_version(name)]
    has_version = bool(fitting)
    if not has_version:
        fitting = [copy for copy in copies if name in copy.aliases]
    sound = [copy for copy in fitting if copy.is_sound]
    if fitting and not sound and not has_version:
        _insist_on_a_version(name, fitting[-1])
    fitting = sound or fitting
    # What an earlier restore displaced was rejected once, so it is the last resort.
    fitting.sort(key=lambda copy: not copy.record.was_displaced)
    return list({copy.site.path(copy.entry_key): copy for copy in fitting}.values())


def _insist_on_a_version(name: str, latest: Trashed) -> None:
    """A copy whose version is unknown can be named in no other way, and so is let through."""
    if latest.record.version:
        advice = f"to have one even so, run `relhyg restore {latest.name_and_version}`"
        raise UsageError(f"the trash has only broken copies of {name}", advice)
