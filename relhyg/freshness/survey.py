"""Reads a project, asks the registries, and gives every dependency its standing."""

import posixpath
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from relhyg.errors import RelhygError
from relhyg.findings import Finding, Severity
from relhyg.formats import globs, parsed
from relhyg.freshness import assess
from relhyg.freshness.assess import Standing, State
from relhyg.freshness.project import lockfiles, pins, workspaces
from relhyg.freshness.project.declared import Dependency, Resolver
from relhyg.freshness.project.lockfiles import Lock
from relhyg.freshness.project.workspaces import Project, Workspace
from relhyg.freshness.registries import dialects, lookup
from relhyg.freshness.registries.age import AgeLimit
from relhyg.freshness.registries.routes import Registries, Route
from relhyg.npm import spec
from relhyg.npm.spec import Spec
from relhyg.repo.checkout import Checkout

ENGINE = "engines.opencode"
HOSTS = ("opencode-ai", "@opencode/cli")  # OpenCode 1 and 2
Use = tuple[Spec, str | None]  # a spec and its locked version


class Options(NamedTuple):
    only: Sequence[str]
    registry: str | None
    allowed_hosts: Sequence[str]
    mode: lookup.Mode


class Row(NamedTuple):
    dependency: Dependency
    standing: Standing


class Survey(NamedTuple):
    rows: list[Row]
    engines: list[Row]
    source: str | None
    remarks: list[Finding]
    oldest_answer: float | None  # seconds


def survey(
    checkout: Checkout, folder: Path, options: Options, progress: Callable[[int, int], None]
) -> Survey:
    machine = checkout.machine
    project = workspaces.load(folder)
    lock = lockfiles.read(project)
    found = list(_declared(checkout, project, lock, folder))
    remarks = [each for each in found if isinstance(each, Finding)]
    is_chosen = globs.names(options.only or ["*"])
    chosen = [
        each
        for each in found
        if isinstance(each, Dependency)
        and (is_chosen(each.name) or is_chosen(each.spec.package or each.name))
    ]
    if options.only and not chosen:
        remarks.append(
            Finding("only", Severity.NOTICE, f"no dependency matches {', '.join(options.only)}")
        )

    sources = dialects.sources(project, lock.manager, machine)
    age = AgeLimit(sources, lock, machine)
    registries = Registries(
        sources, machine._replace(cwd=project.root), options.registry, options.allowed_hosts
    )
    uses: dict[str, set[Use]] = {}
    for each in chosen:
        if each.spec.package:
            uses.setdefault(each.spec.package, set()).add((each.spec, each.locked))
    rules = {package: age.rules(package) for package in uses}
    needs: dict[str, lookup.WillDo] = {
        package: None if rules[package].before else partial(assess.latest_will_do, own)
        for package, own in uses.items()
    }
    standings: dict[Use, Standing] = {}
    checked = []
    for done, (package, answer) in enumerate(
        lookup.answers(needs, registries, machine, options.mode), 1
    ):
        if isinstance(answer, RelhygError):
            standings |= dict.fromkeys(uses[package], Standing(State.UNKNOWN, reason=str(answer)))
        else:
            checked.append(answer.checked_at)
            standings |= {
                use: assess.assess(*use, answer.packument, rules[package]) for use in uses[package]
            }
        progress(done, len(uses))

    routes = (route for route in map(registries.route, uses) if isinstance(route, Route))
    withheld = dict.fromkeys(route.withheld for route in routes if route.withheld)
    remarks += [Finding("credential", Severity.NOTICE, text) for text in withheld]
    rows = [_row(each, standings.get((each.spec, each.locked)), lock) for each in chosen]
    return Survey(
        [row for row in rows if row.dependency.kind != ENGINE],
        [row for row in rows if row.dependency.kind == ENGINE],
        lock.source,
        remarks,
        machine.now.timestamp() - min(checked) if checked else None,
    )


def _declared(
    checkout: Checkout, project: Project, lock: Lock, folder: Path
) -> Iterator[Dependency | Finding]:
    base, resolver = checkout.relative(project.root), Resolver(project, lock)
    if lock.remark:
        yield Finding("lockfile", Severity.NOTICE, lock.remark)
    for workspace in project.workspaces:
        if folder in (project.root, project.root / workspace.path):
            path = posixpath.normpath(f"{base}/{workspace.path}/package.json")
            yield from resolver.dependencies(workspace, path)
            yield from _engines(workspace, path)
    for pin in checkout.settings.freshness.pins:
        yield from pins.find(checkout, pin, folder)


def _engines(workspace: Workspace, path: str) -> Iterator[Dependency]:
    if written := parsed.text_at(workspace.manifest, "engines", "opencode"):
        line = workspace.lines.get(("engines", "opencode"))
        for host in HOSTS:
            wanted = spec.resolve(host, "latest")
            yield Dependency(host, workspace.path, ENGINE, written, wanted, None, path, line)


def _row(dependency: Dependency, standing: Standing | None, lock: Lock) -> Row:
    if standing is None:
        return Row(
            dependency, Standing(State.LOCAL, reason=dependency.remark or "not from a registry")
        )
    reason = standing.reason or dependency.remark
    if standing.state is State.UNKNOWN and not standing.reason:
        reason = (
            f"{lock.source} has no version of it" if lock.source else "no locked version is known"
        )
    return Row(dependency, standing._replace(reason=reason))
