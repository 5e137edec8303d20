"""Finds the entries of a site and inspects them. Reads only, and follows no link."""

import os
import re
from collections.abc import Iterator, Sequence, Set
from pathlib import Path

import msgspec

from relhyg.cache.entry import Entry
from relhyg.errors import FileError, describe
from relhyg.formats import parsed
from relhyg.hosts import layouts, recognise, structure
from relhyg.hosts.config import Config, Request
from relhyg.hosts.layouts import Site, Style
from relhyg.npm import integrity, spec, versions
from relhyg.npm.spec import Spec
from relhyg.npm.tree import Tree
from relhyg.system import disk
from relhyg.system.machine import Machine

MAX_NESTING = 32
CHANGED = "it has changed since it was checked"


def find(site: Site, config: Config, names: Sequence[str], machine: Machine) -> list[Entry]:
    """The site's entries, or those that `names` select. Naming an entry makes it a plugin."""
    if disk.is_link(site.zone.folder):
        return [_linked_folder(site)]
    shared = Tree(site.zone.root.real) if site.style.is_flat else None
    found = _flat(site, config, names) if shared else _per_spec(site, config, machine)
    known = {request.spec.name for request in config.plugins}
    entries = [entry for entry in found if not names or entry.aliases.intersection(names)]
    for entry in entries:
        entry.is_plugin = bool(names or entry.requests) or entry.name in known
        inspect(entry, shared, config.providers)
    return entries


def inspect(
    entry: Entry,
    shared: Tree | None = None,
    providers: Set[str] = frozenset(),
    *,
    thorough: bool = True,
) -> None:
    """Fills in what the disk says about an entry."""
    tree = shared or Tree(entry.install_root)
    entry.link = _link(entry)
    if entry.link:
        return
    flat = entry.site.style.is_flat
    try:
        manifest = tree.manifest(f"node_modules/{entry.name}")
        entry.version = parsed.text_at(manifest, "version")
        entry.host_range = parsed.text_at(manifest, "engines", "opencode")
        if entry.spec.kind is spec.Kind.GIT:
            entry.commit = recorded_commit(tree, entry.name)
        if not flat and not entry.is_plugin:
            entry.is_plugin = recognise.looks_like_plugin(entry.name, manifest, providers)
        if entry.is_plugin and thorough:
            entry.defect = integrity.find_defect(tree, entry.name, entry.site)
            if not disk.is_folder(entry.path):
                entry.defect = integrity.Defect("a file stands in its folder's place", entry.path)
            _find_users(entry, tree)
            settings = {tree.root} if flat else {tree.root, entry.path}
            entry.has_npmrc = any(os.path.lexists(folder / ".npmrc") for folder in settings)
    except (FileError, OSError) as error:
        entry.unreadable = describe(error)


def has_changed(entry: Entry) -> bool:
    """The host may have finished an install, or the user linked a checkout, since the scan."""
    if not os.path.lexists(entry.path):
        return True
    generations = structure.generations(entry.path) if entry.site.style is Style.GENERATIONS else []
    if generations and generations[-1] != entry.install_root:
        return True
    # Only a broken entry needs the slow check of its dependencies again.
    now = msgspec.structs.replace(entry, version=None)
    inspect(now, thorough=entry.defect is not None)
    found = (now.link, now.version, now.commit, now.defect)
    return found != (None, entry.version, entry.commit, entry.defect)


def recorded_commit(tree: Tree, name: str) -> str | None:
    for lockfile in ("node_modules/.package-lock.json", "package-lock.json"):
        address = parsed.text_at(tree.recorded(lockfile), f"node_modules/{name}", "resolved")
        if match := re.search(r"#([0-9a-f]{40,64})\b", address or ""):
            return match[1]
    return None


def _link(entry: Entry) -> str | None:
    root = entry.site.zone.root.real
    if entry.site.style is not Style.USER and disk.is_checkout(root):
        return f"{root} is a git checkout"
    for step in disk.steps(root, entry.install_root / "node_modules" / entry.name):
        if disk.is_link(step):
            return f"a link to {os.path.realpath(step)}"
        if disk.is_checkout(step):
            return f"{step} is a git checkout"
    return None


def _find_users(entry: Entry, tree: Tree) -> None:
    if entry.site.style is Style.USER:
        entry.needed_by = structure.unneeded_package(tree.root, entry.path)
    elif entry.site.style is Style.BUN and not entry.defect:  # A broken copy serves nobody.
        place = f"node_modules/{entry.name}"
        others = [name for name in _top_level(tree) if name != entry.name]
        entry.users = tuple(n for n in others if place in tree.reachable([f"node_modules/{n}"]))
        entry.needed_by = f"{entry.users[0]} needs this copy" if entry.users else None


def _linked_folder(site: Site) -> Entry:
    name = site.zone.parent
    return Entry(
        site=site,
        key="",
        name=name,
        spec=spec.parse(name),
        install_root=site.zone.root.real,
        link=f"the whole folder is a link to {os.path.realpath(site.zone.folder)}",
    )


