"""The layout of OpenCode 2: `npm/<spec>/<generation>/node_modules/<name>`.

A generation is one install, named by its time in milliseconds. The host loads the highest.
"""

import hashlib
import os
import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path
from urllib.parse import unquote

from relhyg.formats import parsed
from relhyg.hosts.config import Request
from relhyg.hosts.layouts import shapes, spec_folders
from relhyg.hosts.layouts.kind import Copy, Dependents, Leftover, Pruning, Site, Traits
from relhyg.npm.entry_files import Loader
from relhyg.npm.packument import Rules
from relhyg.npm.spec import Kind, Spec
from relhyg.npm.tree import Tree, place_of, read_manifest
from relhyg.system import disk
from relhyg.system.machine import Machine

STAGING_SECONDS = 3600  # as in the host's own clean-up
_STAGING = re.compile(r"\.staging-(\d{1,16})-[\w-]+", re.ASCII)


class Generations:
    parent = "npm"
    entry_keys = spec_folders.KEYS
    leftover_keys = re.compile(rf"(?:{entry_keys.pattern})/(?:\d+|{_STAGING.pattern})", re.ASCII)
    traits = Traits(
        Loader(spec_folders.SUBPATHS, falls_back_to_index=True), has_service=True, looks_above=True
    )

    def find(
        self, site: Site, requests: Sequence[Request], names: Sequence[str], machine: Machine
    ) -> Iterator[Copy]:
        for found in spec_folders.walk(site, requests, machine, _is_install):
            # This host adds `@latest` to a bare name, so a key that looks bare is a git key.
            if copy := spec_folders.identified(found, key_is_a_hash=found.spec.is_bare):
                yield copy

    def keys_for(self, spec: Spec, machine: Machine) -> list[str]:
        if spec.kind is Kind.GIT:
            return [_git_key(spec.raw)]
        raw = spec.raw
        if spec.is_bare:
            raw += "@latest"
        elif raw == f"{spec.name}@":
            raw += "*"
        return [spec_folders.as_key(raw, machine)]

    def install_root(self, root: Path, entry: Path) -> Path:
        found = _generations(entry)
        return found[-1] if found else entry

    def new_install_root(self, entry: Path, now: datetime) -> Path:
        return entry / str(int(now.timestamp() * 1000))

    def fresh_installs(
        self, copy: Copy, rules: Rules, host_version: str | None
    ) -> list[tuple[Spec, Rules]]:
        rules = spec_folders.on_node(rules, spec_folders.NEW_NODE)
        if copy.spec.raw != f"{copy.name}@latest":
            return [(copy.spec, rules)]
        # `name` and `name@latest` share a folder, but this host installs the first as `name@*`.
        any_version = copy.spec._replace(kind=Kind.RANGE, selector="*")
        if not copy.requests:
            return [(any_version, rules), (copy.spec, rules)]
        return [(any_version if each.spec.is_bare else copy.spec, rules) for each in copy.requests]

    def dependents(self, copy: Copy, tree: Tree, is_broken: bool) -> Dependents | None:
        return None

    def leftovers(self, site: Site, pruning: Pruning) -> Iterator[Leftover]:
        if pruning.is_limited:
            return
        for key in _staging_keys(site):
            if _age_in_seconds(site.folder / key, pruning.now) > STAGING_SECONDS:
                reason = "an install that was cut short left it"
                yield Leftover(site, key, self.owner_of(key), None, reason)

    def superseded(self, copy: Copy) -> Iterator[Leftover]:
        for generation in _generations(copy.path)[:-1]:
            package = generation / place_of(copy.name)
            if any(map(disk.is_link, disk.steps(copy.path, package))):
                continue
            version = parsed.text_at(read_manifest(package), "version")
            key = f"{copy.key}/{generation.name}"
            yield Leftover(copy.site, key, copy.name, version, "a newer generation replaced it")

    def owner_of(self, leftover_key: str) -> str:
        entry_key, _, _ = leftover_key.rpartition("/")
        return entry_key

    def why_not_an_entry(self, root: Path, path: Path) -> str | None:
        found = _generations(path)
        if not found:
            return f"{path} holds no generation folder"
        return shapes.why_not_a_folder(found[-1]) or shapes.why_not_an_install(root, found[-1])

    def why_not_replaceable(self, root: Path, path: Path, name: str) -> str | None:
        flaw = self.why_not_an_entry(root, path)
        return spec_folders.why_not_replaceable(path, [path, *_generations(path)], name, flaw)

    def why_not_a_leftover(self, root: Path, path: Path) -> str | None:
        if path == self.install_root(root, path.parent):
            return f"{path} is the generation that OpenCode loads"
        return shapes.why_not_a_cached_folder(root, path)


def _generations(entry: Path) -> list[Path]:
    """Returns an entry's generations, oldest first."""
    numbers = [name for name in disk.names(entry) if name.isascii() and name.isdigit()]
    return [entry / number for number in sorted(numbers, key=int)]


def _is_install(path: Path) -> bool:
    for generation in _generations(path):
        if disk.is_link(generation) or os.path.lexists(generation / "node_modules"):
            return True
    return False


def _git_key(raw: str) -> str:
    """Returns `git-`, the repository's name, and the start of the spec's hash."""
    address, _, _ = raw.partition("#")
    address = re.sub(r"(?i)\.git$", "", unquote(address))
    repository = re.split(r"[/:\\]", address)[-1]
    slug = re.sub(r"[^a-zA-Z0-9._-]+", "-", repository).strip("-")
    digest = hashlib.sha256(raw.encode(errors="replace")).hexdigest()
    return f"git-{slug or 'repository'}-{digest[:12]}"


def _staging_keys(site: Site) -> Iterator[str]:
    """Yields the folders in which the host has begun an install."""
    pending = disk.names(site.folder)
    while pending:
        key = pending.pop()
        path = site.folder / key
        if not disk.is_folder(path) or disk.is_checkout(path):
            continue
        if _STAGING.fullmatch(path.name):
            if path.parent != site.folder:
                yield key
            continue
        inside = disk.names(path)
        if "node_modules" not in inside and key.count("/") < spec_folders.MAX_NESTING:
            pending += [f"{key}/{name}" for name in inside]


def _age_in_seconds(staging: Path, now: datetime) -> float:
    milliseconds = staging.name.split("-")[1]
    begun = min(int(milliseconds) / 1000, staging.lstat().st_mtime)
    return now.timestamp() - begun
