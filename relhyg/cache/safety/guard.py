"""The four checks that a path must pass before anything moves or deletes it."""

import os
import re
from collections.abc import Callable
from enum import IntEnum
from pathlib import Path
from typing import NamedTuple

from relhyg.errors import RelhygError, describe
from relhyg.hosts.layouts.kind import Site
from relhyg.system import disk
from relhyg.system.machine import Machine
from relhyg.system.root import Root

MIN_ROOT_DEPTH = 2


class GuardLayer(IntEnum):
    DEPTH = 1
    NAME = 2
    PARENT = 3
    STRUCTURE = 4


class Refusal(RelhygError):
    def __init__(self, layer: GuardLayer, cause: str) -> None:
        super().__init__(f"refused by guard layer {layer} ({layer.name.lower()}): {cause}")
        self.layer = layer


class Zone(NamedTuple):
    """Where changes are allowed: `<root>/<parent>/<key>`, for keys that match `keys`."""

    root: Root
    root_name: str  # what the root folder must be called
    parent: str
    keys: re.Pattern[str]
    why_not: Callable[[Path, Path], str | None]  # given the root and a path: what is wrong there

    @property
    def folder(self) -> Path:
        return self.root.real / self.parent


class Approved(NamedTuple):
    """A path that has passed the guard. Only this module makes one."""

    zone: Zone
    key: str
    path: Path
    must_exist: bool


def entries_of(site: Site) -> Zone:
    kind = site.kind
    return Zone(site.root, site.host.name, kind.parent, kind.entry_keys, kind.why_not_an_entry)


def leftovers_of(site: Site) -> Zone:
    kind = site.kind
    return Zone(site.root, site.host.name, kind.parent, kind.leftover_keys, kind.why_not_a_leftover)


def approve(zone: Zone, key: str, *, must_exist: bool = True) -> Approved:
    approved = Approved(zone, key, zone.folder / key, must_exist)
    recheck(approved)
    if disk.is_folder(approved.path):
        _check_for_checkouts(approved.path)
    return approved


def recheck(approved: Approved) -> None:
    """Runs all four layers again. Only the search of the whole tree is not repeated."""
    zone, key, path, must_exist = approved
    check_depth(zone.root)
    _check_name(zone, key)
    check_parent(zone, path)
    if must_exist or os.path.lexists(path):
        _check_structure(zone, path)


def relative_variables(machine: Machine) -> list[str]:
    """Returns a refusal for each XDG variable that would lead into the current folder."""
    refusals = []
    for variable in ("XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME"):
        if not machine.folder(variable, "").is_absolute():
            cause = f"{variable} is a relative path; make it absolute"
            refusals.append(str(Refusal(GuardLayer.DEPTH, cause)))
    return refusals


def check_depth(root: Root) -> None:
    if not root.given.is_absolute():
        raise Refusal(GuardLayer.DEPTH, f"{root.given} is a relative path")
    if len(root.real.parents) < MIN_ROOT_DEPTH:
        raise Refusal(GuardLayer.DEPTH, f"{root.real} is too close to the root of its drive")
    if root.holds_home:
        raise Refusal(GuardLayer.DEPTH, f"{root.real} is or holds your home folder")


def _check_name(zone: Zone, key: str) -> None:
    parts = re.split(r"[/\\]", key)
    stays_inside = {"", ".", ".."}.isdisjoint(parts)
    if not (stays_inside and key.isprintable() and zone.keys.fullmatch(key)):
        raise Refusal(GuardLayer.NAME, f"{key} is not a name that belongs in {zone.parent}")


def check_parent(zone: Zone, path: Path) -> None:
    root = zone.root
    if root.given.name != zone.root_name or not path.is_relative_to(zone.folder):
        raise Refusal(GuardLayer.PARENT, f"{path} is not inside {zone.root_name}/{zone.parent}")
    if Path(os.path.realpath(root.real)) != root.real:
        raise Refusal(GuardLayer.PARENT, f"{root.real} has become a link")
    for step in disk.steps(root.real, path.parent):
        if disk.is_link(step):
            raise Refusal(GuardLayer.PARENT, f"{step} is a link")
        if disk.is_checkout(step):
            raise Refusal(GuardLayer.PARENT, f"{step} is a git checkout")


def _check_structure(zone: Zone, path: Path) -> None:
    if disk.is_link(path):
        raise Refusal(GuardLayer.STRUCTURE, f"{path} is a link")
    if disk.is_checkout(path):
        raise Refusal(GuardLayer.STRUCTURE, f"{path} is a git checkout")
    if flaw := zone.why_not(zone.root.real, path):
        raise Refusal(GuardLayer.STRUCTURE, flaw)
    # A mount at or above the root is the user's choice, as a link there is.
    below_root = os.path.join(zone.root.real, "")
    for mount in disk.mount_points():
        if not mount.startswith(below_root):
            continue
        if path.is_relative_to(mount) or Path(mount).is_relative_to(path):
            raise Refusal(GuardLayer.STRUCTURE, f"{mount} is a mount point")


def _check_for_checkouts(path: Path) -> None:
    try:
        for folder, content in disk.walk(path):
            if ".git" in [item.name for item in content]:
                raise Refusal(GuardLayer.STRUCTURE, f"{folder} is a git checkout")
    except OSError as error:
        cause = f"it cannot be inspected ({describe(error)})"
        raise Refusal(GuardLayer.STRUCTURE, cause) from None
