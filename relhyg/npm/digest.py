"""Keeps on disk a digest of what a registry last said about each package."""

import contextlib
import hashlib
import zlib
from pathlib import Path
from typing import Generic, TypeVar

import msgspec

from relhyg.errors import FileError
from relhyg.npm.packument import Packument
from relhyg.system import files

FRESH_SECONDS = 300
_SIZE_LIMIT = 32 * files.MIB
Answer = TypeVar("Answer")


class Digest(msgspec.Struct):
    """A packument cut down to the fields that relhyg reads."""

    packument: Packument
    is_whole: bool  # Otherwise it holds the latest release alone.
    etag: str | None
    checked_at: float
    release_notes: str | None = None  # the address of a web page

    def is_fresh(self, now: float) -> bool:
        return is_fresh(self.checked_at, now)


def is_fresh(checked_at: float, now: float) -> bool:
    """Whether an answer is so recent that the registry need not be asked again."""
    return 0 <= now - checked_at < FRESH_SECONDS


class _SealedAnswer(msgspec.Struct):
    """Damage can leave valid JSON, which the registry would then confirm by its intact ETag."""

    checksum: int
    answer: msgspec.Raw


class AnswerStore(Generic[Answer]):
    """A cache of answers. One that is damaged, or cannot be written, only costs a request."""

    def __init__(self, folder: Path, shape: type[Answer]) -> None:
        self._folder = folder
        self._shape = shape

    def read(self, key: str) -> Answer | None:
        path = self._path(key)
        try:
            data = files.read_bytes(path, _SIZE_LIMIT)
            if not data:
                return None
            sealed = msgspec.json.decode(data, type=_SealedAnswer)
            if sealed.checksum != _checksum(path, bytes(sealed.answer)):
                return None
            return msgspec.json.decode(sealed.answer, type=self._shape)
        except (FileError, msgspec.DecodeError, ValueError, RecursionError):
            return None

    def write(self, key: str, answer: Answer) -> None:
        path = self._path(key)
        data = msgspec.json.encode(answer)
        sealed = _SealedAnswer(_checksum(path, data), msgspec.Raw(data))
        with contextlib.suppress(OSError):
            # Answers can describe private packages, so only the user may read them.
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            files.write_atomically(path, msgspec.json.encode(sealed))

    def _path(self, key: str) -> Path:
        name = hashlib.sha256(key.encode(errors="replace")).hexdigest()
        return self._folder / name


class DigestStore(AnswerStore[Digest]):
    def __init__(self, own_cache: Path) -> None:
        super().__init__(own_cache / "digests-1", Digest)


def _checksum(path: Path, data: bytes) -> int:
    """It covers the file's name too, so that one package's answer cannot pass for another's."""
    return zlib.crc32(data, zlib.crc32(path.name.encode()))
