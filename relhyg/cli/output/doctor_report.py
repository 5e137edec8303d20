"""The text and the JSON of `doctor`."""

import itertools
import re
import shlex
import textwrap
from collections.abc import Sequence
from typing import NamedTuple

from relhyg.cache.doctor.values import DEFAULT_TIMEOUT, Diagnosis, DoctorOptions, Remedy, Role
from relhyg.cli.output.paths import shortened
from relhyg.cli.output.terminal import Terminal, Text, counted, harmless
from relhyg.hosts.trial import Load
from relhyg.system.machine import Machine

_INDENT = 2
_LABEL_WIDTH = 8
_PLAIN_WORD = re.compile(r"[\w./:\\-][\w@./:\\-]*")
_HEADLINES = {
    Load.LOADED: Text("loads", "green"),
    Load.FAILED: Text("fails to load", "red"),
    Load.SKIPPED: Text("is skipped", "red"),
    Load.HUNG: Text("hangs", "red"),
    Load.CRASHED: Text("crashes the host", "red"),
    Load.MISSING: Text("is not installed", "yellow"),
    Load.UNKNOWN: Text("was not judged", "yellow"),
}


class DoctorReport(NamedTuple):
    diagnoses: Sequence[Diagnosis]
    problems: Sequence[str]
    options: DoctorOptions
    machine: Machine


def as_json(report: DoctorReport) -> dict[str, object]:
    document: dict[str, object] = {"plugins": [_as_json(each, report) for each in report.diagnoses]}
    if report.problems:
        document["error"] = "; ".join(report.problems)
    return document


def show(out: Terminal, report: DoctorReport) -> None:
    if not report.diagnoses:
        if not report.problems:
            out.paragraph("No config names a plugin here. Run doctor where you start OpenCode.")
        return
    for _, of_one_host in itertools.groupby(report.diagnoses, lambda each: each.case.host):
        # What needs attention comes last, where it stays on the screen.
        in_order = sorted(of_one_host, key=lambda each: each.does_not_load)
        _show_host(out, in_order[0], report)
        for diagnosis in in_order:
            out.line()
            _show_plugin(out, diagnosis, report)
        out.line()
    out.paragraph(_summary(report.diagnoses))
    if all(each.load is Load.LOADED for each in report.diagnoses):
        out.paragraph("If you are waiting for a fix, `relhyg clean-cache` looks for updates.")


def command_line(remedy: Remedy, report: DoctorReport) -> str | None:
    """Repeats the user's flags, so that the command sees the same host and registry."""
    if not remedy.command:
        return None
    options = report.options
    repeated = {"--host-program": options.host.program, "--host-version": options.host.version}
    if remedy.command[0] == "clean-cache":
        repeated["--registry"] = options.registry
        if options.timeout != DEFAULT_TIMEOUT:
            repeated["--timeout"] = f"{options.timeout:g}"
    words = ["relhyg", *remedy.command]
    for flag, value in repeated.items():
        if value:
            words += [flag, value]
    if report.machine.is_windows:
        return " ".join(word if _PLAIN_WORD.fullmatch(word) else f'"{word}"' for word in words)
    return shlex.join(words)


def _as_json(diagnosis: Diagnosis, report: DoctorReport) -> dict[str, object]:
    case, remedy = diagnosis.case, diagnosis.remedy
    command = command_line(remedy, report) if remedy else None
    advice = remedy.text if remedy else None
    if command:
        advice = f"{advice}: `{command}`"
    return {
        "name": case.name,
        "spec": case.request.spec.raw,
        "host": case.host.name,
        "host_version": case.installed.version,
        "source": case.request.source,
        "path": _path_of(diagnosis),
        "version": case.entry.version if case.entry else None,
        "load": diagnosis.load,
        "error": diagnosis.error,
        "cause": diagnosis.cause,
        "remedy": advice,
        "command": command,
    }


def _path_of(diagnosis: Diagnosis) -> str | None:
    entry = diagnosis.case.entry
    if entry is None or entry.lacks_folder:
        return None
    return str(entry.site.path(entry.copy.key))


def _show_host(out: Terminal, diagnosis: Diagnosis, report: DoctorReport) -> None:
    case = diagnosis.case
    title = f"{case.host.title} {case.installed.version or ''}".strip()
    program = case.installed.program
    place = f" ({shortened(program.path, report.machine.home)})" if program else ""
    out.line(Text(title, "bold"), place)


def _show_plugin(out: Terminal, diagnosis: Diagnosis, report: DoctorReport) -> None:
    case, remedy = diagnosis.case, diagnosis.remedy
    release = case.entry.release if case.entry else None
    title = f"{case.name} {release}" if release else case.name
    out.line(Text(title, "bold"), " ", _HEADLINES[diagnosis.load])

    config = case.request.source
    if case.request.spec.raw != case.name:
        config = f"{config}, as {case.request.spec.raw}"
    rows = {
        "config": config,
        "note": case.listing.note if case.listing.role is not Role.IGNORED else None,
        "copy": _path_of(diagnosis),
        "error": diagnosis.error,
        "cause" if diagnosis.does_not_load else "remark": diagnosis.cause,
        "remedy": remedy.text if remedy else None,
    }
    for label, text in rows.items():
        if text:
            _show_row(out, label, shortened(text, report.machine.home))
    if remedy and (command := command_line(remedy, report)):
        # It is not wrapped, so that it can be copied.
        out.line(_label("run"), Text(command, "cyan"))


def _show_row(out: Terminal, label: str, text: str) -> None:
    text = harmless(text)  # Masking would miss a secret that wrapping has split.
    lines = [text]
    if out.width:
        room = max(out.width - _INDENT - _LABEL_WIDTH - 1, 20)
        lines = textwrap.wrap(text, room, break_long_words=False, break_on_hyphens=False)
    for number, line in enumerate(lines):
        out.line(_label("" if number else label), line)


def _label(text: str) -> Text:
    return Text(" " * _INDENT + text.ljust(_LABEL_WIDTH), "dim")


def _summary(diagnoses: Sequence[Diagnosis]) -> str:
    loaded = sum(each.load is Load.LOADED for each in diagnoses)
    failing = sum(each.does_not_load for each in diagnoses)
    unjudged = len(diagnoses) - loaded - failing
    parts = []
    if loaded:
        parts.append(counted(loaded, "plugin loads", "plugins load"))
    if failing:
        parts.append(counted(failing, "plugin does not load", "plugins do not load"))
    if unjudged:
        parts.append(counted(unjudged, "plugin was not judged", "plugins were not judged"))
    return f"{', '.join(parts)}."
