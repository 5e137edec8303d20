"""What was observed about one cache entry."""

from pathlib import Path
from typing import NamedTuple

from relhyg.hosts.layouts.kind import Copy, Dependents, Site
from relhyg.npm.integrity import Defect


class Covered(NamedTuple):
    """A copy that the host would load in an entry's place, if the entry were gone."""

    path: Path
    version: str | None


class Entry(NamedTuple):
    copy: Copy
    is_plugin: bool = False
    link: str | None = None  # how it leads to someone's source
    unreadable: str | None = None  # why it could not be inspected
    version: str | None = None
    commit: str | None = None  # for a plugin from git
    host_range: str | None = None  # its engines.opencode
    defect: Defect | None = None
    came_with_defect: bool = False  # An earlier copy was purged for the very same one.
    dependents: Dependents | None = None
    freed_by: tuple[str, ...] = ()  # the plugins that need it, if all of them are to go
    has_npmrc: bool = False
    lacks_folder: bool = False  # Only its lines in the flat layout's package.json are left.
    covers: Covered | None = None

    @property
    def site(self) -> Site:
        return self.copy.site

    @property
    def path(self) -> Path:
        return self.copy.path

    @property
    def release(self) -> str | None:
        """Its version, or for a plugin from git the start of its commit."""
        return self.commit[:7] if self.commit else self.version
