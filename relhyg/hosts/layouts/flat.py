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
from relhyg.hosts.layouts.kind import Copy, Dependents, Leftover, Site, Traits
from relhyg.npm import spec, versions
from relhyg.npm.entry_files import Loader
from relhyg.npm.packument import Rules
from relhyg.npm.spec import NAME, Spec
from relhyg.npm.tree import Tree, place_of
from relhyg.system.machine import Machine

_NO_KEY = re.compile("(?!)")


class BunTree:
    """The cache of OpenCode up to 1.3, which Bun fills beside a package.json and a bun.lock."""

    parent = "node_modules"
    entry_keys = re.compile(rf"(?!node_modules$){NAME}", re.ASCII)
    leftover_keys = _NO_KEY
    traits = Traits(
        Loader(subpaths=(), falls_back_to_index=True),
        installs_with_npm=False,
        takes_options=False,
        has_install_lock=False,  # These hosts lock only within their own process.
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
            if not os.path.lexists(site.folder / name):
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

    def new_install_root(self, entry: Path, now: datetime) -> Path | None:
        return None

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

    def leftovers(self, site: Site, kept: Sequence[Copy], now: datetime) -> Iterator[Leftover]:
        return iter(())

    def superseded(self, copy: Copy) -> Iterator[Leftover]:
        return iter(())

    def why_not_an_entry(self, root: Path, path: Path) -> str | None:
        return shapes.why_not_a_cached_folder(root, path)

    def why_not_replaceable(self, root: Path, path: Path, name: str) -> str | None:
        return self.why_not_an_entry(root, path)

    def why_not_a_leftover(self, root: Path, path: Path) -> str | None:
        return self.why_not_an_entry(root, path)


class UserTree(BunTree):
    """The node_modules in a config folder, beside a package.json that is the user's own."""

    traits = BunTree.traits._replace(root_is_the_users=True, pin_files={})

    def _installed_by_host(self, tree: Tree) -> dict[str, object]:
        return {}

    def dependents(self, copy: Copy, tree: Tree, is_broken: bool) -> Dependents | None:
        reason = self.why_not_an_entry(tree.root, copy.path)
        return Dependents(reason) if reason else None

    def why_not_an_entry(self, root: Path, path: Path) -> str | None:
        tree = Tree(root)
        try:
            needed = tree.reachable(map(place_of, tree.declared()))
        except (FileError, OSError) as error:
            return f"it is not known whether your package.json needs it ({error})"
        if path.relative_to(root).as_posix() in needed:
            return f"{root / 'package.json'} needs it"
        return shapes.why_not_a_folder(path)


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
