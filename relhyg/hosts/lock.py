"""The lock that a host takes on a cache entry while it installs it.

A lock is a folder, so making it is atomic. It holds the owner's token in `meta.json`, and a
`heartbeat` file. A lock with no heartbeat for a minute may be broken.
"""

import contextlib
import hashlib
import json
import os
import socket
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from relhyg.errors import FileError
from relhyg.formats import jsonc, parsed
from relhyg.hosts.host import Host
from relhyg.system import locks
from relhyg.system.machine import Machine

PATIENCE_SECONDS = 5.0
STALE_SECONDS = 60
_OUR_TOKEN = "relhyg-"
_CLAIM = ".relhyg"


class HostLocks:
    """Takes a host's install locks.

    A `.relhyg` file beside each lets the next run detect a crash, and release the lock at once.
    The host would otherwise wait a minute for it.
    """

    def __init__(self, host: Host, machine: Machine) -> None:
        self.folder = host.state_folder(machine) / "locks"
        self._host = host
        self._patience = PATIENCE_SECONDS
        self._release_those_of_killed_runs()

    @contextlib.contextmanager
    def holding(self, entry: Path) -> Iterator[None]:
        """`entry` must be spelt as the host spells it, with no link resolved."""
        key = os.fsencode(f"npm-install:{os.path.normpath(entry)}")
        digest = hashlib.sha1(key, usedforsecurity=False).hexdigest()
        lock = self.folder / f"{digest}.lock"
        claim = lock.with_suffix(_CLAIM)
        self.folder.mkdir(parents=True, exist_ok=True)
        if lock.exists():
            self._release_those_of_killed_runs()
        try:
            with locks.exclusive(claim), self._taken(lock):
                yield
        finally:
            with contextlib.suppress(OSError):
                claim.unlink()

    @contextlib.contextmanager
    def _taken(self, lock: Path) -> Iterator[None]:
        if not locks.wait_for(lambda: _acquire(lock), self._patience):
            self._patience = 0.2  # One wait has given the host its time for all entries.
            cause = f"busy: {self._host.title} is installing it"
            raise locks.Busy(cause, "try again when it has started")
        token = _OUR_TOKEN + os.urandom(8).hex()
        try:
            _sign(lock, token)
            yield
        finally:
            if _token(lock) in (token, ""):
                _remove(lock)

    def _release_those_of_killed_runs(self) -> None:
        if not self.folder.is_absolute():
            return
        with contextlib.suppress(OSError):
            for claim in self.folder.glob(f"*{_CLAIM}"):
                if not locks.is_held(claim):
                    _remove_if_ours(claim.with_suffix(".lock"))
                    claim.unlink()


def _sign(lock: Path, token: str) -> None:
    owner = {
        "token": token,
        "pid": os.getpid(),
        "hostname": socket.gethostname(),
        "createdAt": datetime.now(UTC).isoformat(),
    }
    # The folder alone is the lock, so a full disk does not keep anyone from freeing space.
    with contextlib.suppress(OSError):
        (lock / "meta.json").write_text(json.dumps(owner))
        (lock / "heartbeat").touch()


def _remove_if_ours(lock: Path) -> None:
    # A living owner signs its lock at once, so one that stays unsigned was the killed run's.
    locks.wait_for(lambda: _token(lock) != "" or not lock.exists(), 0.5)
    token = _token(lock)
    if token == "" or token.startswith(_OUR_TOKEN):
        _remove(lock)


def _acquire(lock: Path) -> bool:
    if _make(lock):
        return True
    if not _is_stale(lock):
        return False
    # Only the owner of a second lock may break a stale one, after looking again.
    breaker = lock.with_name(f"{lock.name}.breaker")
    if not _make(breaker):
        if _is_stale(breaker):
            _remove(breaker)
        return False
    try:
        if _is_stale(lock):
            _remove(lock)
        return _make(lock)
    finally:
        _remove(breaker)


def _make(lock: Path) -> bool:
    try:
        lock.mkdir(mode=0o700)
    except FileExistsError:
        return False
    return True


def _is_stale(lock: Path) -> bool:
    for sign_of_life in (lock / "heartbeat", lock / "meta.json", lock):
        with contextlib.suppress(FileNotFoundError):
            return time.time() - sign_of_life.stat().st_mtime > STALE_SECONDS
    return False


def _token(lock: Path) -> str:
    """Returns the owner's token, or an empty string if the lock is not signed."""
    try:
        owner = jsonc.read(lock / "meta.json")
    except FileError:
        return ""
    return parsed.text_at(owner, "token") or ""


def _remove(lock: Path) -> None:
    if lock.is_symlink():
        return
    with contextlib.suppress(OSError):
        (lock / "heartbeat").unlink(missing_ok=True)
        (lock / "meta.json").unlink(missing_ok=True)
        lock.rmdir()
