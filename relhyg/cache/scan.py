"""Inspects the entries of a site. It only reads, and follows no link."""

import os
from collections.abc import Sequence, Set

from relhyg.cache.entry import Covered, Entry
from relhyg.errors import FileError, describe
from relhyg.formats import parsed
from relhyg.hosts import loading, recognise
from relhyg.hosts.config import Configured
from relhyg.hosts.layouts.kind import Copy, Site
from relhyg.npm import integrity, spec
from relhyg.npm.integrity import Defect
from relhyg.npm.tree import Tree, place_of, read_manifest
from relhyg.system import disk
from relhyg.system.machine import Machine

CHANGED = "it has changed since it was checked"


def find(site: Site, configured: Configured, names: Sequence[str], machine: Machine) -> list[Entry]:
    """Returns the site's entries, or those that `names` select. Naming one makes it a plugin."""
    return inspect(copies_in(site, configured, names, machine), configured, names)


def copies_in(
    site: Site, configured: Configured, names: Sequence[str], machine: Machine
) -> list[Copy]:
    if disk.is_link(site.folder):
        name = site.kind.parent
        return [Copy(site, key="", name=name, spec=spec.parse(name), install_root=site.root.real)]
    return list(site.kind.find(site, configured.plugins, names, machine))


def inspect(
    copies: Sequence[Copy], configured: Configured, names: Sequence[str], *, pruning: bool = False
) -> list[Entry]:
    configured_names = {request.spec.name for request in configured.plugins}
    entries = []
    tree = None
    for copy in copies:
        if copy.is_linked_site:
            target = os.path.realpath(copy.site.folder)
            entries.append(Entry(copy, link=f"the whole folder is a link to {target}"))
            continue
        if names and copy.aliases.isdisjoint(names):
            continue
        # Copies that share a tree share what was read of it.
        if tree is None or tree.root != copy.install_root:
            tree = Tree(copy.install_root)
        is_named = bool(names or copy.requests) or copy.name in configured_names
        may_recognise = pruning or copy.site.kind.traits.manifest_shows_plugins
        entries.append(_inspect_one(copy, tree, is_named, may_recognise, configured.providers))
    return entries


def has_changed(entry: Entry) -> bool:
    """The host may have finished an install, or the user linked a checkout, since the scan."""
    copy, site = entry.copy, entry.site
    if entry.lacks_folder:
        return os.path.lexists(copy.path)
    if not os.path.lexists(copy.path) or _how_it_is_linked(copy):
        return True
    if site.kind.install_root(site.root.real, copy.path) != copy.install_root:
        return True
    tree = Tree(copy.install_root)
    try:
        now = _identify(copy, tree)
        # Only a broken entry needs the slow check of its dependencies again.
        if entry.defect and _is_mended(entry.defect, copy, tree):
            return True
    except (FileError, OSError):
        return not entry.unreadable
    return (now.version, now.commit) != (entry.version, entry.commit)


def _is_mended(defect: Defect, copy: Copy, tree: Tree) -> bool:
    if defect.file:
        return os.path.lexists(defect.file)
    return _find_defect(copy, tree) != defect


def _find_defect(copy: Copy, tree: Tree) -> Defect | None:
    if not disk.is_folder(copy.path):
        return Defect("a file stands in its folder's place", copy.path)
    return integrity.find_defect(tree, copy.name, copy.site.kind.traits.loader, copy.site.root.real)


def _inspect_one(
    copy: Copy, tree: Tree, is_named: bool, may_recognise: bool, providers: Set[str]
) -> Entry:
    entry = Entry(copy, is_plugin=is_named, link=_how_it_is_linked(copy))
    if entry.link:
        return entry
    if disk.is_absent(copy.path):
        return entry._replace(lacks_folder=True)
    try:
        entry = _identify(copy, tree)._replace(is_plugin=is_named)
        if may_recognise and not is_named:
            manifest = tree.manifest(place_of(copy.name))
            is_plugin = recognise.looks_like_plugin(copy.name, manifest, providers)
            entry = entry._replace(is_plugin=is_plugin)
        if not entry.is_plugin:
            return entry
        defect = _find_defect(copy, tree)
        return entry._replace(
            defect=defect,
            dependents=copy.site.kind.dependents(copy, tree, is_broken=defect is not None),
            has_npmrc=_has_npmrc(copy),
            covers=covered_by(copy.site, copy.key, copy.name),
        )
    except (FileError, OSError) as error:
        return entry._replace(unreadable=describe(error))


def covered_by(site: Site, key: str, name: str) -> Covered | None:
    folder = loading.found_above(site, key, name)
    if folder is None:
        return None
    return Covered(folder, parsed.text_at(read_manifest(folder), "version"))


def _identify(copy: Copy, tree: Tree) -> Entry:
    manifest = tree.manifest(place_of(copy.name))
    is_from_git = copy.spec.kind is spec.Kind.GIT
    return Entry(
        copy,
        version=parsed.text_at(manifest, "version"),
        commit=tree.recorded_commit(copy.name) if is_from_git else None,
        host_range=parsed.text_at(manifest, "engines", "opencode"),
    )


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
