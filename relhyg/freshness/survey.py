"""Runs a survey: reads the project, asks the registries, and has each dependency assessed.

`project` and `registries` observe, and `assess` and `judge` decide. This module only joins them.
"""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

from relhyg.findings import Finding, Severity
from relhyg.freshness import assess, updating
from relhyg.freshness.assess import AssessedDependency, Usage
from relhyg.freshness.exposure import Exposure
from relhyg.freshness.inquiry import Inquiry, OnProgress
from relhyg.freshness.project.declared import ENGINE, Dependency
from relhyg.freshness.project.inventory import take_inventory
from relhyg.freshness.project.lockfiles import formats
from relhyg.freshness.project.manifests import PEER
from relhyg.freshness.project.workspaces import Project
from relhyg.freshness.registries.advisories import LockedRelease
from relhyg.freshness.registries.age import AgeLimit
from relhyg.freshness.registries.lookup import LookupMode
from relhyg.freshness.use import Use, Uses
from relhyg.npm.routing import dialects
from relhyg.npm.routing.routes import Registries
from relhyg.repo.checkout import Checkout


class SurveyRequest(NamedTuple):
    folder: Path  # the project, or one of its workspaces
    only: Sequence[str]  # patterns of names; empty for all
    registry: str | None
    allowed_hosts: Sequence[str]
    mode: LookupMode
    runtime_only: bool = False


class Survey(NamedTuple):
    dependencies: Sequence[AssessedDependency]
    engines: Sequence[AssessedDependency]  # the hosts that `engines.opencode` speaks of
    lock_source: str | None
    notices: Sequence[Finding]
    offline_age: float | None = None  # offline, the age of the oldest answer in seconds
    ignored_by_manager: Mapping[str, str] = MappingProxyType({})  # the reason, by declared name
    manager: str = "npm"  # as `updating` names it
    root: str = "."  # the project's root, from the checkout's
    is_partial: bool = False  # whether only some of the project's dependencies were asked for
    only_audited: Sequence[AssessedDependency] = ()  # They have no known advisory, and no row.


def survey(checkout: Checkout, request: SurveyRequest, on_progress: OnProgress) -> Survey:
    machine = checkout.machine
    inventory = take_inventory(checkout, request.folder, request.only)
    uses = Uses(inventory.project.workspaces)
    declared = inventory.dependencies
    if request.runtime_only:
        declared = [each for each in declared if uses.of(each) is not Use.DEVELOPMENT]
    # A lockfile that is not read counts too: what it locks is unknown, and not free to float.
    has_lockfile = bool(formats.present_in(inventory.project.root))
    usages = _usages_by_package(declared, has_lockfile)

    manager = inventory.project.manager
    sources = dialects.read(inventory.project, manager, machine)
    age_limit = AgeLimit(sources, inventory.lock, machine)
    in_project = machine._replace(cwd=inventory.project.root)
    registries = Registries(
        sources,
        in_project,
        request.registry,
        request.allowed_hosts,
        manager,
        inventory.named_registries,
    )
    rules = {package: age_limit.rules(package) for package in usages}
    observed = Inquiry(registries, machine, request.mode).run(usages, rules, on_progress)

    dependencies = []
    engines = []
    only_audited = []
    for dependency in declared:
        found = observed.standings.get(_usage(dependency, has_lockfile))
        standing = assess.explain(dependency, found, inventory.lock.source)
        release = LockedRelease(dependency.package, dependency.locked or "")
        exposed = observed.exposures.get(release, Exposure())
        assessed = AssessedDependency(dependency, standing, exposed, uses.of(dependency))
        if dependency.kind == ENGINE:
            engines.append(assessed)
        elif _is_only_audited(assessed, request, inventory.project.root):
            only_audited.append(assessed)
        else:
            dependencies.append(assessed)

    notices = list(inventory.notices)
    for message in registries.withheld(usages):
        notices.append(Finding("credential", Severity.NOTICE, message))
    offline_age = None
    if request.mode.offline and observed.check_times:
        offline_age = machine.now.timestamp() - min(observed.check_times)
    is_one_workspace = request.folder != inventory.project.root
    return Survey(
        dependencies,
        engines,
        inventory.lock.source,
        notices,
        offline_age,
        ignored_by_manager=inventory.ignored,
        manager=_command_family(inventory.project),
        root=checkout.relative(inventory.project.root),
        is_partial=bool(request.only) or declared != inventory.dependencies or is_one_workspace,
        only_audited=only_audited,
    )


def _is_only_audited(assessed: AssessedDependency, request: SurveyRequest, root: Path) -> bool:
    """A private workspace may be a deployed application, so its advisories are never left out."""
    if not request.runtime_only or assessed.use is not Use.PRIVATE:
        return False
    was_named = root / assessed.dependency.workspace == request.folder
    return not was_named and not assessed.exposure.advisories


def _usage(dependency: Dependency, has_lockfile: bool) -> Usage:
    may_be_unlocked = dependency.kind == PEER or not has_lockfile
    floats = may_be_unlocked and dependency.locked is None and dependency.kind != ENGINE
    return Usage(dependency.spec, dependency.locked, floats)


def _usages_by_package(
    dependencies: Iterable[Dependency], has_lockfile: bool
) -> dict[str, set[Usage]]:
    usages: dict[str, set[Usage]] = {}
    for dependency in dependencies:
        if dependency.spec.package:
            usages.setdefault(dependency.spec.package, set()).add(_usage(dependency, has_lockfile))
    return usages


def _command_family(project: Project) -> str:
    """Tells Yarn 1 from its successors, whose commands differ."""
    manager = project.manager
    if manager.name != "yarn" or manager.is_at_least(2):
        return manager.name
    if manager.version is None and project.yarn:  # Only the successors have a .yarnrc.yml.
        return manager.name
    return updating.YARN_CLASSIC
