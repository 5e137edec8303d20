"""Asks, for all plugins at once, the registry that OpenCode would ask. Nothing is remembered."""

import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from relhyg import jsonc, parallel
from relhyg.cache import config
from relhyg.cache.entry import Entry
from relhyg.cache.tree import Tree
from relhyg.errors import RelhygError
from relhyg.machine import Machine
from relhyg.npm import default_registry
from relhyg.npm.packument import Packument
from relhyg.npm.settings import Address, Settings

DEADLINE_SECONDS = 11


class Question(NamedTuple):
    address: Address
    package: str


def questions(
    entries: Sequence[Entry], settings: Settings, machine: Machine
) -> list[Question | None]:
    """For each entry what to ask, and whom; None if no registry is known for it."""
    packages = [entry.spec.package or entry.name for entry in entries]
    addresses = [settings.registry_for(package) for package in packages]
    if None in addresses:
        default = default_registry.ask_npm(machine)
        for index, entry in enumerate(entries):
            url = None if addresses[index] else default or _recorded(entry, machine)
            if url:
                addresses[index] = settings.address(url, "npm")
    pairs = zip(addresses, packages, strict=True)
    return [address and Question(address, package) for address, package in pairs]


def ask(
    asked: Sequence[Question | None], settings: Settings, started: float
) -> list[Packument | RelhygError]:
    due = [question for question in asked if question]
    answers = _fetch(due, settings, started) if due else {}
    return [answers[each] if each else RelhygError(*default_registry.NOT_KNOWN) for each in asked]


def _fetch(
    due: Sequence[Question], settings: Settings, started: float
) -> dict[Question, Packument | RelhygError]:
    from relhyg.http.client import Client
    from relhyg.npm.registry import fetch_packument

    deadline = max(started + DEADLINE_SECONDS, time.monotonic() + DEADLINE_SECONDS / 2)
    client = Client(settings.network(), deadline, DEADLINE_SECONDS)
    dates = settings.age_gate() is not None

    def fetch(question: Question) -> Packument:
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
            yield str(record[1] if from_bun else jsonc.text_at(record, "resolved"))
