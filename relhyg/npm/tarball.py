"""Reads a package's tarball as a stream. It unpacks nothing, and refuses what is not sound."""

import gzip
import re
import tarfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, NamedTuple

from relhyg.errors import FileError
from relhyg.system import files

PACKED_LIMIT = 512 * files.MIB
UNPACKED_LIMIT = 1024 * files.MIB
MAX_ENTRIES = 100_000
MAX_PATH = 1024
CHUNK_SIZE = files.MIB
_DAMAGE = (tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError, ValueError, RecursionError)
_ABSOLUTE = re.compile(r"[/\\]|[A-Za-z]:")


class PackedFile(NamedTuple):
    path: str  # without the top folder, which npm drops
    is_link: bool
    chunks: Iterator[bytes]  # its content, which can be read only until the next file is taken


class _BoundedGzip(gzip.GzipFile):
    """tarfile reads an extended header whole, however large it claims to be."""

    def read(self, size: int | None = -1) -> bytes:
        if size is None or not 0 <= size <= CHUNK_SIZE:
            raise tarfile.HeaderError("a header is too large")
        return super().read(size)


def read(tarball: Path, label: str) -> Iterator[PackedFile]:
    """Yields each file and link. Errors call the tarball by its `label`.

    Damage can show as late as the last byte, so trust nothing before the iteration has ended.
    """
    if tarball.stat().st_size > PACKED_LIMIT:
        raise files.too_large(label, PACKED_LIMIT)
    try:
        with _BoundedGzip(tarball) as stream, tarfile.TarFile(fileobj=stream) as archive:
            for member in _members(archive, label):
                path = _path_inside(member, label)
                if member.isdir() or not path:
                    continue
                if member.isreg():
                    yield PackedFile(path, False, _chunks(archive.extractfile(member), label))
                else:
                    yield PackedFile(path, True, iter(()))
            _read_padding(stream, label)
    except _DAMAGE as error:
        raise _damaged(label, error) from None


def _members(archive: tarfile.TarFile, label: str) -> Iterator[tarfile.TarInfo]:
    count = 0
    while member := archive.next():
        archive.members.clear()  # type: ignore[attr-defined]  # It would keep every header.
        count += 1
        if count > MAX_ENTRIES:
            raise FileError(label, f"holds more than the limit of {MAX_ENTRIES:,} entries")
        # The header tells the size, so a bomb is refused before it is inflated.
        if member.offset_data + member.size > UNPACKED_LIMIT:
            raise _unpacks_too_large(label)
        if member.size < 0:
            raise tarfile.HeaderError("a size is negative")
        yield member


def _path_inside(member: tarfile.TarInfo, label: str) -> str:
    """Returns the member's path in the package, and refuses one that could do harm."""
    name = member.name
    if len(name) > MAX_PATH:
        raise FileError(label, f"has a path longer than the limit of {MAX_PATH:,} characters")
    steps = _steps(name)
    if _ABSOLUTE.match(name) or ".." in steps:
        raise FileError(label, f"has a path that leaves its folder ({name})")

    is_link = member.issym() or member.islnk()
    if is_link and _leads_outside(member):
        raise FileError(label, f"has a link that leaves its folder ({name})")
    if member.issparse() or not (is_link or member.isreg() or member.isdir()):
        raise FileError(label, f"has an entry that is no ordinary file or folder ({name})")
    # npm drops the first step even if it is `.`.
    _, _, below_top = name.partition("/")
    return "/".join(_steps(below_top))


def _steps(path: str) -> list[str]:
    return [step for step in re.split(r"[/\\]", path) if step not in ("", ".")]


def _leads_outside(link: tarfile.TarInfo) -> bool:
    if _ABSOLUTE.match(link.linkname):
        return True
    # A symbolic link starts from its own folder, and a hard link from the archive's root.
    depth = len(_steps(link.name)) - 1 if link.issym() else 0
    for step in _steps(link.linkname):
        depth += -1 if step == ".." else 1
        if depth < 1:
            return True
    return False


def _chunks(content: IO[bytes] | None, label: str) -> Iterator[bytes]:
    try:
        while content and (chunk := content.read(CHUNK_SIZE)):
            yield chunk
    except _DAMAGE as error:
        raise _damaged(label, error) from None


def _read_padding(stream: gzip.GzipFile, label: str) -> None:
    """Reads to the end, where gzip has its checksum.

    tarfile takes a damaged header for the end of the archive, so only zeros may follow.
    """
    while chunk := stream.read(CHUNK_SIZE):
        if chunk.count(0) != len(chunk):
            raise tarfile.HeaderError("a header is invalid")
        if stream.tell() > UNPACKED_LIMIT:
            raise _unpacks_too_large(label)


def _unpacks_too_large(label: str) -> FileError:
    return FileError(label, f"unpacks to more than the limit of {files.size(UNPACKED_LIMIT)}")


def _damaged(label: str, error: Exception) -> FileError:
    cause = "it is cut short" if isinstance(error, EOFError) else str(error)
    return FileError(label, f"is damaged, or is not a gzipped tarball ({cause})")
