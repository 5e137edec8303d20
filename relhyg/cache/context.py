"""What bears on the decisions about all entries of one host."""

from typing import NamedTuple

from relhyg.cache.safety.holds import Hold
from relhyg.hosts.installed import InstalledHost
from relhyg.hosts.layouts.kind import Site
from relhyg.npm.settings import AgeGate


class Context(NamedTuple):
    installed: InstalledHost = InstalledHost()
    age_gate: AgeGate | None = None
    default_tag: str = "latest"
    npm_obstacle: str | None = None
    config_is_complete: bool = True
    has_npm: bool = False
    insists_on_npm: bool = False  # The user has npm, and passed --reinstall.
    holds: tuple[Hold, ...] = ()

    def version_for(self, site: Site) -> str | None:
        """Returns the host's version, unless another version must have filled this site."""
        return self.installed.version if self.installed.site in (None, site) else None
