"""Reads files up to a size limit, and writes them atomically."""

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
    """Returns a file's content, or None if there is no such file."""
    try:
        status = os.stat(path)
        if stat.S_ISCHR(status.st_mode):
            return b""  # People silence a settings file by pointing it at the null device.
        if not stat.S_ISREG(status.st_mode):
            raise FileError(path, "not a regular file")
        if status.st_size > limit:
            raise too_large(path, limit)
        with open(path, "rb", buffering=0) as file:
            return file.read()
    except (FileNotFoundError, NotADirectoryError):
        return None
    except ValueError:
        return None  # The path holds a NUL, which no file's name can.
    except OSError as error:
        raise UnreadableFile(path, f"cannot be read ({error.strerror})") from error


def too_large(source: object, limit: int) -> FileError:
    return FileError(source, f"larger than the limit of {size(limit)}")


def refuse_conflict(text: str, source: object) -> None:
    """Raises a FileError if git has left the markers of a merge conflict in the text."""
    # The added line break lets a marker on the first line be found too.
    offset = f"\n{text}".find("\n<<<<<<< ")
    if offset >= 0:
        raise FileError(source, "has merge conflict markers", line_at(text, offset))


def line_at(text: str, offset: int) -> int:
    return text.count("\n", 0, max(offset, 0)) + 1


def decode(data: bytes, errors: str = "replace") -> str:
    """Decodes UTF-8, or whatever encoding a byte order mark announces."""
    return data.decode(json.detect_encoding(data), errors)


def with_line_feeds(text: str) -> str:
    """Ends each line in LF, whether it ended in CRLF or in CR alone."""
    return text.replace("\r\n", "\n").replace("\r", "\n")


def is_plain_ascii(text: str) -> bool:
    """Tells whether the text holds only printable ASCII, tabs and line feeds.

    On long text this is far quicker than a search for unprintable characters.
    """
    if not text.isascii():
        return False
    other_characters = text.encode().translate(None, delete=_PLAIN_ASCII)
    return not other_characters


def read_text(path: Path | str, limit: int = SETTINGS_LIMIT) -> str | None:
    """Returns a file's text, or None if there is no such file."""
    data = read_bytes(path, limit)
    if data is None:
        return None
    return decode(data)


def write_atomically(path: Path, data: bytes, drafts: Path | None = None) -> None:
    """Replaces a file so that it is never seen half written, even if relhyg is killed.

    The content first goes to a draft, beside the file or in the folder `drafts`. A file that
    already exists keeps its permissions.
    """
    draft_folder = drafts or path.parent
    draft = draft_folder / f".{path.name}.relhyg-{os.urandom(4).hex()}"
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
    """Writes a number of bytes for people to read, such as `1.5 MiB`."""
    for unit, scale in (("GiB", 1024 * MIB), ("MiB", MIB), ("KiB", 1024)):
        if count >= scale:
            number = f"{count / scale:.1f}".removesuffix(".0")
            return f"{number} {unit}"
    return f"{count} B"
