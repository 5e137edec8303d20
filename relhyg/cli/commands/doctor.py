"""`relhyg doctor`."""

import contextlib
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

import typer

from relhyg.cli import flags
from relhyg.cli.invocation import Invocation, invoked
from relhyg.errors import Exit, RelhygError, describe

if TYPE_CHECKING:
    from relhyg.cache.doctor.values import DoctorOptions


def doctor(
    names: flags.PluginNames = None,
    host_program: flags.HostProgram = None,
    host_version: flags.HostVersion = None,
    registry: flags.Registry = None,
    timeout: flags.LoadTimeout = 30,
    output_format: flags.Format = flags.DataFormat.TEXT,
) -> None:
    """Find out why a plugin is not working, and what to do.

    It loads a copy of each plugin in your OpenCode or Kilo, and changes nothing.

    Example: relhyg doctor my-plugin
    """
    from relhyg.cache.doctor.values import DoctorOptions
    from relhyg.hosts.installed import HostFlags

    options = DoctorOptions(names or (), HostFlags(host_program, host_version), registry, timeout)
    with invoked(output_format, ("plugins",)) as run:
        raise typer.Exit(_examine_and_report(run, options))


def _examine_and_report(run: Invocation, options: "DoctorOptions") -> Exit:
    from relhyg.cache.doctor import diagnosis, examine
    from relhyg.cli.output import doctor_report

    @contextlib.contextmanager
    def show_progress(label: str) -> Iterator[Callable[[int, int], None]]:
        if not run.err.is_interactive:
            run.err.line(f"{label} ...")
        with run.err.progress(label) as advance:
            yield advance

    clinic = examine.Clinic(options, run.machine, show_progress)
    cases, problems, warnings = examine.examine(clinic)
    if any(case.is_in_trouble for case in cases):
        from relhyg.cache.doctor.follow_up import follow_up, without_follow_up

        try:
            cases = follow_up(cases, clinic)
        except (RelhygError, OSError) as error:
            cases = without_follow_up(cases, describe(error))
            problems.append(describe(error))
    found = diagnosis.diagnose_all(cases)

    report = doctor_report.DoctorReport(found, problems, options, run.machine)
    if run.format == "json":
        run.out.json(doctor_report.as_json(report))
    else:
        doctor_report.show(run.out, report)
    for warning in warnings:
        run.warn(warning)
    for problem in problems:
        run.complain(problem)
    if problems:
        return Exit.UNFINISHED
    return Exit.CHECK_FAILED if any(each.does_not_load for each in found) else Exit.DONE
