"""The records in the trash. Users store them, so every later release must read each format.

Format 2 added `run`, `was_displaced`, `was_covered` and `target`. A record of format 1 is read
with their defaults.
"""

from collections.abc import Collection
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import TypeVar

import msgspec

from relhyg.errors import FileError
from relhyg.system import files

FORMAT = 2
_EARLIEST = datetime(2020, 1, 1, tzinfo=UTC)
_CLOCK_ERROR = timedelta(days=366)
Stored = TypeVar("Stored")
# Sorts runs, oldest first. The clock counts only among records of format 1, which have no number.
Order = tuple[int, datetime]


class Line(msgspec.Struct):
    """A member that was taken out of the flat layout's package.json or bun.lock."""

    file: str
    parents: tuple[str, ...]
    key: str
    value: str  # JSON text, as it stood


class Record(msgspec.Struct, kw_only=True):
    """Describes the copy that lies beside it."""

    format: int = FORMAT
    run: int = 0  # counts up with each run that changes a cache
    purged_at: datetime  # the same for all entries of one run
    layout: str
    key: str
    name: str
    spec: str
    version: str | None
    state: str
    defect: str | None = None
    lines: list[Line] = []
    is_leftover: bool = False  # an old generation, a staging folder, a stray or a dependency
    was_displaced: bool = False  # by a restore
    was_covered: bool | None = None  # A copy in another layout was loaded in its place.
    target: str | None = None  # the version or commit that was to replace it

    @property
    def order(self) -> Order:
        return self.run, self.purged_at

    def has_plausible_date(self, now: datetime) -> bool:
        return _EARLIEST <= self.purged_at <= now + _CLOCK_ERROR


class LastPurge(msgspec.Struct, kw_only=True):
    format: int = FORMAT
    run: int
    purged_at: datetime


class _Header(msgspec.Struct):
    format: int


def write(path: Path, stored: msgspec.Struct) -> None:
    files.write_atomically(path, msgspec.json.format(msgspec.json.encode(stored)) + b"\n")


def read(path: Path, shape: type[Stored], formats: Collection[int]) -> Stored | None:
    """Reads any of relhyg's files in the trash. Returns None if there is no such file."""
    data = files.read_bytes(path)
    if data is None:
        return None
    try:
        found = msgspec.json.decode(data, type=_Header).format
        if found not in formats:
            raise FileError(path, f"has format {found}, which needs a newer relhyg")
        return msgspec.json.decode(data, type=shape)
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        raise FileError(path, f"is damaged ({error})") from None


def read_record(path: Path) -> Record | None:
    record = read(path, Record, formats=(1, FORMAT))
    if record and "\0" in record.key + record.name:
        raise FileError(path, "is damaged (no path holds a NUL)")
    if record:
        record.purged_at = _with_time_zone(record.purged_at)
    return record


def read_last_purge(path: Path) -> Order | None:
    """Returns None if the file is missing or damaged: the records then show the last purge."""
    try:
        text = files.read_text(path) or ""
        if not text.startswith("{"):  # Format 1 holds a bare date.
            return 0, _with_time_zone(datetime.fromisoformat(text))
        last = read(path, LastPurge, formats=(FORMAT,))
    except (FileError, ValueError):
        return None
    return (last.run, _with_time_zone(last.purged_at)) if last else None


def _with_time_zone(date: datetime) -> datetime:
    return date if date.tzinfo else date.replace(tzinfo=UTC)
