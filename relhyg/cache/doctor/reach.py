"""Decides which lines of the configs one version of a host acts on. It reads nothing.

`hosts.config` finds all that any version would read, which is more than each one does.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from relhyg.cache.doctor.values import Listing, Role
from relhyg.cache.missing import NEVER_CACHED
from relhyg.hosts.config import Configured, Request
from relhyg.hosts.host import Host
from relhyg.system.machine import Machine

_TERMINAL_FILES = ("tui.json", "tui.jsonc", "cli.json")


class Standpoint(NamedTuple):
    """A host as it would start in the current folder."""

    host: Host
    has_service: bool | None  # True for OpenCode 2, and None if the version is not known
    machine: Machine
    repository: Path | None  # the root of the git repository around the folder


def listings(configured: Configured, here: Standpoint) -> list[Listing]:
    """Returns each plugin once. An ignored line is left out if another line loads its plugin."""
    requests = [each for each in configured.plugins if not _is_above_project(each, here)]
    in_effect: dict[tuple[Role, str], Listing] = {}
    ignored: dict[str, Listing] = {}
    for request in requests:
        role = _role_of(request, here)
        if role is Role.SERVER and (unread := _if_ignored(request, configured, here)):
            ignored[_name_of(request)] = unread
            continue
        # Of two specs for one name OpenCode 1 takes the last, and OpenCode 2 both.
        identity = _name_of(request) if here.has_service is False else request.spec.raw
        overridden = in_effect.get((role, identity))
        in_effect[role, identity] = Listing(request, role, _overriding(request, overridden))

    found = _each_spec_once(list(in_effect.values()))
    loaded_names = {_name_of(each.request) for each in found if each.role is Role.SERVER}
    found += [each for name, each in ignored.items() if name not in loaded_names]
    for request in configured.local:
        if not _is_above_project(request, here):
            found.append(Listing(request, Role.LOCAL))
    return found


def terminal_config(has_service: bool) -> str:
    return "cli.json" if has_service else "tui.json"


def _name_of(request: Request) -> str:
    return request.spec.name or request.spec.raw


def _role_of(request: Request, here: Standpoint) -> Role:
    if NEVER_CACHED.search(request.spec.raw):
        return Role.UNCACHED
    source = Path(request.source)
    chosen_file = _path_in("TUI_CONFIG", here)
    is_in_variable = request.source == here.host.variable("CLI_CONFIG_CONTENT")
    if source.name in _TERMINAL_FILES or source == chosen_file or is_in_variable:
        return Role.TERMINAL
    return Role.SERVER


def _overriding(request: Request, overridden: Listing | None) -> str | None:
    if overridden is None:
        return None
    loser = overridden.request
    if loser.spec.raw == request.spec.raw:
        return overridden.note
    return f"it overrides {loser.spec.raw} in {loser.source}"


def _each_spec_once(found: Sequence[Listing]) -> list[Listing]:
    """A plugin with two parts stands in two configs, and only its server part can be tried."""
    for_server = {each.request.spec.raw for each in found if each.role is Role.SERVER}
    kept = []
    for listing in found:
        if listing.role is not Role.TERMINAL or listing.request.spec.raw not in for_server:
            kept.append(listing)
    return kept


def _is_above_project(request: Request, here: Standpoint) -> bool:
    """OpenCode 1 looks for a project's configs only up to the root of its repository."""
    if here.has_service is not False or here.repository is None:
        return False
    source = Path(request.source)
    folder = source.parent
    if source == _path_in("CONFIG", here) or folder == _path_in("CONFIG_DIR", here):
        return False
    if folder.name in here.host.dot_folders:
        if folder.parent == here.machine.home:
            return False
        folder = folder.parent
    is_global = folder == here.host.config_folder(here.machine)
    return folder in here.repository.parents and not is_global


def _if_ignored(request: Request, configured: Configured, here: Standpoint) -> Listing | None:
    if here.has_service is None:
        return None
    if here.has_service:
        return _ignored_by_second_line(request, here)
    if request.key != "plugin":
        note = f'this version does not read the list "{request.key}"'
        return Listing(request, Role.IGNORED, note, 'the list "plugin"')
    last = _last_global_list(configured, here)
    if last and _is_global(request, here) and request.source != last:
        return Listing(request, Role.IGNORED, f"the list in {last} replaces this one", last)
    return None


def _ignored_by_second_line(request: Request, here: Standpoint) -> Listing | None:
    host, machine = here.host, here.machine
    source = Path(request.source)
    global_folder = _path_in("CONFIG_DIR", here) or host.config_folder(machine)
    usual = str(global_folder / host.config_files[0])
    if source == _path_in("CONFIG", here):
        return None
    if _is_global(request, here) and source.parent != global_folder:
        note = f"{host.variable('CONFIG_DIR')} takes the place of this config's folder"
        return Listing(request, Role.IGNORED, note, usual)
    is_old_name = source.parent == global_folder and source.name not in host.config_files
    is_in_home = source.parent in [machine.home / name for name in host.dot_folders]
    if is_old_name or (is_in_home and not machine.cwd.is_relative_to(machine.home)):
        return Listing(request, Role.IGNORED, "this version does not read that config here", usual)
    return None


def _last_global_list(configured: Configured, here: Standpoint) -> str | None:
    """OpenCode 1 does not merge the lists of the files in its global folder."""
    last = None
    for request in (*configured.plugins, *configured.local):
        is_for_server = Path(request.source).name not in _TERMINAL_FILES
        if is_for_server and request.key == "plugin" and _is_global(request, here):
            last = max(last or request.source, request.source, key=lambda s: _rank(s, here.host))
    return last


def _rank(source: str, host: Host) -> int:
    name = Path(source).name
    return host.global_config_files.index(name) if name in host.global_config_files else -1


def _is_global(request: Request, here: Standpoint) -> bool:
    source = Path(request.source)
    is_chosen = source == _path_in("CONFIG", here)
    return source.parent == here.host.config_folder(here.machine) and not is_chosen


def _path_in(variable: str, here: Standpoint) -> Path | None:
    value = here.machine.env.get(here.host.variable(variable))
    return here.machine.cwd / value if value else None
