"""Checks of a path's shape that the kinds of layout share. Each returns what is wrong, or None."""

from pathlib import Path

from relhyg.errors import FileError
from relhyg.npm.tree import read_manifest
from relhyg.system import disk

_PROJECT_KEYS = {"scripts", "devDependencies", "workspaces", "main", "exports"}


def why_not_a_cache(root: Path) -> str | None:
    return f"{root} is a git checkout" if disk.is_checkout(root) else None


def why_not_a_folder(path: Path) -> str | None:
    return None if disk.is_folder(path) else f"{path} is not a plain folder"


def why_not_a_file(path: Path) -> str | None:
    return None if path.is_file() else f"{path} is not a plain file"


def why_not_a_cached_folder(root: Path, path: Path) -> str | None:
    return why_not_a_cache(root) or why_not_a_folder(path)


def why_not_an_install(root: Path, path: Path) -> str | None:
    """An install is a folder with a node_modules, and a package.json that no person wrote."""
    if flaw := why_not_a_cached_folder(root, path) or why_not_a_folder(path / "node_modules"):
        return flaw
    try:
        manifest = read_manifest(path) or {}
    except FileError as error:
        return str(error)
    if manifest.keys() & _PROJECT_KEYS:
        return f"{path} has the package.json of a project, not of a cache"
    return None
