"""Finds a host's program, and asks it for its version."""

import contextlib
import hashlib
import json
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from relhyg.errors import FileError, RelhygError
from relhyg.formats import jsonc
from relhyg.hosts.host import Host
from relhyg.npm import versions
from relhyg.system import files, process
from relhyg.system.machine import Machine

VERSION_SECONDS = 60
_MEMO_FORMAT = 1
# A smaller file is a wrapper or a version manager's shim, which stays as it is across upgrades.
_SMALLEST_HOST = 40 * files.MIB
_WRAPPER_MEMO_SECONDS = 600
_VERSION = re.compile(r"^(?:\S+ )?v?(\d+\.\d+\.\d+\S*)\s*$", re.M)


class Program(NamedTuple):
    host: Host
    path: Path
    version: str

    @property
    def layout(self) -> str:
        return layout_for(self.host, self.version)


def layout_for(host: Host, version: str) -> str:
    """Returns the layout in which a version of the host installs plugins."""
    parsed = versions.parse(version)
    numbers = parsed[:3] if parsed else (0, 0, 0)
    for layout, since in reversed(host.eras):
        if numbers >= since:
            return layout
    return host.eras[0][0]


def find(host: Host, machine: Machine) -> Path | None:
    """Looks on PATH, and then where the host's own install script puts it."""
    installer_folder = machine.home / f".{host.name}" / "bin"
    for env in (machine.env, {"PATH": str(installer_folder)}):
        if found := process.find(host.name, env):
            return Path(found)
    return None


def host_of(path: Path, hosts: Sequence[Host]) -> Host:
    """Goes by the file's name, or by that of the file that it links to."""
    for name in (path.name, os.path.basename(os.path.realpath(path))):
        for host in hosts:
            if host.name in name.lower():
                return host
    return hosts[0]


def version_of(host: Host, path: Path, machine: Machine) -> str:
    """The answer is remembered until the program's file changes."""
    if remembered := remembered_version(path, machine):
        return remembered
    try:
        identity = _identity(os.stat(path))
    except OSError as error:
        raise RelhygError(f"{path} cannot be read ({error.strerror})") from None
    version = _ask(host, path, machine)
    noted = {"format": _MEMO_FORMAT, "file": identity, "version": version}
    memo = _memo(path, machine)
    with contextlib.suppress(OSError):
        memo.parent.mkdir(parents=True, exist_ok=True)
        files.write_atomically(memo, json.dumps(noted).encode())
    return version


def remembered_version(path: Path, machine: Machine) -> str | None:
    memo = _memo(path, machine)
    try:
        status = os.stat(path)
        noted = jsonc.read(memo) or {}
        age = machine.now.timestamp() - os.stat(memo).st_mtime
    except (FileError, OSError):
        return None
    if (noted.get("format"), noted.get("file")) != (_MEMO_FORMAT, _identity(status)):
        return None
    is_wrapper = status.st_size < _SMALLEST_HOST
    if is_wrapper and abs(age) > _WRAPPER_MEMO_SECONDS:
        return None
    version = str(noted.get("version"))
    return version if versions.parse(version) else None


def _memo(path: Path, machine: Machine) -> Path:
    name = hashlib.sha256(os.fsencode(path)).hexdigest()[:16]
    return machine.own_cache() / "host-versions" / f"{name}.json"


def _identity(status: os.stat_result) -> list[int]:
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino]


def _ask(host: Host, path: Path, machine: Machine) -> str:
    """Even this needs a scratch home: an old host empties the cache as it starts."""
    from relhyg.hosts.trial import sandbox  # Most runs start no host.

    with sandbox.made(host, machine, inherit_env=True) as box:
        code, output = box.run([path, "--version"], VERSION_SECONDS)
    match = _VERSION.search(output)
    if code == 0 and match and versions.parse(match[1]):
        return match[1]
    lines = output.strip().splitlines()
    said = lines[-1][:200] if lines else "no answer"
    raise RelhygError(f"{path} did not give its version ({said})")
