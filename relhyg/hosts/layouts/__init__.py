"""The table of layouts. A layout is one place where, and one way in which, hosts keep plugins."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from relhyg.hosts.host import Host
from relhyg.hosts.layouts.flat import BunTree, UserTree
from relhyg.hosts.layouts.generations import Generations
from relhyg.hosts.layouts.kind import LayoutKind, Site
from relhyg.hosts.layouts.per_spec import PerSpec
from relhyg.system.machine import Machine
from relhyg.system.root import Root


class Layout(NamedTuple):
    name: str
    platform: str | None  # None for all
    root: Callable[[Host, Machine], Path]
    kind: LayoutKind


def _library_caches(host: Host, machine: Machine) -> Path:
    return machine.home / "Library" / "Caches" / host.name


def _local_app_data(host: Host, machine: Machine) -> Path:
    return _windows_folder("LOCALAPPDATA", machine) / host.name


def _app_data(host: Host, machine: Machine) -> Path:
    return _windows_folder("APPDATA", machine) / host.name


def _windows_folder(variable: str, machine: Machine) -> Path:
    import platformdirs  # It is slow to import, and other systems do without it here.

    is_roaming = variable == "APPDATA"
    return Path(machine.env.get(variable) or platformdirs.user_data_dir(roaming=is_roaming))


# Where two rows lead to one folder the first counts, so the most cautious come first.
LAYOUTS = (
    Layout("config", None, Host.config_folder, UserTree()),
    Layout("appdata", "win32", _app_data, UserTree()),
    Layout("npm", None, Host.cache_folder, Generations()),
    Layout("packages", None, Host.cache_folder, PerSpec()),
    Layout("flat", None, Host.cache_folder, BunTree()),
    Layout("macos-packages", "darwin", _library_caches, PerSpec()),
    Layout("macos-flat", "darwin", _library_caches, BunTree()),
    Layout("localappdata-packages", "win32", _local_app_data, PerSpec()),
    Layout("localappdata-flat", "win32", _local_app_data, BunTree()),
)


def sites(host: Host, machine: Machine) -> list[Site]:
    """Returns the host's layouts on this machine, whether or not their folders exist."""
    by_folder: dict[Path, Site] = {}
    for layout in LAYOUTS:
        if layout.name in host.layouts and layout.platform in (None, machine.platform):
            root = Root.at(layout.root(host, machine), machine.home)
            site = Site(host, layout.name, layout.kind, root)
            by_folder.setdefault(site.folder, site)
    return list(by_folder.values())
