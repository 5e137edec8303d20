"""Compares an installed package's files with those that were published."""

import io
import os
from pathlib import Path, PurePosixPath

from relhyg.formats import parsed
from relhyg.npm.tree import Manifest
from relhyg.system import disk

_MAX_MEMBERS = 200_000


def seems_short(folder: Path, published: Manifest) -> bool:
    """Tells whether it has fewer files than the registry counts.

    That is no proof of damage: the count includes a tarball's folders, links and repeated names.
    """
    dist = parsed.table(published, "dist")
    expected = dist.get("fileCount")
    if not isinstance(expected, int):
        return False
    found: list[os.DirEntry[str]] = []
    for _, content in disk.walk(folder):
        found += [item for item in content if not item.is_dir(follow_symlinks=False)]
        if len(found) >= expected:
            return False
    size = sum(item.stat(follow_symlinks=False).st_size for item in found)
    return size != dist.get("unpackedSize")


def first_missing(folder: Path, tarball: bytes) -> str | None:
    """Returns a file of the tarball that every installer unpacks, and that is not in the folder."""
    import tarfile  # It is slow to import, and only damage leads here.

    try:
        with tarfile.open(fileobj=io.BytesIO(tarball), mode="r|gz") as archive:
            for _, member in zip(range(_MAX_MEMBERS), archive, strict=False):
                # All lies in one folder, which is usually called `package`.
                parts = PurePosixPath(member.name).parts[1:]
                is_expected = member.isfile() and _is_always_unpacked(parts)
                if is_expected and not os.path.lexists(disk.long_path(folder.joinpath(*parts))):
                    return "/".join(parts)
    except (tarfile.TarError, OSError, EOFError, ValueError):
        return None
    return None


def _is_always_unpacked(parts: tuple[str, ...]) -> bool:
    """Installers rename or skip some dot files, and names that a file system may not take."""
    for part in parts:
        if part.startswith(".") or part == "node_modules":
            return False
        if not part.isascii() or not part.isprintable() or set(part) & set('<>:"|?*\\'):
            return False
    return bool(parts)
