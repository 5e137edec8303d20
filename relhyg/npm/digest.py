"""What a registry last said about a package, kept on disk. A bad cache only costs time."""

import contextlib
import hashlib
from pathlib import Path

import msgspec

from relhyg.errors import FileError
from relhyg.npm.packument import Packument
from relhyg.system import files

FRESH_SECONDS = 300
_SIZE_LIMIT = 32 * files.MIB


class Digest(msgspec.Struct):
    packument: Packument
    is_whole: bool  # Otherwise it holds the latest release alone.
    etag: str | None
    checked_at: float

    def is_fresh(self, now: float) -> bool:
        return 0 <= now - self.checked_at < FRESH_SECONDS


class Store:
    def __init__(self, own_cache: Path) -> None:
        self._folder = own_cache / "digests-1"

    def _path(self, key: str) -> Path:
        return self._folder / hashlib.sha256(key.encode(errors="replace")).hexdigest()

    def read(self, key: str) -> Digest | None:
        try:
            data = files.read_bytes(self._path(key), _SIZE_LIMIT)
            return msgspec.json.decode(data, type=Digest) if data else None
        except (FileError, msgspec.DecodeError, ValueError, RecursionError):
            return None

    def write(self, key: str, digest: Digest) -> None:
        with contextlib.suppress(OSError):
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            files.write_atomically(self._path(key), msgspec.json.encode(digest))
