"""The four checks that a path must pass before anything moves or deletes it."""

import os
import re
from collections.abc import Callable
from enum import IntEnum
from pathlib import Path
from typing import NamedTuple

from relhyg.errors import RelhygError, describe
from relhyg.system import disk

MIN_ROOT_DEPTH = 2

# Given the zone's root and a path, says what is wrong with the path's content, if anything.
Structure = Callable[[Path, Path], str | None]


class Layer(IntEnum):
    DEPTH = 1
    NAME = 2
    PARENT = 3
    STRUCTURE = 4


class Refusal(RelhygError):
    def __init__(self, layer: Layer, cause: str) -> None:
        super().__init__(f"refused by guard layer {layer} ({layer.name.lower()}): {cause}")
        self.layer = layer


class Root(NamedTuple):
    """A folder whose links, at or above it, are the user's choice and were resolved once."""

    given: Path
    real: Path
    holds_home: bool

    @classmethod
    def at(cls, given: Path, home: Path) -> "Root":
        real = Path(os.path.realpath(given))
        return cls(given, real, Path(os.path.realpath(home)).is_relative_to(real))


class Zone(NamedTuple):
    """Where changes are allowed: `<root>/<parent>/<key>`, for keys that match `names`."""

    root: Root
    root_name: str
    parent: str
    names: re.Pattern[str]
    structure: Structure

    @property
    def folder(self) -> Path:
        return self.root.real / self.parent


class Approved(NamedTuple):
    """Made by this module alone."""

    zone: Zone
    key: str
    path: Path
    must_exist: bool


def approve(zone: Zone, key: str, *, must_exist: bool = True) -> Approved:
    approved = Approved(zone, key, zone.folder / key, must_exist)
    recheck(approved)
    if disk.is_folder(approved.path):
        _check_for_checkouts(approved.path)
    return approved


def recheck(approved: Approved) -> None:
    """All four layers again; only the search of the whole tree is not repeated."""
    zone, key, path, must_exist = approved
    check_depth(zone.root)
    strays = {"", ".", ".."} & set(re.split(r"[/\\]", key))
    if strays or not key.isprintable() or not zone.names.fullmatch(key):
        raise Refusal(Layer.NAME, f"{key} is not a name that belongs in {zone.parent}")
    check_parent(zone, path)
    if must_exist or os.path.lexists(path):
        _check_structure(zone, path)


def check_depth(root: Root) -> None:
    if not root.given.is_absolute():
        raise Refusal(Layer.DEPTH, f"{root.given} is a relative path")
    if len(root.real.parts) - 1 < MIN_ROOT_DEPTH:
        raise Refusal(Layer.DEPTH, f"{root.real} is too close to the root of its drive")
    if root.holds_home:
        raise Refusal(Layer.DEPTH, f"{root.real} is or holds your home folder")


def check_parent(zone: Zone, path: Path) -> None:
    root = zone.root
    if root.given.name != zone.root_name or not path.is_relative_to(zone.folder):
        raise Refusal(Layer.PARENT, f"{path} is not inside {zone.root_name}/{zone.parent}")
    if Path(os.path.realpath(root.real)) != root.real:
        raise Refusal(Layer.PARENT, f"{root.real} has become a link")
    for step in disk.steps(root.real, path.parent):
        if disk.is_link(step):
            raise Refusal(Layer.PARENT, f"{step} is a link")
        if disk.is_checkout(step):
            raise Refusal(Layer.PARENT, f"{step} is a git checkout")


def _check_structure(zone: Zone, path: Path) -> None:
    if disk.is_link(path):
        raise Refusal(Layer.STRUCTURE, f"{path} is a link")
    if disk.is_checkout(path):
        raise Refusal(Layer.STRUCTURE, f"{path} is a git checkout")
    if flaw := zone.structure(zone.root.real, path):
        raise Refusal(Layer.STRUCTURE, flaw)
    below_root = os.path.join(zone.root.real, "")
    for mount in disk.mount_points():
        if mount.startswith(below_root) and (
            path.is_relative_to(mount) or Path(mount).is_relative_to(path)
        ):
            raise Refusal(Layer.STRUCTURE, f"{mount} is a mount point")


def _check_for_checkouts(path: Path) -> None:
    try:
        for folder, content in disk.walk(path):
            if ".git" in [item.name for item in content]:
                raise Refusal(Layer.STRUCTURE, f"{folder} is a git checkout")
    except OSError as error:
        raise Refusal(Layer.STRUCTURE, f"it cannot be inspected ({describe(error)})") from None
