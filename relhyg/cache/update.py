"""Installs an entry's update beside the cache, and checks it."""

from pathlib import Path

from relhyg.cache import verdict
from relhyg.cache.entry import Entry
from relhyg.cache.plan import Plan
from relhyg.errors import RelhygError
from relhyg.formats import parsed
from relhyg.npm import install, integrity, versions
from relhyg.npm.spec import Kind
from relhyg.npm.tree import Tree, place_of
from relhyg.system.machine import Machine


def stage(
    entry: Entry, target: str | None, folder: Path, plan: Plan, machine: Machine
) -> str | None:
    """Makes `folder` a whole entry, or raises. Returns the version or commit that it holds."""
    install_root = entry.site.kind.new_install_root(folder, machine.now)
    assert install_root
    selector = _selector(entry, target)
    install.install(install_root, entry.copy.name, selector, machine, plan.options.registry)
    host_version = plan.observation.contexts[entry.site.host].host_version
    installed = _check(entry, Tree(install_root), host_version)
    if target and not versions.same(installed, target):
        raise RelhygError(f"npm installed {installed} in place of {target}")
    return installed


def _selector(entry: Entry, target: str | None) -> str:
    """Asks for the planned version: this npm's Node, and so its choice, may not be the host's."""
    spec = entry.copy.spec
    if spec.package is None:
        return spec.selector
    selector = target or spec.selector
    if spec.package == entry.copy.name:
        return selector
    return f"npm:{spec.package}@{selector}"


def _check(entry: Entry, tree: Tree, host_version: str | None) -> str | None:
    site, name = entry.site, entry.copy.name
    if tree.is_link(place_of(name)):
        raise RelhygError("npm made a link, not a copy")
    if defect := integrity.find_defect(tree, name, site.kind.traits.loader, site.root.real):
        raise RelhygError(f"the update is broken: {defect.text}")
    manifest = tree.manifest(place_of(name))
    version = parsed.text_at(manifest, "version")
    wanted = parsed.text_at(manifest, "engines", "opencode")
    if cause := verdict.why_host_would_skip(entry, version, wanted, host_version):
        raise RelhygError(cause)
    if entry.copy.spec.kind is Kind.GIT and (commit := tree.recorded_commit(name)):
        return commit[:7]
    return version
