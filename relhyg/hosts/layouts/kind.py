"""What each kind of layout must be able to do, and the values that it deals in.

An entry is the folder of one cached install. Its key is its path below the layout's folder.
"""

import functools
import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import NamedTuple, Protocol

from relhyg.hosts.config import Request
from relhyg.hosts.host import Host
from relhyg.npm.entry_files import Loader
from relhyg.npm.packument import Rules
from relhyg.npm.spec import Spec
from relhyg.npm.tree import Tree, place_of
from relhyg.system.machine import Machine
from relhyg.system.root import Root


@functools.cache
def _joined(folder: Path, *names: str) -> Path:
    """pathlib is slow to join and to hash, and a run asks for the same few paths many times."""
    return folder.joinpath(*names)


class Site(NamedTuple):
    """One layout of one host on this machine."""

    host: Host
    layout: str
    kind: "LayoutKind"
    root: Root

    @property
    def folder(self) -> Path:
        """The folder that holds the entries, with links above it resolved."""
        return _joined(self.root.real, self.kind.parent)

    def path(self, key: str = "") -> Path:
        """Returns an entry's path as the host spells it, with no link resolved."""
        return _joined(self.root.given, self.kind.parent, key)


class Copy(NamedTuple):
    """An entry as the layout found it, before anyone has looked inside."""

    site: Site
    key: str
    name: str  # its package's folder in node_modules
    spec: Spec
    install_root: Path  # the folder that holds that node_modules
    requests: tuple[Request, ...] = ()  # the config lines that lead to this very entry
    spec_is_guessed: bool = False  # if neither its key nor a config gives the spec

    @property
    def path(self) -> Path:
        return _joined(self.site.folder, self.key)

    @property
    def package_folder(self) -> Path:
        return _joined(self.install_root, place_of(self.name))

    @property
    def is_linked_site(self) -> bool:
        """A site whose folder is a link is not entered, and one copy with no key stands for it."""
        return not self.key

    @property
    def request(self) -> Request:
        """The config line that its spec comes from. A flat copy may serve several specs."""
        for request in reversed(self.requests):
            selector = "latest" if request.spec.is_bare else request.spec.selector
            if selector == self.spec.selector:
                return request
        return self.requests[-1]

    @property
    def has_own_tree(self) -> bool:
        """Whether its dependencies lie inside it, so that a new install can take its place."""
        return not self.site.kind.traits.shares_tree

    @property
    def aliases(self) -> set[str]:
        """What a user may call it on the command line."""
        return {self.name, self.key, self.spec.raw, self.spec.package or self.name}


class Dependents(NamedTuple):
    """Who else relies on a copy."""

    reason: str  # why it must stay
    plugins: tuple[str, ...] = ()  # if these go too, nothing needs it


class Leftover(NamedTuple):
    """Something beside the entries that serves nobody."""

    site: Site
    key: str
    name: str
    version: str | None
    reason: str
    is_dependency: bool = False  # so it may go only once the entries that need it have gone


class Pruning(NamedTuple):
    """What a run is about to do in the root that a site belongs to."""

    going: Sequence[Copy]
    staying: Sequence[Copy]
    now: datetime
    is_abandoned: bool  # The user's host no longer installs anything in this site.
    is_limited: bool  # to the plugins that the user named


class Traits(NamedTuple):
    """The plain facts in which the hosts that write each kind of layout differ."""

    loader: Loader
    shares_tree: bool = False  # An entry is a bare package, in one node_modules for all.
    installs_with_npm: bool = True  # so npm's cache and its `offline` setting apply
    has_install_lock: bool = True
    takes_options: bool = True  # A config can give a plugin options.
    checks_engines: bool = False  # It skips a plugin whose `engines.opencode` excludes it.
    has_service: bool = False  # It has OpenCode 2's background service, API and plugin shape.
    subscribes_late: bool = False  # On a busy machine, a new listener misses the first events.
    updates_latest: bool = False  # It installs a newer `latest` by itself, at each start.
    looks_above: bool = False  # With no entry, it loads a copy from any node_modules above.
    manifest_shows_plugins: bool = True  # Otherwise only pruning goes by the manifest.
    root_is_the_users: bool = False  # so it may well be a git checkout
    # The files that would pin a purged entry, each with the tables that have a line for it.
    pin_files: Mapping[str, tuple[tuple[str, ...], ...]] = {}


class LayoutKind(Protocol):
    """Each `why_not_` method returns the reason, or None if there is none."""

    parent: str  # the folder, below the root, that holds the entries
    entry_keys: re.Pattern[str]
    leftover_keys: re.Pattern[str]
    traits: Traits

    def find(
        self, site: Site, requests: Sequence[Request], names: Sequence[str], machine: Machine
    ) -> Iterator[Copy]:
        """Yields the site's entries. `names` are those that the user asked for."""

    def keys_for(self, spec: Spec, machine: Machine) -> list[str]:
        """Returns the keys under which a host may install a spec, the usual one first."""

    def install_root(self, root: Path, entry: Path) -> Path:
        """Returns the folder from whose node_modules the host loads an entry."""

    def new_install_root(self, entry: Path, now: datetime) -> Path:
        """Returns where to install, for `entry` to become a new entry."""

    def fresh_installs(
        self, copy: Copy, rules: Rules, host_version: str | None
    ) -> list[tuple[Spec, Rules]]:
        """Returns what the host may ask its installer for, and by what rules, likeliest first."""

    def dependents(self, copy: Copy, tree: Tree, is_broken: bool) -> Dependents | None: ...

    def leftovers(self, site: Site, pruning: Pruning) -> Iterator[Leftover]:
        """Yields what belongs to no entry, and what none of the staying entries relies on."""

    def superseded(self, copy: Copy) -> Iterator[Leftover]:
        """Yields the parts of a healthy entry that the host no longer loads."""

    def owner_of(self, leftover_key: str) -> str:
        """Returns the key of the entry that a leftover is a part of, or else its own."""

    def why_not_an_entry(self, root: Path, path: Path) -> str | None: ...

    def why_not_replaceable(self, root: Path, path: Path, name: str) -> str | None: ...

    def why_not_a_leftover(self, root: Path, path: Path) -> str | None: ...
