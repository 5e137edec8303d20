"""Keeps on disk a digest of what a registry last said about each package."""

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
    """A packument cut down to the fields that relhyg reads."""

    packument: Packument
    is_whole: bool  # Otherwise it holds the latest release alone.
    etag: str | None
    checked_at: float

    def is_fresh(self, now: float) -> bool:
        return 0 <= now - self.checked_at < FRESH_SECONDS


class DigestStore:
    """A cache of digests. One that cannot be read or written only costs a request."""

    def __init__(self, own_cache: Path) -> None:
        self._folder = own_cache / "digests-1"

    def read(self, key: str) -> Digest | None:
        try:
            data = files.read_bytes(self._path(key), _SIZE_LIMIT)
            if not data:
                return None
            return msgspec.json.decode(data, type=Digest)
        except (FileError, msgspec.DecodeError, ValueError, RecursionError):
            return None

    def write(self, key: str, digest: Digest) -> None:
        with contextlib.suppress(OSError):
            # Digests can describe private packages, so only the user may read them.
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            files.write_atomically(self._path(key), msgspec.json.encode(digest))

    def _path(self, key: str) -> Path:
        name = hashlib.sha256(key.encode(errors="replace")).hexdigest()
        return self._folder / name
