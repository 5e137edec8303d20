"""Asks, for all plugins at once, whom OpenCode would ask. Nothing is remembered."""

import time
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from relhyg.cache import remote
from relhyg.cache.entry import Entry
from relhyg.cache.remote import Head, Remote
from relhyg.errors import RelhygError
from relhyg.formats import parsed
from relhyg.hosts import config
from relhyg.npm import default_registry
from relhyg.npm.packument import Packument
from relhyg.npm.settings import Address, NpmSettings
from relhyg.npm.tree import Tree
from relhyg.system import parallel
from relhyg.system.machine import Machine

DEADLINE_SECONDS = 11


class Question(NamedTuple):
    address: Address
    package: str


Asked = Question | Remote | None  # None: no registry is known
Answer = Packument | Head | RelhygError


def questions(entries: Sequence[Entry], settings: NpmSettings, machine: Machine) -> list[Asked]:
    npms_own = cache(lambda: default_registry.ask_npm(machine))

    def question(entry: Entry) -> Asked:
        package = entry.spec.package
        if package is None:
            return remote.of(entry.spec.selector, entry.commit, entry.defect is not None)
        if address := settings.registry_for(package):
            return Question(address, package)
        url = npms_own() or _recorded(entry, machine)
        return Question(settings.address(url, "npm"), package) if url else None

    return list(map(question, entries))


def ask(
    asked: Sequence[Asked], settings: NpmSettings, machine: Machine, started: float
) -> list[Answer]:
    due = [question for question in asked if question]
    answers = _fetch(due, settings, machine, started) if due else {}
    return [answers[each] if each else RelhygError(*default_registry.NOT_KNOWN) for each in asked]


def _fetch(
    due: Sequence[Question | Remote], settings: NpmSettings, machine: Machine, started: float
) -> dict[Question | Remote, Answer]:
    from relhyg.npm.registry import fetch_packument
    from relhyg.system.http.client import Client

    deadline = max(started + DEADLINE_SECONDS, time.monotonic() + DEADLINE_SECONDS / 2)
    client = Client(settings.network(), deadline, DEADLINE_SECONDS)
    dates = settings.age_gate() is not None

    def fetch(question: Question | Remote) -> Packument | Head:
        if isinstance(question, Remote):
            return remote.ask(question, machine, deadline)
        return fetch_packument(client, question.address, question.package, dates=dates)

    return dict(parallel.gather(fetch, due, deadline))


def _recorded(entry: Entry, machine: Machine) -> str | None:
    """The registry in a download address that OpenCode noted for this package or for its SDK."""
    wanted = (entry.spec.package, "@opencode-ai/plugin")
    for package, folder in zip(
        wanted, (entry.install_root, config.folders(machine)[0]), strict=True
    ):
        for url in _download_addresses(Tree(folder)):
            registry, found, _ = url.partition(f"/{package}/-/")
            if found and url.startswith(("https://", "http://")):
                return registry
    return None


def _download_addresses(tree: Tree) -> Iterator[str]:
    for lockfile in ("package-lock.json", "node_modules/.package-lock.json", "bun.lock"):
        for record in tree.recorded(lockfile).values():
            from_bun = isinstance(record, list) and len(record) > 1
            yield str(record[1] if from_bun else parsed.text_at(record, "resolved"))
