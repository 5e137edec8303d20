"""The names of the npm packages that hold OpenCode's program for this computer."""

import contextlib
import functools
import glob
import platform
from pathlib import Path

from relhyg.errors import RelhygError
from relhyg.system.machine import Machine

_SYSTEMS = {"linux": "linux", "darwin": "darwin", "win32": "windows"}
_PROCESSORS = {"x86_64": "x64", "amd64": "x64", "aarch64": "arm64", "arm64": "arm64"}


def package_of(major: int, machine: Machine) -> str:
    """Returns the package that has the releases of a major line."""
    prefix = "opencode" if major < 2 else "@opencode/cli"
    return f"{prefix}-{_this_build(machine.platform)}"


def program_name(machine: Machine) -> str:
    return "opencode.exe" if machine.is_windows else "opencode"


def build_name(system: str, processor: str, *, has_avx2: bool, has_musl: bool) -> str:
    """Returns the end of a package's name, such as `linux-x64-musl`."""
    if system not in _SYSTEMS or processor.lower() not in _PROCESSORS:
        message = f"OpenCode is not released for {system} on {processor}"
        raise RelhygError(message, "give --host the path of its program")
    parts = [_SYSTEMS[system], _PROCESSORS[processor.lower()]]
    if "x64" in parts and not has_avx2:
        parts.append("baseline")
    if has_musl:
        parts.append("musl")
    return "-".join(parts)


@functools.cache
def _this_build(system: str) -> str:
    has_avx2 = True
    has_musl = False
    if system == "linux":
        with contextlib.suppress(OSError):
            has_avx2 = "avx2" in Path("/proc/cpuinfo").read_text()
        has_musl = platform.libc_ver()[0] != "glibc" and bool(glob.glob("/lib/ld-musl-*"))
    return build_name(system, platform.machine(), has_avx2=has_avx2, has_musl=has_musl)
