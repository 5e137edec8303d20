"""What OpenCode's installers leave on disk. Each check says how a path differs from that."""

from pathlib import Path

from relhyg.errors import FileError
from relhyg.npm.tree import Tree, read_manifest
from relhyg.system import disk

_PROJECT_KEYS = {"scripts", "devDependencies", "workspaces", "main", "exports"}


def generations(entry: Path) -> list[Path]:
    """Oldest first; OpenCode 2 loads the last."""
    numbers = [name for name in disk.names(entry) if name.isascii() and name.isdigit()]
    return [entry / number for number in sorted(numbers, key=int)]


def flat_package(root: Path, path: Path) -> str | None:
    return _not_a_cache(root) or _not_a_folder(path)


def unneeded_package(root: Path, path: Path) -> str | None:
    """Beside a package.json that is the user's own."""
    tree = Tree(root)
    try:
        needed = tree.reachable(f"node_modules/{name}" for name in tree.declared())
    except (FileError, OSError) as error:
        return f"it is not known whether your package.json needs it ({error})"
    if path.relative_to(root).as_posix() in needed:
        return f"{root / 'package.json'} needs it"
    return _not_a_folder(path)


def install(root: Path, path: Path) -> str | None:
    if flaw := _not_a_cache(root) or _not_a_folder(path) or _not_a_folder(path / "node_modules"):
        return flaw
    try:
        is_project = _PROJECT_KEYS & (read_manifest(path) or {}).keys()
    except FileError as error:
        return str(error)
    return f"{path} has the package.json of a project, not of a cache" if is_project else None


def generation_folder(root: Path, path: Path) -> str | None:
    found = generations(path)
    if not found:
        return f"{path} holds no generation folder"
    return _not_a_folder(found[-1]) or install(root, found[-1])


def superseded(root: Path, path: Path) -> str | None:
    """An older generation, or a staging folder."""
    if [path] == generations(path.parent)[-1:]:
        return f"{path} is the generation that OpenCode loads"
    return _not_a_cache(root) or _not_a_folder(path)


def stray(root: Path, path: Path) -> str | None:
    if path.name == "node_modules":
        return flat_package(root, path)
    return _not_a_cache(root) or (None if path.is_file() else f"{path} is not a plain file")


def _not_a_cache(root: Path) -> str | None:
    return f"{root} is a git checkout" if disk.is_checkout(root) else None


def _not_a_folder(path: Path) -> str | None:
    return None if disk.is_folder(path) else f"{path} is not a plain folder"
