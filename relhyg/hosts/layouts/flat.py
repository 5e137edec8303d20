"""The flat layouts: one `node_modules` that all plugins and their dependencies share."""

import os
import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path

from relhyg.errors import FileError
from relhyg.formats import parsed
from relhyg.hosts.config import Request
from relhyg.hosts.layouts import shapes
from relhyg.hosts.layouts.kind import Copy, Dependents, Leftover, Pruning, Site, Traits
from relhyg.npm import spec, versions
from relhyg.npm.entry_files import Loader
from relhyg.npm.packument import Rules
from relhyg.npm.spec import NAME, Spec
from relhyg.npm.tree import Tree, place_of
from relhyg.system import disk
from relhyg.system.machine import Machine


class BunTree:
    """The cache of OpenCode up to 1.3, which Bun fills beside a package.json and a bun.lock."""

    parent = "node_modules"
    entry_keys = re.compile(rf"(?!node_modules$){NAME}", re.ASCII)
    leftover_keys = entry_keys
    traits = Traits(
        Loader(subpaths=(), falls_back_to_index=True),
        shares_tree=True,
        installs_with_npm=False,
        takes_options=False,
        has_install_lock=False,  # These hosts lock only within their own process.
        updates_latest=True,
        manifest_shows_plugins=False,
        # bun.lock comes first: until package.json loses its line, the host loads the old copy.
        pin_files={
            "bun.lock": (("workspaces", "", "dependencies"), ("packages",)),
            "package.json": (("dependencies",),),
        },
    )

    def find(
        self, site: Site, requests: Sequence[Request], names: Sequence[str], machine: Machine
    ) -> Iterator[Copy]:
        """Nothing here marks a plugin, so only what is named or was installed on purpose shows."""
        root = site.root.real
        installed = self._installed_by_host(Tree(root))
        asked = [spec.parse(name) for name in names]
        wanted = [request.spec for request in requests] + asked
        candidates = {*installed, *(each.name for each in wanted if each.name)}
        for name in sorted(filter(spec.is_name, candidates)):
            if name not in installed and not os.path.lexists(site.folder / name):
                continue
            own_requests = tuple(each for each in requests if each.spec.name == name)
            own_asked = [each for each in asked if each.name == name]
            chosen = _spec_of(name, own_requests, own_asked, parsed.text_at(installed, name))
            yield Copy(site, name, name, chosen, root, own_requests, not own_requests)

    def _installed_by_host(self, tree: Tree) -> dict[str, object]:
        return tree.declared_if_readable()

    def keys_for(self, spec: Spec, machine: Machine) -> list[str]:
        return [spec.name] if spec.name else []

    def install_root(self, root: Path, entry: Path) -> Path:
        return root

    def new_install_root(self, entry: Path, now: datetime) -> Path:
        return entry

    def fresh_installs(
        self, copy: Copy, rules: Rules, host_version: str | None
    ) -> list[tuple[Spec, Rules]]:
        """Bun heeds neither npm's age limit, nor `engines.node`, nor deprecation."""
        return [(copy.spec, Rules(avoid_deprecated=False))]

    def dependents(self, copy: Copy, tree: Tree, is_broken: bool) -> Dependents | None:
        if is_broken:
            return None  # A broken copy serves nobody.
        users = []
        for other in tree.declared_if_readable():
            if other != copy.name and place_of(copy.name) in tree.reachable([place_of(other)]):
                users.append(other)
        if not users:
            return None
        return Dependents(f"{users[0]} needs this copy", tuple(users))

    def leftovers(self, site: Site, pruning: Pruning) -> Iterator[Leftover]:
        """Yields the shared dependencies that only the entries that are going need."""
        tree = Tree(site.root.real)
        going = {copy.name for copy in pruning.going if copy.site == site}
        try:
            needed = tree.reachable(map(place_of, _still_wanted(site, tree, going, pruning)))
            unneeded = tree.reachable(map(place_of, going))
            if pruning.is_abandoned and not pruning.is_limited:
                unneeded.update(map(place_of, _top_level_packages(site.folder)))
        except (FileError, OSError):
            return  # A doubt keeps them all.
        for place in sorted(unneeded - needed):
            name = place.removeprefix("node_modules/")
            if spec.is_name(name) and name not in going and disk.is_folder(site.folder / name):
                version = parsed.text_at(tree.manifest(place), "version")
                reason = "no plugin that stays needs this dependency"
                yield Leftover(site, name, name, version, reason, is_dependency=True)

    def superseded(self, copy: Copy) -> Iterator[Leftover]:
        return iter(())

    def why_not_an_entry(self, root: Path, path: Path) -> str | None:
        return shapes.why_not_a_cached_folder(root, path)

    def owner_of(self, leftover_key: str) -> str:
        return leftover_key

    def why_not_replaceable(self, root: Path, path: Path, name: str) -> str | None:
        return self.why_not_an_entry(root, path)

    def why_not_a_leftover(self, root: Path, path: Path) -> str | None:
        return self.why_not_an_entry(root, path)


class UserTree(BunTree):
    """The node_modules in a config folder, beside a package.json that is the user's own."""

    traits = BunTree.traits._replace(root_is_the_users=True, updates_latest=False, pin_files={})

    def _installed_by_host(self, tree: Tree) -> dict[str, object]:
        return {}

    def dependents(self, copy: Copy, tree: Tree, is_broken: bool) -> Dependents | None:
        reason = self.why_not_an_entry(tree.root, copy.path)
        return Dependents(reason) if reason else None

    def leftovers(self, site: Site, pruning: Pruning) -> Iterator[Leftover]:
        return iter(())  # The user's own tools may import anything here.

    def why_not_an_entry(self, root: Path, path: Path) -> str | None:
        tree = Tree(root)
        try:
            needed = tree.reachable(map(place_of, tree.declared()))
        except (FileError, OSError) as error:
            return f"it is not known whether your package.json needs it ({error})"
        if path.relative_to(root).as_posix() in needed:
            return f"{root / 'package.json'} needs it"
        return shapes.why_not_a_folder(path)


def _still_wanted(site: Site, tree: Tree, going: set[str], pruning: Pruning) -> set[str]:
    wanted = tree.declared().keys() - going
    for copy in pruning.staying:
        if copy.site == site:
            wanted.add(copy.name)
        else:  # The newer layouts lie below this one, and Node looks upward.
            wanted |= Tree(copy.install_root).unmet(place_of(copy.name))
    return wanted


def _top_level_packages(node_modules: Path) -> list[str]:
    packages = []
    for name in disk.names(node_modules):
        if name.startswith("@") and disk.is_folder(node_modules / name):
            packages += [f"{name}/{inner}" for inner in disk.names(node_modules / name)]
        else:
            packages.append(name)
    return packages


def _spec_of(
    name: str, requests: Sequence[Request], asked: list[Spec], recorded: str | None
) -> Spec:
    """package.json records a range or tag as written, but `latest` as the version that it gave."""
    specs = [request.spec for request in requests] or asked
    for each in specs:
        if each.selector == recorded or versions.same(each.selector, recorded):
            return each
    # The record is all that is known of an unconfigured copy, unless the user names it and
    # the record may be what `latest` gave.
    if recorded and not requests:
        may_be_latest = versions.parse(recorded) is not None
        if not (asked and may_be_latest):
            return spec.resolve(name, recorded)
    if specs and not specs[-1].is_bare:
        return specs[-1]
    return spec.resolve(name, "latest")
