"""The layout of OpenCode 1.14 to 1.19: `packages/<spec>/node_modules/<name>`."""

import os
import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path

from relhyg.errors import FileError
from relhyg.hosts.config import Request
from relhyg.hosts.layouts import shapes, spec_folders
from relhyg.hosts.layouts.kind import Copy, Dependents, Leftover, Pruning, Site, Traits
from relhyg.hosts.layouts.spec_folders import NEW_NODE, NEW_NODE_SINCE, OLD_NODE
from relhyg.npm import versions
from relhyg.npm.entry_files import Loader
from relhyg.npm.packument import Rules
from relhyg.npm.spec import Spec
from relhyg.npm.tree import Tree, place_of
from relhyg.system import disk
from relhyg.system.machine import Machine

# Plugins that update themselves run an installer in `packages/` itself, which leaves these.
_STRAYS = ("node_modules", "bun.lock", "package-lock.json")


class PerSpec:
    parent = "packages"
    entry_keys = spec_folders.KEYS
    leftover_keys = re.compile("|".join(map(re.escape, _STRAYS)))
    traits = Traits(
        Loader(spec_folders.SUBPATHS, falls_back_to_index=False),
        checks_engines=True,
        subscribes_late=True,
    )

    def find(
        self, site: Site, requests: Sequence[Request], names: Sequence[str], machine: Machine
    ) -> Iterator[Copy]:
        for found in spec_folders.walk(site, requests, machine, _is_install):
            if copy := spec_folders.identified(found):
                yield copy

    def keys_for(self, spec: Spec, machine: Machine) -> list[str]:
        # OpenCode 1 has a second loader, which installs a bare name as it stands.
        forms = [f"{spec.raw}@latest", spec.raw] if spec.is_bare else [spec.raw]
        return [spec_folders.as_key(form, machine) for form in forms]

    def install_root(self, root: Path, entry: Path) -> Path:
        return entry

    def new_install_root(self, entry: Path, now: datetime) -> Path:
        return entry

    def fresh_installs(
        self, copy: Copy, rules: Rules, host_version: str | None
    ) -> list[tuple[Spec, Rules]]:
        nodes = [NEW_NODE]
        if not host_version or versions.is_above(NEW_NODE_SINCE, host_version):
            nodes.append(OLD_NODE)
        return [(copy.spec, spec_folders.on_node(rules, node)) for node in nodes]

    def dependents(self, copy: Copy, tree: Tree, is_broken: bool) -> Dependents | None:
        return None

    def leftovers(self, site: Site, pruning: Pruning) -> Iterator[Leftover]:
        if pruning.is_limited:
            return
        kept = [copy for copy in pruning.staying if copy.site == site]
        for name in _STRAYS:
            path = site.folder / name
            if not os.path.lexists(path) or disk.is_link(path):
                continue
            if disk.is_folder(path) and any(_may_borrow(copy, path) for copy in kept):
                continue
            yield Leftover(site, name, name, None, "a plugin that updates itself left it")

    def superseded(self, copy: Copy) -> Iterator[Leftover]:
        return iter(())

    def owner_of(self, leftover_key: str) -> str:
        return leftover_key

    def why_not_an_entry(self, root: Path, path: Path) -> str | None:
        return shapes.why_not_an_install(root, path)

    def why_not_replaceable(self, root: Path, path: Path, name: str) -> str | None:
        flaw = self.why_not_an_entry(root, path)
        return spec_folders.why_not_replaceable(path, [path], name, flaw)

    def why_not_a_leftover(self, root: Path, path: Path) -> str | None:
        if path.name == "node_modules":
            return shapes.why_not_a_cached_folder(root, path)
        return shapes.why_not_a_cache(root) or shapes.why_not_a_file(path)


def _is_install(path: Path) -> bool:
    return os.path.lexists(path / "node_modules")


def _may_borrow(copy: Copy, node_modules: Path) -> bool:
    """Tells whether a copy may find a dependency only there. A doubt counts as yes."""
    try:
        unmet = Tree(copy.install_root).unmet(place_of(copy.name))
    except (FileError, OSError):
        return True
    return any(os.path.lexists(node_modules / name) for name in unmet)
