"""Asks each registry, in one request, which security advisories affect the locked versions."""

import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

import msgspec

from relhyg.errors import RelhygError
from relhyg.freshness.registries.lookup import SILENCE_SECONDS, LookupMode, cache_key
from relhyg.npm import digest, spec
from relhyg.npm.digest import AnswerStore
from relhyg.npm.routing.routes import Registries, Route
from relhyg.system import http, parallel
from relhyg.system.machine import Machine

if TYPE_CHECKING:
    from relhyg.system.http.client import Client

BULK_PATH = "-/npm/v1/security/advisories/bulk"
# Offline, an older answer still shows what it found, but no longer vouches for the rest.
TRUSTED_SECONDS = 24 * 3600
_NO_SUCH_ROUTE = (400, 404, 405, 410, 501)
_HEADERS = {
    "Accept": "application/json",
    "Content-Type": "application/json",
    "Content-Encoding": "gzip",
}


class LockedRelease(NamedTuple):
    package: str
    version: str


class ListedAdvisory(msgspec.Struct, frozen=True):
    """An advisory as a registry lists it. Any field may be missing."""

    id: int | str | None = None
    url: str | None = None
    title: str | None = None
    severity: str | None = None
    vulnerable_versions: str | None = None


class AdvisoryAnswer(NamedTuple):
    """What is known of one locked release."""

    listed: Sequence[ListedAdvisory] = ()  # Some may be about other versions of the package.
    checked_at: float | None = None
    failure: str | None = None  # why the list may be incomplete


class _RememberedAnswer(msgspec.Struct, array_like=True):
    listed: list[ListedAdvisory]
    checked_at: float


class _RegistryMemory(msgspec.Struct):
    """An answer holds only for the version that was asked about, so each is kept by itself."""

    answers: dict[str, _RememberedAnswer] = {}  # by `package@version`
    lacks_route_since: float | None = None


AdvisoryAnswers = dict[LockedRelease, AdvisoryAnswer]


def begin(
    releases: Iterable[LockedRelease], registries: Registries, machine: Machine, mode: LookupMode
) -> Callable[[], AdvisoryAnswers]:
    """Starts the requests that are due, and returns a function that waits for every answer."""
    store = AnswerStore(machine.own_cache() / "advisories-1", _RegistryMemory)
    now = machine.now.timestamp()
    answers: AdvisoryAnswers = {}
    by_route: dict[Route, list[LockedRelease]] = {}
    for release in sorted(releases):
        route = registries.route(release.package)
        if isinstance(route, RelhygError):
            answers[release] = AdvisoryAnswer(failure=str(route))
        elif not spec.is_name(release.package):
            answers[release] = AdvisoryAnswer(failure="the lockfile has an invalid name for it")
        else:
            by_route.setdefault(route._replace(withheld=None), []).append(release)

    due = {}
    for route, asked in by_route.items():
        audit = _RegistryAudit(route, asked, store, now)
        remembered = audit.without_asking(mode)
        if remembered is None:
            due[route] = audit
        else:
            answers.update(remembered)
    if not due:
        return lambda: answers

    from relhyg.system.http.client import Client  # It loads requests, which is slow.

    deadline = time.monotonic() + mode.deadline

    def ask(route: Route) -> dict[str, list[ListedAdvisory]]:
        return due[route].ask(Client(route.network, deadline, SILENCE_SECONDS))

    wait = parallel.begin(lambda: list(parallel.gather(ask, due, deadline)))

    def finish() -> AdvisoryAnswers:
        for route, reply in wait():
            answers.update(due[route].take(reply))
        return answers

    return finish


class _RegistryAudit:
    """The question for one registry, and what is remembered of its earlier answers."""

    def __init__(
        self,
        route: Route,
        releases: Sequence[LockedRelease],
        store: AnswerStore[_RegistryMemory],
        now: float,
    ) -> None:
        self._address = route.address
        self._host = http.host_of(route.address.url)
        self._releases = releases
        self._store = store
        self._now = now
        self._key = cache_key(route)

    def without_asking(self, mode: LookupMode) -> AdvisoryAnswers | None:
        """Returns the remembered answers, or None if the registry must be asked."""
        memory = self._memory()
        remembered = self._recall(memory)
        if mode.offline:
            return {release: self._offline(answer) for release, answer in remembered.items()}
        if mode.refresh:
            return None
        if self._is_fresh(memory.lacks_route_since):
            return _failed(remembered, f"{self._host} does not serve advisories")
        if all(self._is_fresh(answer.checked_at) for answer in remembered.values()):
            return remembered
        return None

    def ask(self, client: "Client") -> dict[str, list[ListedAdvisory]]:
        """Sends the request that `npm audit` sends, for the direct dependencies."""
        import gzip

        from relhyg.npm import registry

        question: dict[str, list[str]] = {}
        for package, version in self._releases:
            question.setdefault(package, []).append(version)
        body = gzip.compress(msgspec.json.encode(question))
        url = self._address.url + BULK_PATH
        response = client.request(url, _HEADERS, self._address.credential, "POST", body)
        not_advisories = RelhygError(f"{self._host} did not answer with advisories")
        try:
            reply = registry.decode(response, dict[str, list[ListedAdvisory]], self._address)
        except http.HttpError:
            raise not_advisories from None
        # An error such as `{"errors": [{"message": "..."}]}` has the shape of an answer too.
        for name in reply.keys() - question.keys():
            if not all(each.vulnerable_versions for each in reply[name]):
                raise not_advisories
        return reply

    def take(self, reply: Mapping[str, list[ListedAdvisory]] | RelhygError) -> AdvisoryAnswers:
        """Remembers the reply. After a failure, what was found earlier is still reported."""
        memory = self._memory()
        if isinstance(reply, http.HttpError) and reply.status in _NO_SUCH_ROUTE:
            memory.lacks_route_since = self._now
            self._store.write(self._key, memory)
            return _failed(self._recall(memory), f"{self._host} does not serve advisories")
        if isinstance(reply, RelhygError):
            return _failed(self._recall(memory), str(reply))

        memory.lacks_route_since = None
        for package, version in self._releases:
            answer = _RememberedAnswer(reply.get(package, []), self._now)
            memory.answers[f"{package}@{version}"] = answer
        self._store.write(self._key, memory)
        return self._recall(memory)

    def _memory(self) -> _RegistryMemory:
        return self._store.read(self._key) or _RegistryMemory()

    def _recall(self, memory: _RegistryMemory) -> AdvisoryAnswers:
        answers = {}
        for release in self._releases:
            known = memory.answers.get(f"{release.package}@{release.version}")
            if known is None:
                answers[release] = AdvisoryAnswer()
            else:
                answers[release] = AdvisoryAnswer(known.listed, known.checked_at)
        return answers

    def _is_fresh(self, checked_at: float | None) -> bool:
        return checked_at is not None and digest.is_fresh(checked_at, self._now)

    def _offline(self, answer: AdvisoryAnswer) -> AdvisoryAnswer:
        remedy = "run once without --offline"
        if answer.checked_at is None:
            return answer._replace(failure=f"no answer is in the cache; {remedy}")
        if abs(self._now - answer.checked_at) > TRUSTED_SECONDS:
            return answer._replace(failure=f"the cached answer is over a day old; {remedy}")
        return answer


def _failed(remembered: AdvisoryAnswers, cause: str) -> AdvisoryAnswers:
    return {release: answer._replace(failure=cause) for release, answer in remembered.items()}
