"""Looks each package up once: in the digests on disk, or else in its registry."""

import hashlib
import time
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from typing import NamedTuple

from relhyg.errors import RelhygError
from relhyg.npm.digest import Digest, DigestStore
from relhyg.npm.packument import Packument
from relhyg.npm.routing.routes import Registries, Route
from relhyg.system import parallel
from relhyg.system.http import Network
from relhyg.system.machine import Machine

THREADS = 48
SILENCE_SECONDS = 10

# Says, given a package's latest release, whether the other releases can go unfetched.
LatestIsEnough = Callable[[Packument], bool]
PackageAnswer = tuple[str, Digest | RelhygError]


class LookupMode(NamedTuple):
    offline: bool
    refresh: bool
    deadline: int  # in seconds, for all the requests together


class _DueLookup(NamedTuple):
    route: Route
    cached: Digest | None
    latest_is_enough: LatestIsEnough | None


def answers(
    questions: Mapping[str, LatestIsEnough | None],
    registries: Registries,
    machine: Machine,
    mode: LookupMode,
) -> Iterator[PackageAnswer]:
    """Yields each package with its digest or its error, as soon as that is known.

    `questions` maps a package to None if its whole packument is needed in any case.
    """
    store = DigestStore(machine.own_cache())
    now = machine.now.timestamp()
    due = {}
    for package, latest_is_enough in questions.items():
        route = registries.route(package)
        if isinstance(route, RelhygError):
            yield package, route
            continue
        cached = store.read(cache_key(route, package))
        if cached and _is_recent(cached, mode, now) and _is_enough(cached, latest_is_enough):
            yield package, cached
        elif mode.offline:
            yield package, RelhygError("not in the cache", "run once without --offline")
        else:
            due[package] = _DueLookup(route, cached, latest_is_enough)
    if due:
        yield from _fetch_all(due, store, now, mode.deadline)


def cache_key(route: Route, package: str = "") -> str:
    """An answer that came through another proxy, or unverified, is kept apart from the rest."""
    return f"{route.address.of(package)} {_fingerprint(route.network)}"


@cache
def _fingerprint(network: Network) -> str:
    """The settings can hold a whole bundle of certificates, too much to hash for each package."""
    return hashlib.sha256(repr(network).encode()).hexdigest()


def _is_recent(cached: Digest, mode: LookupMode, now: float) -> bool:
    if mode.offline:
        return True
    return cached.is_fresh(now) and not mode.refresh


def _is_enough(cached: Digest, latest_is_enough: LatestIsEnough | None) -> bool:
    if cached.is_whole:
        return True
    return latest_is_enough is not None and latest_is_enough(cached.packument)


def _fetch_all(
    due: Mapping[str, _DueLookup], store: DigestStore, now: float, seconds: int
) -> Iterator[PackageAnswer]:
    # These load requests, which is slow, and which a run from the cache does not need.
    from relhyg.npm.refresh import Refresher
    from relhyg.system.http.client import Client

    deadline = time.monotonic() + seconds
    refreshers = {}
    for network in {lookup.route.network for lookup in due.values()}:
        refreshers[network] = Refresher(Client(network, deadline, SILENCE_SECONDS), now)

    def fetch(package: str) -> Digest:
        route, cached, latest_is_enough = due[package]
        refresher = refreshers[route.network]
        if latest_is_enough is None:
            digest = refresher.whole(route.address, package, cached)
        else:
            digest = refresher.refresh(route.address, package, cached, latest_is_enough)
        store.write(cache_key(route, package), digest)
        return digest

    return parallel.gather(fetch, due, deadline, THREADS)
