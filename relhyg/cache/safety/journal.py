"""The undo journal: one record beside each entry in the trash. Later releases must read it."""

from datetime import datetime
from pathlib import Path

import msgspec

from relhyg.errors import FileError
from relhyg.system import files

FORMAT = 1


class Line(msgspec.Struct):
    """A member that was taken out of the flat layout's package.json or bun.lock."""

    file: str
    parents: tuple[str, ...]
    key: str
    value: str  # JSON text, as it stood


class Record(msgspec.Struct, kw_only=True):
    format: int = FORMAT
    purged_at: datetime  # the same for all entries of one run
    layout: str
    key: str
    name: str
    spec: str
    version: str | None
    state: str
    defect: str | None = None
    lines: list[Line] = []
    is_leftover: bool = False  # an old generation, a staging folder or a stray


class _Header(msgspec.Struct):
    format: int


def write(path: Path, record: Record) -> None:
    files.write_atomically(path, msgspec.json.format(msgspec.json.encode(record)) + b"\n")


def read(path: Path) -> Record | None:
    data = files.read_bytes(path)
    if data is None:
        return None
    try:
        found = msgspec.json.decode(data, type=_Header).format
        if found != FORMAT:
            raise FileError(path, f"has format {found}, which needs a newer relhyg")
        record = msgspec.json.decode(data, type=Record)
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        raise FileError(path, f"is damaged ({error})") from None
    record.purged_at = record.purged_at.astimezone()
    return record
