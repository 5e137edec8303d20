"""OpenCode's install lock, and the lock that keeps two relhyg runs apart."""

import contextlib
import hashlib
import json
import os
import socket
import sys
import time
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from pathlib import Path

from relhyg.cache.safety import guard
from relhyg.errors import FileError, RelhygError
from relhyg.formats import jsonc, parsed
from relhyg.hosts.layouts import HOST
from relhyg.system.machine import Machine

PATIENCE_SECONDS = 5.0
OTHER_RUN_SECONDS = 30.0
STALE_SECONDS = 60
_OUR_TOKEN = "relhyg-"
_CLAIM = ".relhyg"


class Busy(RelhygError):
    pass


def _wait_for(attempt: Callable[[], bool], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not attempt():
        if time.monotonic() >= deadline:
            return False
        time.sleep(0.05)
    return True


@contextlib.contextmanager
def exclusive(path: Path, patience: float = OTHER_RUN_SECONDS) -> Iterator[None]:
    """The system releases this lock however the process ends."""
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT | getattr(os, "O_NOFOLLOW", 0), 0o600)

    def attempt() -> bool:
        try:
            if sys.platform == "win32":
                import msvcrt

                msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
            else:
                import fcntl

                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except (BlockingIOError, PermissionError):
            return False
        return True

    try:
        if not _wait_for(attempt, patience):
            raise Busy("busy: another relhyg is working on this cache", "try again")
        yield
    finally:
        os.close(descriptor)


def is_held(path: Path) -> bool:
    try:
        with exclusive(path, patience=0) if os.path.lexists(path) else contextlib.nullcontext():
            return False
    except (Busy, OSError):
        return True


class HostLocks:
    """While relhyg is at one of these it holds a claim beside it, which shows if it was killed."""

    def __init__(self, machine: Machine) -> None:
        self._folder = machine.folder("XDG_STATE_HOME", ".local/state") / HOST / "locks"
        self._patience = PATIENCE_SECONDS
        self._release_abandoned()

    def _release_abandoned(self) -> None:
        """OpenCode would wait a minute for the lock of a run that was killed."""
        with contextlib.suppress(OSError):
            for claim in self._folder.glob(f"*{_CLAIM}") if self._folder.is_absolute() else ():
                lock = claim.with_suffix(".lock")
                if not is_held(claim):
                    # A living holder signs its lock at once.
                    _wait_for(lambda: bool(_token(lock)) or not lock.exists(), 0.5)  # noqa: B023
                    if _token(lock) == "" or _token(lock).startswith(_OUR_TOKEN):
                        _remove(lock)
                    claim.unlink()

    @contextlib.contextmanager
    def holding(self, entry: Path) -> Iterator[None]:
        """`entry` is spelt as the host spells it, with no link resolved."""
        if not self._folder.is_absolute():
            raise guard.Refusal(guard.Layer.DEPTH, "XDG_STATE_HOME is a relative path")
        key = os.fsencode(f"npm-install:{os.path.normpath(entry)}")
        lock = self._folder / f"{hashlib.sha1(key, usedforsecurity=False).hexdigest()}.lock"
        self._folder.mkdir(parents=True, exist_ok=True)
        if lock.exists():
            self._release_abandoned()
        try:
            with exclusive(lock.with_suffix(_CLAIM)), self._taken(lock):
                yield
        finally:
            with contextlib.suppress(OSError):
                lock.with_suffix(_CLAIM).unlink()

    @contextlib.contextmanager
    def _taken(self, lock: Path) -> Iterator[None]:
        if not _wait_for(lambda: _acquire(lock), self._patience):
            self._patience = 0.2  # One wait has given the host its time for all entries.
            raise Busy("busy: OpenCode is installing it", "try again when it has started")
        token = _OUR_TOKEN + os.urandom(8).hex()
        try:
            created = datetime.now(UTC).isoformat()
            holder = {"pid": os.getpid(), "hostname": socket.gethostname(), "createdAt": created}
            (lock / "meta.json").write_text(json.dumps({"token": token, **holder}))
            (lock / "heartbeat").touch()
            yield
        finally:
            if _token(lock) in (token, ""):
                _remove(lock)


def _acquire(lock: Path) -> bool:
    if _make(lock):
        return True
    if not _is_abandoned(lock):
        return False
    breaker = lock.with_name(f"{lock.name}.breaker")
    if not _make(breaker):
        if _is_abandoned(breaker):
            _remove(breaker)
        return False
    try:
        if _is_abandoned(lock):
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


def _is_abandoned(lock: Path) -> bool:
    for sign in (lock / "heartbeat", lock / "meta.json", lock):
        with contextlib.suppress(FileNotFoundError):
            return time.time() - sign.stat().st_mtime > STALE_SECONDS
    return False


def _token(lock: Path) -> str:
    try:
        return parsed.text_at(jsonc.read(lock / "meta.json"), "token") or ""
    except FileError:
        return ""


def _remove(lock: Path) -> None:
    if lock.is_symlink():
        return
    with contextlib.suppress(OSError):
        for name in ("heartbeat", "meta.json"):
            (lock / name).unlink(missing_ok=True)
        lock.rmdir()
