"""The course of `relhyg trash`: list the copies, and with --empty ask and delete them."""

from relhyg.cache.safety import recovery
from relhyg.cache.undo import inventory
from relhyg.cli.invocation import Invocation
from relhyg.cli.output import trash_report
from relhyg.errors import Exit
from relhyg.hosts import installed
from relhyg.hosts.installed import HostFlags


def show(run: Invocation) -> Exit:
    found = inventory.take(installed.all_sites(HostFlags(), run.machine), run.machine.now)
    if run.format == "json":
        run.out.json(trash_report.as_json(found, found, found.problems))
    else:
        trash_report.show(run.out, found, run.machine.home)
    for problem in found.problems:
        run.complain(problem)
    return Exit.UNFINISHED if found.problems else Exit.DONE


def empty(run: Invocation, yes: bool) -> Exit:
    machine = run.machine
    sites = installed.all_sites(HostFlags(), machine)
    problems = recovery.recover(sites, machine)
    before = inventory.take(sites, machine.now)
    must_ask = bool(before.items) and not yes
    if run.format == "text":
        trash_report.show(run.out, before, machine.home)
    elif must_ask and run.can_ask:
        trash_report.show(run.err, before, machine.home)  # stdout is kept for the JSON.

    has_nobody_to_ask = must_ask and not run.can_ask
    if has_nobody_to_ask:
        problems.append("there is no terminal to ask on; pass --yes to empty the trash")
    elif not must_ask or run.err.confirm(trash_report.question(before)):
        problems += inventory.empty(before, machine.now)

    after = inventory.take(sites, machine.now)
    if run.format == "json":
        run.out.json(trash_report.as_json(before, after, problems))
    elif before.items:
        run.out.line(trash_report.outcome(before, after))
    for problem in problems:
        run.complain(problem)
    if has_nobody_to_ask:
        return Exit.USAGE
    return Exit.UNFINISHED if problems else Exit.DONE
