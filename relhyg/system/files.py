"""Bounded reads and atomic writes."""

import contextlib
import json
import os
import stat
from pathlib import Path

from relhyg.errors import FileError, UnreadableFile

MIB = 1024 * 1024
SETTINGS_LIMIT = 8 * MIB
_PLAIN_ASCII = b"\t\n" + bytes(range(32, 127))


def read_bytes(path: Path | str, limit: int = SETTINGS_LIMIT) -> bytes | None:
    """A file's content, or None if there is no such file."""
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            # People silence a settings file by pointing it at the null device.
            if stat.S_ISCHR(status.st_mode):
                return b""
            raise FileError(path, "not a regular file")
        if status.st_size > limit:
            raise too_large(path, limit)
        with open(path, "rb", buffering=0) as file:
            return file.read()
    except (FileNotFoundError, NotADirectoryError, ValueError):  # No name holds a NUL.
        return None
    except OSError as error:
        raise UnreadableFile(path, f"cannot be read ({error.strerror})") from error


def too_large(source: object, limit: int) -> FileError:
    return FileError(source, f"larger than the limit of {size(limit)}")


def refuse_conflict(text: str, source: object) -> None:
    offset = f"\n{text}".find("\n<<<<<<< ")
    if offset >= 0:
        raise FileError(source, "has merge conflict markers", line_at(text, offset))


def line_at(text: str, offset: int) -> int:
    return text.count("\n", 0, max(offset, 0)) + 1


def decode(data: bytes, errors: str = "replace") -> str:
    """UTF-8, or whatever a byte order mark announces."""
    return data.decode(json.detect_encoding(data), errors)


def is_plain_ascii(text: str) -> bool:
    """Far quicker than a search for unprintable characters, and mostly spares one."""
    return text.isascii() and not text.encode().translate(None, _PLAIN_ASCII)


def read_text(path: Path | str, limit: int = SETTINGS_LIMIT) -> str | None:
    data = read_bytes(path, limit)
    return None if data is None else decode(data)


def write_atomically(path: Path, data: bytes, drafts: Path | None = None) -> None:
    """Readers, and a kill at any moment, see the old content or the new."""
    draft = (drafts or path.parent) / f".{path.name}.relhyg-{os.urandom(4).hex()}"
    try:
        with open(draft, "xb") as file:
            file.write(data)
        with contextlib.suppress(FileNotFoundError):
            os.chmod(draft, stat.S_IMODE(os.stat(path).st_mode))
        os.replace(draft, path)
    except BaseException:
        draft.unlink(missing_ok=True)
        raise


def size(count: int) -> str:
    for unit, scale in (("GiB", 1024 * MIB), ("MiB", MIB), ("KiB", 1024)):
        if count >= scale:
            return f"{count / scale:.1f}".removesuffix(".0") + f" {unit}"
    return f"{count} B"