def _top_level(tree: Tree) -> dict[str, object]:
    try:
        return tree.declared()
    except FileError:
        return {}  # The host rebuilds its own package.json.


def _flat(site: Site, config: Config, names: Sequence[str]) -> Iterator[Entry]:
    """A flat tree has no mark of a plugin, so only what is named or installed on purpose shows."""
    root = site.zone.root.real
    installed = _top_level(Tree(root)) if site.style is Style.BUN else {}
    asked = [spec.parse(name) for name in names]
    wanted = [*(request.spec for request in config.plugins), *asked]
    for name in sorted({*installed, *(each.name for each in wanted if each.name)}):
        if spec.is_name(name) and os.path.lexists(site.zone.folder / name):
            requests = tuple(request for request in config.plugins if request.spec.name == name)
            specs = [r.spec for r in requests] or [each for each in asked if each.name == name]
            chosen = _flat_spec(name, specs, parsed.text_at(installed, name), bool(requests))
            yield Entry(
                site=site, key=name, name=name, spec=chosen, install_root=root, requests=requests
            )


def _flat_spec(name: str, specs: list[Spec], recorded: str | None, configured: bool) -> Spec:
    """package.json records a range or tag as written, but `latest` as the version it gave."""
    for each in specs:
        if each.selector == recorded or versions.same(each.selector, recorded):
            return each
    if recorded and not configured and not (specs and versions.parse(recorded)):
        return spec.resolve(name, recorded)
    chosen = specs[-1] if specs else spec.parse(name)
    return spec.resolve(name, "latest") if chosen.is_bare else chosen


def _per_spec(site: Site, config: Config, machine: Machine) -> Iterator[Entry]:
    def folded(key: str) -> str:
        return key.lower() if machine.platform in ("win32", "darwin") else key

    by_key: dict[str, list[Request]] = {}
    for request in config.plugins:
        for key in layouts.keys_for(request.spec, site.style, windows=machine.is_windows):
            by_key.setdefault(folded(key), []).append(request)
    pending = [name for name in disk.names(site.zone.folder) if name != "node_modules"][::-1]
    while pending:
        key = pending.pop()
        path = site.zone.folder / key
        if path.name.startswith("."):
            continue
        requests = tuple(by_key.get(folded(key), ()))
        install_root = _install_root(site, path, named=bool(requests))
        if install_root:
            chosen = _spec_of(key, requests, windows=machine.is_windows)
            if entry := _entry(site, key, chosen, install_root, requests):
                yield entry
        elif disk.is_folder(path) and key.count("/") < MAX_NESTING:
            # A spec with slashes nests as deep as it likes.
            pending += [f"{key}/{name}" for name in reversed(disk.names(path))]


def _install_root(site: Site, path: Path, *, named: bool) -> Path | None:
    """None unless `path` is an entry."""
    if disk.is_link(path) or disk.is_checkout(path) or (named and not disk.is_folder(path)):
        return path
    if site.style is Style.PER_SPEC:
        return path if os.path.lexists(path / "node_modules") else None
    found = structure.generations(path)
    installed = any(disk.is_link(each) or os.path.lexists(each / "node_modules") for each in found)
    return found[-1] if installed else None


def _spec_of(key: str, requests: Sequence[Request], *, windows: bool) -> Spec:
    written = requests[-1].spec if requests else None
    if written and not written.is_bare:
        return written
    if windows:
        # Only these two rewrites can be undone without the config.
        key = key.replace("@npm_", "@npm:", 1)
        key = f"{key[:-1]}*" if key.endswith("@_") else key
    return spec.parse(key)


def _entry(
    site: Site, key: str, chosen: Spec, install_root: Path, requests: tuple[Request, ...]
) -> Entry | None:
    entry = Entry(
        site=site,
        key=key,
        name=chosen.name or key,
        spec=chosen,
        install_root=install_root,
        requests=requests,
    )
    plain = all(map(disk.is_folder, disk.steps(site.zone.folder, install_root)))
    if not plain or disk.is_checkout(entry.path) or disk.is_link(install_root / "node_modules"):
        return entry
    hashed = site.style is Style.GENERATIONS and chosen.is_bare
    if hashed or chosen.name is None:
        entry.name = next(filter(spec.is_name, _top_level(Tree(install_root))), entry.name)
    if hashed or (not chosen.package and not requests):
        # A folder's name is a hash or has lost characters, but package.json has the address.
        declared = spec.resolve(
            entry.name, parsed.text_at(_top_level(Tree(install_root)), entry.name) or "", key
        )
        is_git = declared.kind is spec.Kind.GIT
        entry.spec = (
            declared
            if is_git
            else Spec(key, entry.name, None, spec.Kind.ELSEWHERE, chosen.selector)
        )
    # With no package folder the host installs afresh by itself.
    return None if disk.is_absent(install_root / "node_modules" / entry.name) else entry
