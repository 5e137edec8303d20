"""Keeps the host, and other relhyg runs, away from an entry while it changes."""

import contextlib
from collections.abc import Iterator, Sequence

from relhyg.cache.safety import guard, trash
from relhyg.hosts.layouts.kind import Site
from relhyg.hosts.lock import HostLocks
from relhyg.system.machine import Machine


class EntryLocks:
    def __init__(self, sites: Sequence[Site], machine: Machine) -> None:
        hosts = {site.host for site in sites}
        self._by_host = {host: HostLocks(host, machine) for host in hosts}

    @contextlib.contextmanager
    def holding(self, site: Site, key: str) -> Iterator[None]:
        with contextlib.ExitStack() as held:
            held.enter_context(trash.opened(site.root))
            if site.kind.traits.has_install_lock:
                host_locks = self._by_host[site.host]
                if not host_locks.folder.is_absolute():
                    raise guard.Refusal(guard.GuardLayer.DEPTH, "XDG_STATE_HOME is a relative path")
                held.enter_context(host_locks.holding(site.path(key)))
            yield
