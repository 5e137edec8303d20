"""What `doctor` is asked, what it observes about a plugin, and what it concludes."""

from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

from relhyg.cache.entry import Entry
from relhyg.hosts.config import Request
from relhyg.hosts.host import Host
from relhyg.hosts.installed import HostFlags, InstalledHost
from relhyg.hosts.trial import Load, TrialResult

DEFAULT_TIMEOUT = 30


class DoctorOptions(NamedTuple):
    names: Sequence[str] = ()
    host: HostFlags = HostFlags()
    registry: str | None = None
    timeout: float = DEFAULT_TIMEOUT


class Role(Enum):
    """What the host does with a line of a config."""

    SERVER = auto()  # It loads the plugin as its server starts, which a trial can watch.
    TERMINAL = auto()  # Only its terminal interface loads it.
    LOCAL = auto()  # It loads the user's own files.
    UNCACHED = auto()  # It has the plugin built in, or keeps it outside the cache.
    IGNORED = auto()


class Listing(NamedTuple):
    """A plugin in a config, as one version of a host takes it."""

    request: Request
    role: Role = Role.SERVER
    note: str | None = None  # why it is ignored, or which other line it overrides
    move_to: str | None = None  # where an ignored line would be read


class CleanOffer(NamedTuple):
    """What `clean-cache NAME` would do about a copy."""

    acts: bool = False
    target: str | None = None  # the release that it would try
    obstacle: str | None = None  # why running it would not help
    beyond_spec: str | None = None  # a newer release, which the config's pin or range excludes


class Absent(NamedTuple):
    """What is known about a plugin that has no copy."""

    has_begun: bool = False  # An install left its folder behind.
    is_unknown_name: bool = False
    obstacle: str | None = None  # what would make an install fail
    unanswered: str | None = None  # why the registry could not tell
    near_names: tuple[str, ...] = ()


class Case(NamedTuple):
    """All that was observed about one plugin of one host."""

    host: Host
    installed: InstalledHost
    listing: Listing
    entry: Entry | None = None  # the copy that the host loads
    tried: TrialResult | None = None
    is_for_terminal_only: bool = False  # by its package.json
    # The rest is found out only for a plugin that is in trouble.
    fresh: TrialResult | None = None  # a new install of the same release
    no_fresh: str | None = None  # why there was none
    offer: CleanOffer = CleanOffer()
    earlier: str | None = None  # the version of a copy in the trash that is fit to restore
    absent: Absent = Absent()
    supplied_above: str | None = None  # a package that only the trial lacked
    has_namesakes: bool = False  # The cache has other entries of the same name.

    @property
    def request(self) -> Request:
        return self.listing.request

    @property
    def name(self) -> str:
        if self.entry:
            return self.entry.copy.name
        return self.request.spec.name or self.request.spec.raw

    @property
    def is_missing(self) -> bool:
        is_cached_by_host = self.listing.role in (Role.SERVER, Role.TERMINAL)
        return is_cached_by_host and (self.entry is None or self.entry.lacks_folder)

    @property
    def has_failed(self) -> bool:
        return self.tried is not None and self.tried.load is not Load.LOADED

    @property
    def updates_by_itself(self) -> bool:
        """Whether the host looks for a newer release of this plugin at each start."""
        own, wanted = self.installed.site, self.request.spec
        wants_latest = wanted.is_bare or wanted.selector == "latest"
        return own is not None and own.kind.traits.updates_latest and wants_latest

    @property
    def is_in_trouble(self) -> bool:
        is_incomplete = self.entry is not None and self.entry.defect is not None
        return self.is_missing or self.has_failed or is_incomplete


class Remedy(NamedTuple):
    text: str
    command: tuple[str, ...] = ()  # what follows `relhyg`, without the user's flags


class Diagnosis(NamedTuple):
    case: Case
    load: Load
    error: str | None = None  # the host's own, or else why there is no word from it
    cause: str | None = None
    remedy: Remedy | None = None

    @property
    def does_not_load(self) -> bool:
        return self.load not in (Load.LOADED, Load.UNKNOWN)
