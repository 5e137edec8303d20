"""Takes a package through the steps that its users would: unpack, install, import and load."""

from collections.abc import Iterator
from pathlib import Path

from relhyg.formats import globs
from relhyg.npm import managers
from relhyg.release.checks.package import (
    contents,
    dependencies,
    entries,
    importing,
    installing,
    pack,
    recognition,
    selection,
)
from relhyg.release.checks.package.contents import PackedContents
from relhyg.release.checks.package.facts import PackageFacts
from relhyg.release.checks.package.loading import HostPool
from relhyg.release.checks.package.selection import Selection, Source
from relhyg.repo.checkout import Checkout
from relhyg.settings import CheckPackageSettings
from relhyg.system.machine import Machine

_RULES_OF_NODE = {"import", "empty-entry"}


class Observer:
    def __init__(
        self,
        selected: Selection,
        settings: CheckPackageSettings,
        pool: HostPool,
        scratch: Path,
        checkout: Checkout,
        installer: Machine,
    ) -> None:
        """`installer` is this machine as npm is to see it, with the project's registries."""
        self._selected = selected
        self._settings = settings
        self._pool = pool
        self._scratch = scratch
        self._root = checkout.root
        self._machine = checkout.machine
        self._installer = installer
        self._packed: dict[Path, tuple[Path, PackedContents]] = {}
        self._folders_made = 0

    def steps(self, source: Source) -> Iterator[PackageFacts]:
        """Yields the facts after each step, so that a later step's error does not lose them."""
        _, packed = self._pack(source)
        facts = PackageFacts(source, packed, self._settings, is_plugin=self._is_plugin(packed))
        yield facts

        asks_node = not _RULES_OF_NODE.issubset(self._settings.disable)
        if "install" in self._settings.disable and not asks_node and not self._asks_hosts():
            return
        folder = self._new_folder()
        facts = self._install(facts, folder)
        yield facts

        if asks_node and not facts.install_error:
            facts = self._import(facts, folder)
            yield facts
        if facts.is_plugin and self._asks_hosts():
            yield self._pool.load(facts, folder)

    def _asks_hosts(self) -> bool:
        has_limit = self._settings.max_setup_ms is not None
        if self._pool.has_named_hosts or self._settings.required_tools or has_limit:
            return True
        return "load" not in self._settings.disable

    def _is_plugin(self, packed: PackedContents) -> bool:
        is_alone = len(self._selected.chosen) == 1
        if is_alone and self._pool.has_named_hosts:
            return True
        if self._settings.plugins:
            return globs.names(self._settings.plugins)(packed.name)
        if is_alone and self._settings.required_tools:
            return True
        return recognition.looks_like_plugin(packed)

    def _new_folder(self) -> Path:
        self._folders_made += 1
        return self._scratch / str(self._folders_made)

    def _pack(self, source: Source) -> tuple[Path, PackedContents]:
        """Returns a package's tarball and contents. A sibling of several is packed only once."""
        if source.path not in self._packed:
            tarball = source.path
            label = source.place
            if source.is_folder:
                manager = self._settings.pack_with
                if manager is None:
                    manager = managers.around(source.path, self._root).manager
                tarball = pack.pack(source.path, manager, self._new_folder(), self._machine)
                label = tarball.name
            self._packed[source.path] = (tarball, contents.read(tarball, label))
        return self._packed[source.path]

    def _install(self, facts: PackageFacts, folder: Path) -> PackageFacts:
        if dependencies.local_only(facts.contents.manifest):
            return facts._replace(install_error="it depends on something that only its author has")
        installing.require_nothing_above(folder)
        tarballs = self._with_siblings(facts.source)
        error = installing.why_not_installed(folder, tarballs, self._installer)
        siblings = tuple(name for name in tarballs if name != facts.contents.name)
        return facts._replace(install_error=error, siblings=siblings)

    def _with_siblings(self, source: Source) -> dict[str, Path]:
        """Returns the tarballs of a package and of all that it needs from the same repository.

        Those are released together with it, so the registry may not have them yet.
        """
        released = selection.by_name(self._selected.released)
        manifests = {name: sibling.manifest for name, sibling in released.items()}
        tarballs = {}
        pending = [source]
        while pending:
            tarball, packed = self._pack(pending.pop())
            if packed.name not in tarballs:
                tarballs[packed.name] = tarball
                needed = dependencies.siblings(packed.manifest, manifests)
                pending.extend(released[name] for name in needed)
        return tarballs

    def _import(self, facts: PackageFacts, folder: Path) -> PackageFacts:
        is_skipped = globs.paths(self._settings.skip_imports)
        offered = entries.of(facts.contents, facts.is_plugin)
        wanted = [entry for entry in offered if not is_skipped(entry.file)]
        name = facts.contents.name
        imports = importing.import_all(folder, name, wanted, self._machine, self._pool.timeout)

        facts = facts._replace(imports=tuple(imports))
        if not self._settings.plugins and recognition.exports_plugin(imports):
            facts = facts._replace(is_plugin=True)
        return facts
