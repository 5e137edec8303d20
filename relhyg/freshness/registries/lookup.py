"""One look-up per package: from the digests on disk, or else from its registry."""

import time
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from relhyg.errors import RelhygError
from relhyg.freshness.registries.routes import Registries, Route
from relhyg.npm.digest import Digest, Store
from relhyg.npm.packument import Packument
from relhyg.system import parallel
from relhyg.system.machine import Machine

THREADS = 48
SILENCE_SECONDS = 10
WillDo = Callable[[Packument], bool] | None  # whether the latest release alone is enough, if ever
Answer = tuple[str, Digest | RelhygError]


class Mode(NamedTuple):
    offline: bool
    refresh: bool
    deadline: int  # seconds


def answers(
    needs: Mapping[str, WillDo], registries: Registries, machine: Machine, mode: Mode
) -> Iterator[Answer]:
    store, now = Store(machine.own_cache()), machine.now.timestamp()
    due: dict[str, tuple[Route, Digest | None]] = {}
    for package, will_do in needs.items():
        route = registries.route(package)
        if isinstance(route, RelhygError):
            yield package, route
            continue
        old = store.read(_key(route, package))
        is_enough = old and (old.is_whole or (will_do and will_do(old.packument)))
        if old and is_enough and (mode.offline or (old.is_fresh(now) and not mode.refresh)):
            yield package, old
        elif mode.offline:
            yield package, RelhygError("not in the cache", "run once without --offline")
        else:
            due[package] = route, old
    if due:
        yield from _fetch(due, needs, store, now, mode.deadline)


def _key(route: Route, package: str) -> str:
    """What came through another proxy, or unverified, must not pass for the registry's word."""
    return f"{route.address.of(package)} {route.network}"


def _fetch(
    due: Mapping[str, tuple[Route, Digest | None]],
    needs: Mapping[str, WillDo],
    store: Store,
    now: float,
    seconds: int,
) -> Iterator[Answer]:
    from relhyg.npm.refresh import Refresher
    from relhyg.system.http.client import Client

    deadline = time.monotonic() + seconds
    networks = {route.network for route, _ in due.values()}
    refreshers = {
        each: Refresher(Client(each, deadline, SILENCE_SECONDS), now) for each in networks
    }

    def fetch(package: str) -> Digest:
        (route, old), will_do = due[package], needs[package]
        if will_do:
            digest = refreshers[route.network].refresh(route.address, package, old, will_do)
        else:
            digest = refreshers[route.network].whole(route.address, package, old)
        store.write(_key(route, package), digest)
        return digest

    return parallel.gather(fetch, due, deadline, THREADS)
