"""Finds out why a plugin has no copy, from the registry's metadata. It installs nothing."""

import os
import time
from collections.abc import Sequence

from relhyg.cache import names, outlook, verdict
from relhyg.cache.doctor.values import Absent, Case
from relhyg.cache.entry import Entry
from relhyg.cache.plan import Plan
from relhyg.cache.undo.trashed import Trashed
from relhyg.hosts import config, loading
from relhyg.hosts.layouts.kind import Copy
from relhyg.npm.obstacles import Obstacle
from relhyg.npm.packument import Packument, Rules, pick
from relhyg.system import http
from relhyg.system.machine import Machine


def with_cause(case: Case, made: Plan, in_trash: Sequence[Trashed], machine: Machine) -> Case:
    wanted, own = case.request.spec, case.installed.site
    absent = Absent()
    if own and (keys := own.kind.keys_for(wanted, machine)):
        if above := loading.found_above(own, keys[0], case.name):
            return case._replace(supplied_above=str(above))
        absent = Absent(has_begun=os.path.isdir(own.folder / keys[0]))
    if wanted.package is None:
        return case._replace(absent=absent)

    answer = made.observation.answers.get(wanted.package)
    if answer is None:  # The plan does not ask if another layout has a copy.
        answer = made.lookup.ask([], [wanted.package], time.monotonic())[wanted.package]
    if isinstance(answer, http.Missing):
        known = _names_elsewhere(case, made, in_trash, machine) - {wanted.package}
        near = names.near_matches(wanted.package, known)[: names.MAX_SUGGESTIONS]
        absent = absent._replace(is_unknown_name=True, near_names=tuple(near))
    elif not isinstance(answer, Packument):
        absent = absent._replace(unanswered=str(answer))
    elif obstacle := _obstacle_to_install(case, answer, made, machine):
        if obstacle.is_certain:
            absent = absent._replace(obstacle=obstacle.text)
        else:
            absent = absent._replace(unanswered=obstacle.text)
    return case._replace(absent=absent)


def _obstacle_to_install(
    case: Case, packument: Packument, made: Plan, machine: Machine
) -> Obstacle | None:
    wanted = case.request.spec
    if pick(packument, wanted.kind, wanted.selector, Rules()) is None:
        return Obstacle(f"no published version matches {wanted.selector}")
    own_sites = [site for site in made.observation.sites if site.host == case.host]
    newest_layout, _ = case.host.eras[-1]
    site = case.installed.site or next(each for each in own_sites if each.layout == newest_layout)
    to_be = Entry(Copy(site, case.name, case.name, wanted, site.root.real))
    context = made.observation.contexts[case.host]._replace(installed=case.installed)
    asked, rules = verdict.ways_to_install(to_be, context)[0]
    target = pick(packument, asked.kind, asked.selector, rules)
    if target is None:
        return Obstacle("each version that would fit is too young for npm's age limit")
    return outlook.foresee(to_be, target, context, made.lookup, machine).obstacle


def _names_elsewhere(
    case: Case, made: Plan, in_trash: Sequence[Trashed], machine: Machine
) -> set[str]:
    known = {copy.name for copy in made.observation.copies}
    known.update(copy.record.name for copy in in_trash if not copy.is_dependency)
    for host in made.observation.contexts:
        configured = config.read(host, machine)
        known.update(filter(None, (request.spec.package for request in configured.plugins)))
    return known
