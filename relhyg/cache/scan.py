"""Inspects the entries of a site. It only reads, and follows no link."""

import os
from collections.abc import Sequence, Set

from relhyg.cache.entry import Entry
from relhyg.errors import FileError, describe
from relhyg.formats import parsed
from relhyg.hosts import recognise
from relhyg.hosts.config import Configured
from relhyg.hosts.layouts.kind import Copy, Site
from relhyg.npm import integrity, spec
from relhyg.npm.integrity import Defect
from relhyg.npm.tree import Tree, place_of
from relhyg.system import disk
from relhyg.system.machine import Machine

CHANGED = "it has changed since it was checked"


def find(site: Site, configured: Configured, names: Sequence[str], machine: Machine) -> list[Entry]:
    """Returns the site's entries, or those that `names` select. Naming one makes it a plugin."""
    if disk.is_link(site.folder):
        return [_linked_folder(site)]
    configured_names = {request.spec.name for request in configured.plugins}
    entries = []
    tree = Tree(site.root.real)
    for copy in site.kind.find(site, configured.plugins, names, machine):
        if names and copy.aliases.isdisjoint(names):
            continue
        if copy.install_root != tree.root:  # Copies that share a tree share what was read of it.
            tree = Tree(copy.install_root)
        is_named = bool(names or copy.requests) or copy.name in configured_names
        entries.append(_inspect(copy, tree, is_named, configured.providers))
    return entries


def has_changed(entry: Entry) -> bool:
    """The host may have finished an install, or the user linked a checkout, since the scan."""
    copy, site = entry.copy, entry.site
    if not os.path.lexists(copy.path) or _how_it_is_linked(copy):
        return True
    if site.kind.install_root(site.root.real, copy.path) != copy.install_root:
        return True
    tree = Tree(copy.install_root)
    try:
        now = _identify(copy, tree)
        # Only a broken entry needs the slow check of its dependencies again.
        if entry.defect and find_defect(copy, tree) != entry.defect:
            return True
    except (FileError, OSError):
        return not entry.unreadable
    return (now.version, now.commit) != (entry.version, entry.commit)


def find_defect(copy: Copy, tree: Tree) -> Defect | None:
    if not disk.is_folder(copy.path):
        return Defect("a file stands in its folder's place", copy.path)
    return integrity.find_defect(tree, copy.name, copy.site.kind.traits.loader, copy.site.root.real)


def _inspect(copy: Copy, tree: Tree, is_named: bool, providers: Set[str]) -> Entry:
    entry = Entry(copy, is_plugin=is_named, link=_how_it_is_linked(copy))
    if entry.link:
        return entry
    try:
        is_plugin = is_named or _looks_like_plugin(copy, tree, providers)
        entry = _identify(copy, tree)._replace(is_plugin=is_plugin)
        if not is_plugin:
            return entry
        defect = find_defect(copy, tree)
        dependents = copy.site.kind.dependents(copy, tree, is_broken=defect is not None)
    except (FileError, OSError) as error:
        return entry._replace(unreadable=describe(error))
    return entry._replace(defect=defect, dependents=dependents, has_npmrc=_has_npmrc(copy))


def _identify(copy: Copy, tree: Tree) -> Entry:
    manifest = tree.manifest(place_of(copy.name))
    is_from_git = copy.spec.kind is spec.Kind.GIT
    return Entry(
        copy,
        version=parsed.text_at(manifest, "version"),
        commit=tree.recorded_commit(copy.name) if is_from_git else None,
        host_range=parsed.text_at(manifest, "engines", "opencode"),
    )


def _looks_like_plugin(copy: Copy, tree: Tree, providers: Set[str]) -> bool:
    if not copy.site.kind.traits.manifest_shows_plugins:
        return False
    return recognise.looks_like_plugin(copy.name, tree.manifest(place_of(copy.name)), providers)


def _has_npmrc(copy: Copy) -> bool:
    """Tells whether the installer finds settings of the user's where it installs this copy."""
    folders = [copy.install_root]
    if copy.install_root.parent == copy.path:
        folders.append(copy.path)
    return any(os.path.lexists(folder / ".npmrc") for folder in folders)


def _how_it_is_linked(copy: Copy) -> str | None:
    root = copy.site.root.real
    if not copy.site.kind.traits.root_is_the_users and disk.is_checkout(root):
        return f"{root} is a git checkout"
    for step in disk.steps(root, copy.package_folder):
        if disk.is_link(step):
            return f"a link to {os.path.realpath(step)}"
        if disk.is_checkout(step):
            return f"{step} is a git checkout"
    return None


def _linked_folder(site: Site) -> Entry:
    name = site.kind.parent
    copy = Copy(site, key="", name=name, spec=spec.parse(name), install_root=site.root.real)
    return Entry(copy, link=f"the whole folder is a link to {os.path.realpath(site.folder)}")
