"""Keeps downloaded programs in relhyg's cache, each in a folder whose date is its last use."""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Callable
from datetime import timedelta
from pathlib import Path

from relhyg.errors import RelhygError
from relhyg.hosts.download import platforms
from relhyg.npm import tarball
from relhyg.system import disk, files
from relhyg.system.machine import Machine

KEEP = timedelta(days=30)
# A download that was killed leaves its draft. A younger one may belong to another run.
KEEP_DRAFTS = timedelta(days=1)
_DRAFT_PREFIX = ".draft-"
_SIZE_FILE = "size"


class HostStore:
    def __init__(self, machine: Machine) -> None:
        self._root = machine.own_cache() / "hosts"
        self._program_name = platforms.program_name(machine)
        self._now = machine.now.timestamp()

    def find(self, package: str, version: str) -> Path | None:
        """Returns the program if it is here whole, and notes that it was used."""
        folder = self._folder(package, version)
        program = folder / self._program_name
        if not program.is_file():
            return None
        if files.read_text(folder / _SIZE_FILE) != str(program.stat().st_size):
            return None
        with contextlib.suppress(OSError):  # A read-only cache still serves.
            os.utime(folder, (self._now, self._now))
        return program

    def add(self, package: str, version: str, download: Callable[[Path], None]) -> Path:
        """Keeps the program from the tarball that `download` saves. It appears whole or never."""
        self._root.mkdir(parents=True, exist_ok=True)
        folder = self._folder(package, version)
        with tempfile.TemporaryDirectory(prefix=_DRAFT_PREFIX, dir=self._root) as draft:
            archive = Path(draft, "package.tgz")
            unpacked = Path(draft, "unpacked")
            download(archive)
            self._unpack(archive, unpacked, f"{package}@{version}")
            # Another run may have fetched it meanwhile, and may be using it.
            if self.find(package, version) is None:
                shutil.rmtree(folder, ignore_errors=True)
                try:
                    os.rename(unpacked, folder)
                except OSError:
                    if self.find(package, version) is None:
                        raise
        return folder / self._program_name

    def drop_unused(self) -> None:
        for name in disk.names(self._root):
            folder = self._root / name
            keep = KEEP_DRAFTS if name.startswith(_DRAFT_PREFIX) else KEEP
            with contextlib.suppress(OSError):
                if self._now - folder.lstat().st_mtime > keep.total_seconds():
                    shutil.rmtree(folder)  # It refuses a link, and follows none.

    def _folder(self, package: str, version: str) -> Path:
        return self._root / f"{package.replace('/', '+')}@{version}"

    def _unpack(self, archive: Path, folder: Path, label: str) -> None:
        folder.mkdir()
        program = folder / self._program_name
        wanted = f"bin/{self._program_name}"
        for packed in tarball.read(archive, label):
            if packed.path == wanted and not packed.is_link:
                with open(program, "wb") as file:
                    file.writelines(packed.chunks)
        if not program.exists():
            raise RelhygError(f"{label} does not hold {wanted}")
        program.chmod(0o755)
        (folder / _SIZE_FILE).write_text(str(program.stat().st_size))
