"""Runs a survey: reads the project, asks the registries, and has each dependency assessed.

`project` and `registries` observe, and `assess` and `judge` decide. This module only joins them.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

from relhyg.errors import RelhygError
from relhyg.findings import Finding, Severity
from relhyg.freshness import assess
from relhyg.freshness.assess import AssessedDependency, Staleness, Standing, Usage
from relhyg.freshness.project.declared import ENGINE, Dependency
from relhyg.freshness.project.inventory import Inventory, take_inventory
from relhyg.freshness.registries import lookup
from relhyg.freshness.registries.age import AgeLimit
from relhyg.freshness.registries.lookup import LatestIsEnough, LookupMode
from relhyg.npm.packument import Rules
from relhyg.npm.routing import dialects
from relhyg.npm.routing.routes import Registries
from relhyg.repo.checkout import Checkout

# Is told how many packages have been answered for, and how many there are.
OnProgress = Callable[[int, int], None]


class SurveyRequest(NamedTuple):
    folder: Path  # the project, or one of its workspaces
    only: Sequence[str]  # patterns of names; empty for all
    registry: str | None
    allowed_hosts: Sequence[str]
    mode: LookupMode


class Survey(NamedTuple):
    dependencies: Sequence[AssessedDependency]
    engines: Sequence[AssessedDependency]  # the hosts that `engines.opencode` speaks of
    lock_source: str | None
    notices: Sequence[Finding]
    offline_age: float | None = None  # offline, the age of the oldest answer in seconds
    ignored_by_manager: Mapping[str, str] = MappingProxyType({})  # the reason, by declared name


def survey(checkout: Checkout, request: SurveyRequest, on_progress: OnProgress) -> Survey:
    machine = checkout.machine
    inventory = take_inventory(checkout, request.folder, request.only)
    usages = _usages_by_package(inventory.dependencies)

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
    questions = {package: _shortcut(usages[package], rules[package]) for package in usages}

    # Each answer is assessed as it arrives, so that the packuments are not all in memory at once.
    standings: dict[Usage, Standing] = {}
    check_times = []
    answers = lookup.answers(questions, registries, machine, request.mode)
    for done, (package, answer) in enumerate(answers, start=1):
        if isinstance(answer, RelhygError):
            unknown = Standing(Staleness.UNKNOWN, reason=str(answer))
            standings.update(dict.fromkeys(usages[package], unknown))
        else:
            check_times.append(answer.checked_at)
            for usage in usages[package]:
                standings[usage] = assess.assess(usage, answer.packument, rules[package])
        on_progress(done, len(usages))

    offline_age = None
    if request.mode.offline and check_times:
        offline_age = machine.now.timestamp() - min(check_times)
    return _assemble(inventory, standings, registries.withheld(usages), offline_age)


def _usages_by_package(dependencies: Iterable[Dependency]) -> dict[str, set[Usage]]:
    usages: dict[str, set[Usage]] = {}
    for dependency in dependencies:
        if dependency.spec.package:
            usage = Usage(dependency.spec, dependency.locked)
            usages.setdefault(dependency.spec.package, set()).add(usage)
    return usages


def _shortcut(usages: set[Usage], rules: Rules) -> LatestIsEnough | None:
    # A minimum release age needs dates, which only the whole packument has.
    if rules.before:
        return None
    return partial(assess.latest_is_enough, usages)


def _assemble(
    inventory: Inventory,
    standings: Mapping[Usage, Standing],
    withheld: Iterable[str],
    offline_age: float | None,
) -> Survey:
    dependencies = []
    engines = []
    for dependency in inventory.dependencies:
        found = standings.get(Usage(dependency.spec, dependency.locked))
        standing = assess.explain(dependency, found, inventory.lock.source)
        if dependency.kind == ENGINE:
            engines.append(AssessedDependency(dependency, standing))
        else:
            dependencies.append(AssessedDependency(dependency, standing))

    notices = list(inventory.notices)
    for message in withheld:
        notices.append(Finding("credential", Severity.NOTICE, message))
    return Survey(
        dependencies, engines, inventory.lock.source, notices, offline_age, inventory.ignored
    )
