"""Asks the registries and git remotes that the host would ask. Nothing is kept between runs."""

import re
import time
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from relhyg.cache import remote
from relhyg.cache.entry import Entry
from relhyg.cache.remote import Head, Remote
from relhyg.errors import RelhygError
from relhyg.hosts.recognise import SDK_PACKAGES
from relhyg.npm import default_registry, spec
from relhyg.npm.packument import Packument
from relhyg.npm.settings import Address, NpmSettings
from relhyg.npm.tree import Manifest, Tree
from relhyg.system import http, parallel
from relhyg.system.machine import Machine

if TYPE_CHECKING:
    from relhyg.npm.published import Published
    from relhyg.system.http.client import Client

DEADLINE_SECONDS = 11
_DOWNLOAD_ADDRESS = re.compile(r"(https?://.+?)/((?:@[^/]+/)?[^/]+)/-/")

Answer = Packument | Head | RelhygError


class Lookup:
    """It loads the HTTP client, which is slow, only when a request is due."""

    def __init__(self, settings: NpmSettings, machine: Machine, trees: Sequence[Path]) -> None:
        """`trees` are the folders in which hosts have written lockfiles."""
        self.settings = settings
        self._machine = machine
        self._trees = trees
        self._published: dict[str, Published] = {}

    def address_of(self, package: str) -> Address | None:
        if address := self.settings.registry_for(package):
            return address
        url = self._npms_default or self._recorded.get(package) or self._usual_recorded()
        return self.settings.address(url, "npm") if url else None

    def ask(
        self, entries: Sequence[Entry], packages: Iterable[str], started: float
    ) -> dict[str | Remote, Answer]:
        """Asks about all entries, and about further packages, at once."""
        questions = [*map(question_about, entries), *packages]
        if not questions:
            return {}
        for question in questions:
            if isinstance(question, str):
                self.address_of(question)  # A bad setting ends the run here, not in a thread.
        # The time counts from the start of the run, but a slow disk may not use it all up.
        deadline = max(started + DEADLINE_SECONDS, time.monotonic() + DEADLINE_SECONDS / 2)
        client = self._client(deadline)

        def answer(question: str | Remote) -> Packument | Head:
            if isinstance(question, Remote):
                return remote.ask(question, self._machine, deadline)
            return self._fetch(client, question).packument

        return dict(parallel.gather(answer, questions, deadline))

    def manifest(self, package: str | None, version: str | None) -> Manifest:
        """Returns a version's manifest from the answers so far, or an empty one."""
        known = self._published.get(package or "")
        return known.manifest(version) if known else {}

    def fetcher(
        self, seconds: float, *, full: bool = False
    ) -> Callable[[Iterable[str]], dict[str, "Published | RelhygError"]]:
        """Returns a function that fetches several packages at once, until the time is up."""
        deadline = time.monotonic() + seconds
        client = self._client(deadline)

        def fetch_all(packages: Iterable[str]) -> dict[str, "Published | RelhygError"]:
            return dict(parallel.gather(lambda p: self._fetch(client, p, full), packages, deadline))

        return fetch_all

    def download(self, package: str, url: str) -> bytes:
        """The registry's credential is sent only if the file is on the registry's own server."""
        address = self.address_of(package)
        credential = http.Credential()
        if address and url.split("/")[:3] == address.url.split("/")[:3]:
            credential = address.credential
        client = self._client(time.monotonic() + DEADLINE_SECONDS)
        return client.request(url, {}, credential).body

    def _client(self, deadline: float) -> "Client":
        from relhyg.system.http.client import Client

        return Client(self.settings.network(), deadline, DEADLINE_SECONDS)

    def _fetch(self, client: "Client", package: str, full: bool = False) -> "Published":
        from relhyg.npm import published

        known = self._published.get(package)
        if known and (known.packument.time or not full):
            return known
        address = self.address_of(package)
        if address is None:
            raise RelhygError(*default_registry.NOT_KNOWN)
        needs_dates = full or self.settings.age_gate() is not None
        fetched = published.fetch(client, address, package, full=needs_dates)
        self._published[package] = fetched
        return fetched

    @cached_property
    def _npms_default(self) -> str | None:
        return default_registry.ask_npm(self._machine)

    @cached_property
    def _recorded(self) -> dict[str, str]:
        """The registry from which each package in the hosts' lockfiles was downloaded."""
        registries = {}
        for folder in self._trees:
            for url in Tree(folder).download_addresses():
                if match := _DOWNLOAD_ADDRESS.match(url):
                    registries[match[2]] = match[1]
        return registries

    def _usual_recorded(self) -> str | None:
        """A scope may have had a private registry, which must not hear of other packages."""
        votes: Counter[str] = Counter()
        for package, registry in self._recorded.items():
            if not spec.scope_of(package) or package in SDK_PACKAGES:
                votes[registry] += 1
        return max(votes, key=votes.__getitem__, default=None)


def question_about(entry: Entry) -> str | Remote:
    """Returns the package to ask a registry about, or else the git repository to ask."""
    wanted = entry.copy.spec
    if wanted.package:
        return wanted.package
    return remote.of(wanted.selector, entry.commit, is_broken=entry.defect is not None)
