"""Turns what was seen of one start into a result for each candidate."""

from collections.abc import Mapping

from relhyg.formats import parsed
from relhyg.hosts.trial import complaints, witness
from relhyg.hosts.trial.complaints import Complaint
from relhyg.hosts.trial.setup import Seat, Stage
from relhyg.hosts.trial.values import Load, TrialResult
from relhyg.hosts.trial.watch import Ending, Sighting
from relhyg.npm import entry_files
from relhyg.npm.tree import place_of, read_manifest

_GENERIC_ERROR = "Plugin failed to load"


def results(stage: Stage, seen: Sighting) -> list[TrialResult]:
    """After a hang or a crash every candidate has that result; the engine finds whose it is."""
    complained = complaints.by_seat(stage, seen.events, seen.log)
    found = []
    for number, seat in enumerate(stage.seats):
        load, error = _load_and_error(stage, seat, seen, complained.get(number))
        result = TrialResult(load, complaints.tidied(error, stage, seat) if error else None, False)
        if stage.is_installed(seat):
            version = parsed.text_at(read_manifest(stage.package_folder(seat)), "version")
            install_root = stage.install_root(seat)
            result = result._replace(is_installed=True, version=version, install_root=install_root)
        if load is Load.LOADED:
            result = _with_details(result, number, stage, seen)
        found.append(result)
    return found


def _load_and_error(
    stage: Stage, seat: Seat, seen: Sighting, complaint: Complaint | None
) -> tuple[Load, str | None]:
    if seen.ending is Ending.HUNG:
        return Load.HUNG, seen.cause
    if seen.ending is Ending.CRASHED:
        logged = complaints.logged_error(seen.log) if seen.reply.server_error else None
        return Load.CRASHED, f"{seen.cause} ({logged})" if logged else seen.cause
    if stage.site.kind.traits.has_service:
        load, error = _from_row(seat, seen, complaint)
    elif complaint:
        load, error = Load.SKIPPED if complaint.is_skip else Load.FAILED, complaint.text
    else:
        load, error = _from_modules(stage, seat, seen.testimony.modules)
    if not stage.is_installed(seat):
        return Load.FAILED, error if load is Load.FAILED else "the host did not install it"
    return load, error


def _from_row(seat: Seat, seen: Sighting, complaint: Complaint | None) -> tuple[Load, str | None]:
    for row in seen.reply.rows:
        if parsed.text_at(row, "source", "target") != seat.spec.raw:
            continue
        if parsed.text_at(row, "state", "status") == "active":
            return Load.LOADED, None
        error = parsed.text_at(row, "state", "error") or _GENERIC_ERROR
        # For most failures only the log has the cause.
        return Load.FAILED, complaint.text if complaint and error == _GENERIC_ERROR else error
    if complaint:
        return Load.FAILED, complaint.text
    return Load.SKIPPED, "the host does not list it"


def _from_modules(
    stage: Stage, seat: Seat, modules: Mapping[str, object]
) -> tuple[Load, str | None]:
    """OpenCode 1 says nothing of a plugin that has no entry file, or that exports nothing."""
    inside = stage.site.kind.install_root(stage.site.root.real, seat.entry)
    prefix = f"{(inside / place_of(seat.candidate.name)).as_posix()}/"
    exported = {}
    for path, count in modules.items():
        posix = path.replace("\\", "/")
        if posix.startswith(prefix):
            exported[posix.removeprefix(prefix)] = count
    folder = stage.package_folder(seat)
    if not exported and not folder.is_symlink():
        return Load.SKIPPED, "the host found no entry file to import"
    entry = entry_files.find_server(
        folder, read_manifest(folder) or {}, stage.site.kind.traits.loader
    )
    if entry and exported.get(entry) == 0:
        return Load.SKIPPED, f"its entry file {entry} exports nothing"
    return Load.LOADED, None


def _with_details(result: TrialResult, number: int, stage: Stage, seen: Sighting) -> TrialResult:
    testimony = seen.testimony
    times = testimony.times
    if number in times and number + 1 in times:
        result = result._replace(seconds=(times[number + 1] - times[number]) / 1000)
    tools = _added(testimony.tools, number) or _between_markers(seen.reply.tool_ids, number)
    # The log does not say whose tool it dropped.
    dropped = complaints.dropped_tools(seen.log) if len(stage.seats) == 1 else ()
    agents = _added(testimony.agents, number)
    return result._replace(tools=tools, agents=agents, dropped_tools=dropped)


def _added(by_witness: Mapping[int, list[str]], number: int) -> tuple[str, ...]:
    if number not in by_witness:
        return ()
    return tuple(name for name in by_witness.get(number + 1, ()) if name not in by_witness[number])


def _between_markers(tool_ids: tuple[str, ...], number: int) -> tuple[str, ...]:
    before, after = f"{witness.MARKER_TOOL}{number}", f"{witness.MARKER_TOOL}{number + 1}"
    if before not in tool_ids or after not in tool_ids:
        return ()
    return tool_ids[tool_ids.index(before) + 1 : tool_ids.index(after)]
