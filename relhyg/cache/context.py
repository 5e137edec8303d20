"""What bears on the decisions about all entries of one host."""

from typing import NamedTuple

from relhyg.cache.safety.holds import Hold, HoldCause
from relhyg.hosts.installed import InstalledHost
from relhyg.hosts.layouts.kind import Site
from relhyg.npm import versions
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

    def failure_of(self, name: str, release: str | None) -> Hold | None:
        """Returns the hold on a release that failed, whichever of the plugin's entries it was for.

        Only a host that is known to be another version ends it: under cron none may be found.
        """
        for hold in self.holds:
            is_this_release = hold.name == name and versions.same(hold.release, release)
            is_this_host = self.installed.version in (None, hold.host_version)
            if hold.cause is HoldCause.FAILED and is_this_release and is_this_host:
                return hold
        return None

    def version_for(self, site: Site) -> str | None:
        """Returns the host's version, unless another version must have filled this site."""
        return self.installed.version if self.installed.site in (None, site) else None
