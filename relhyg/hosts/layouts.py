"""The table of places where OpenCode keeps plugins."""

import hashlib
import re
from collections.abc import Callable
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

import platformdirs

from relhyg.cache.safety import guard
from relhyg.hosts import structure
from relhyg.npm.spec import NAME, Kind, Spec
from relhyg.system.machine import Machine

HOST = "opencode"


class Style(Enum):
    """How a layout is filled."""

    BUN = auto()  # one shared tree, beside the host's package.json and bun.lock
    USER = auto()  # one shared tree, beside the user's own package.json
    PER_SPEC = auto()
    GENERATIONS = auto()

    @property
    def is_flat(self) -> bool:
        return self in (Style.BUN, Style.USER)


class Layout(NamedTuple):
    name: str
    platform: str | None  # None: all
    base: Callable[[Machine], Path]
    parent: str
    names: re.Pattern[str]
    structure: guard.Structure
    style: Style


def xdg_cache(machine: Machine) -> Path:
    return machine.folder("XDG_CACHE_HOME", ".cache")


def xdg_config(machine: Machine) -> Path:
    return machine.folder("XDG_CONFIG_HOME", ".config")


def _library_caches(machine: Machine) -> Path:
    return machine.home / "Library" / "Caches"


def _local_app_data(machine: Machine) -> Path:
    return Path(machine.env.get("LOCALAPPDATA") or platformdirs.user_data_dir())


def _app_data(machine: Machine) -> Path:
    return Path(machine.env.get("APPDATA") or platformdirs.user_data_dir(roaming=True))


_PACKAGE = re.compile(rf"(?!node_modules$){NAME}", re.ASCII)
# A name with or without a selector, an address (`:` is `_` on Windows), or `user/repository`.
_SPEC = re.compile(
    rf"(?!node_modules(?:/|$))(?:{NAME}(?:@.*)?|[A-Za-z+]+[:_].+|[\w-][\w.-]*/[\w.-]+(?:#.*)?)",
    re.ASCII,
)
_USER = ("node_modules", _PACKAGE, structure.unneeded_package, Style.USER)
_BUN = ("node_modules", _PACKAGE, structure.flat_package, Style.BUN)
_PER_SPEC = ("packages", _SPEC, structure.install, Style.PER_SPEC)
_GENERATIONS = ("npm", _SPEC, structure.generation_folder, Style.GENERATIONS)

# Where two rows lead to one folder the first counts, so the most cautious come first.
LAYOUTS = (
    Layout("config", None, xdg_config, *_USER),
    Layout("appdata", "win32", _app_data, *_USER),
    Layout("npm", None, xdg_cache, *_GENERATIONS),
    Layout("packages", None, xdg_cache, *_PER_SPEC),
    Layout("flat", None, xdg_cache, *_BUN),
    Layout("macos-packages", "darwin", _library_caches, *_PER_SPEC),
    Layout("macos-flat", "darwin", _library_caches, *_BUN),
    Layout("localappdata-packages", "win32", _local_app_data, *_PER_SPEC),
    Layout("localappdata-flat", "win32", _local_app_data, *_BUN),
)


class Site(NamedTuple):
    """A layout on this machine."""

    layout: str
    style: Style
    zone: guard.Zone

    def path(self, key: str = "") -> Path:
        """As OpenCode spells it, with no link resolved."""
        return self.zone.root.given / self.zone.parent / key


def sites(machine: Machine) -> list[Site]:
    found: dict[Path, Site] = {}
    for row in LAYOUTS:
        if row.platform in (None, machine.platform):
            root = guard.Root.at(row.base(machine) / HOST, machine.home)
            zone = guard.Zone(root, HOST, row.parent, row.names, row.structure)
            found.setdefault(zone.folder, Site(row.name, row.style, zone))
    return list(found.values())


def keys_for(spec: Spec, style: Style, *, windows: bool) -> list[str]:
    """The folders, below a per-spec layout's parent, that OpenCode may install a spec in."""
    if style is Style.GENERATIONS and spec.kind is Kind.GIT:
        return [_git_key(spec.raw)]
    keys = [spec.raw]
    if spec.is_bare:
        # OpenCode 1 has a second loader that installs the bare name as it stands.
        keys = [f"{spec.raw}@latest", *(keys if style is Style.PER_SPEC else ())]
    elif style is Style.GENERATIONS and spec.raw == f"{spec.name}@":
        keys = [f"{spec.raw}*"]
    if windows:
        keys = [re.sub(r'[<>:"|?*\x00-\x1f]', "_", key).replace("\\", "/") for key in keys]
    return ["/".join(part for part in key.split("/") if part not in ("", ".")) for key in keys]


def _git_key(raw: str) -> str:
    address = re.sub(r"(?i)\.git$", "", unquote(raw.partition("#")[0]))
    slug = re.sub(r"[^a-zA-Z0-9._-]+", "-", re.split(r"[/:\\]", address)[-1]).strip("-")
    digest = hashlib.sha256(raw.encode(errors="replace")).hexdigest()
    return f"git-{slug or 'repository'}-{digest[:12]}"
