"""Asks, for all plugins at once, whom the host would ask. Nothing is remembered."""

import functools
import time
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from relhyg.cache import remote
from relhyg.cache.entry import Entry
from relhyg.cache.remote import Head, Remote
from relhyg.errors import RelhygError
from relhyg.npm import default_registry
from relhyg.npm.packument import Packument
from relhyg.npm.settings import Address, NpmSettings
from relhyg.npm.tree import Tree
from relhyg.system import parallel
from relhyg.system.machine import Machine

DEADLINE_SECONDS = 11


class RegistryQuestion(NamedTuple):
    address: Address
    package: str


Question = RegistryQuestion | Remote | None  # None if no registry is known
Answer = Packument | Head | RelhygError


def questions(
    entries: Iterable[Entry], settings: NpmSettings, machine: Machine
) -> dict[Path, Question]:
    """Returns what to ask about each entry, by its path."""
    npms_default = functools.cache(lambda: default_registry.ask_npm(machine))

    def question(entry: Entry) -> Question:
        spec = entry.copy.spec
        if spec.package is None:
            return remote.of(spec.selector, entry.commit, is_broken=entry.defect is not None)
        if address := settings.registry_for(spec.package):
            return RegistryQuestion(address, spec.package)
        if url := npms_default() or _recorded_registry(entry, machine):
            return RegistryQuestion(settings.address(url, "npm"), spec.package)
        return None

    return {entry.path: question(entry) for entry in entries}


def ask(
    asked: Mapping[Path, Question], settings: NpmSettings, machine: Machine, started: float
) -> dict[Path, Answer]:
    due = [question for question in asked.values() if question]
    received = _fetch(due, settings, machine, started) if due else {}
    answers: dict[Path, Answer] = {}
    for path, question in asked.items():
        if question:
            answers[path] = received[question]
        else:
            answers[path] = RelhygError(*default_registry.NOT_KNOWN)
    return answers


def _fetch(
    due: list[RegistryQuestion | Remote], settings: NpmSettings, machine: Machine, started: float
) -> dict[RegistryQuestion | Remote, Answer]:
    from relhyg.npm.registry import fetch_packument
    from relhyg.system.http.client import Client

    # The time counts from the start of the run, but a slow disk may not use it all up.
    deadline = max(started + DEADLINE_SECONDS, time.monotonic() + DEADLINE_SECONDS / 2)
    client = Client(settings.network(), deadline, DEADLINE_SECONDS)
    needs_dates = settings.age_gate() is not None

    def fetch(question: RegistryQuestion | Remote) -> Packument | Head:
        if isinstance(question, Remote):
            return remote.ask(question, machine, deadline)
        return fetch_packument(client, question.address, question.package, dates=needs_dates)

    return dict(parallel.gather(fetch, due, deadline))


def _recorded_registry(entry: Entry, machine: Machine) -> str | None:
    """Finds the registry in a download address that the host noted for the package or its SDK."""
    places = (
        (entry.copy.spec.package, entry.copy.install_root),
        ("@opencode-ai/plugin", entry.site.host.config_folder(machine)),
    )
    for package, folder in places:
        for url in Tree(folder).download_addresses():
            registry, found, _ = url.partition(f"/{package}/-/")
            if found and url.startswith(("https://", "http://")):
                return registry
    return None
