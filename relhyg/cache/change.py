"""What every change to an entry shares: the locks, and a failure that stops no other entry."""

import contextlib
from collections.abc import Iterator, Sequence
from datetime import datetime

from relhyg.cache.entry import Action, Row
from relhyg.cache.safety import guard, trash
from relhyg.errors import RelhygError, describe
from relhyg.hosts.layouts import Site
from relhyg.hosts.lock import HostLocks


@contextlib.contextmanager
def recording_failure(row: Row) -> Iterator[None]:
    try:
        yield
    except guard.Refusal as refusal:
        row.settle(Action.REFUSED, str(refusal))
    except (RelhygError, OSError) as error:
        in_use = getattr(error, "winerror", 0) in (5, 32)
        row.settle(Action.FAILED, describe(error) + ("; close OpenCode first" if in_use else ""))


@contextlib.contextmanager
def locked(site: Site, key: str, host_locks: HostLocks) -> Iterator[None]:
    # The hosts that write the flat layouts have no lock that another program could take.
    host_lock = (
        contextlib.nullcontext() if site.style.is_flat else host_locks.holding(site.path(key))
    )
    with trash.opened(site.zone.root), host_lock:
        yield


def roots(sites: Sequence[Site]) -> list[guard.Root]:
    found = {site.zone.root.real: site.zone.root for site in sites}
    return [root for root in found.values() if root.given.is_absolute()]


def trash_size(sites: Sequence[Site]) -> int:
    return sum(map(trash.size, roots(sites)))


def tidy(sites: Sequence[Site], now: datetime) -> list[str]:
    return [problem for root in roots(sites) for problem in trash.tidy(root, now)]
