"""The event that started a GitHub Actions run."""

from typing import Any

from relhyg.formats import jsonc
from relhyg.system import files
from relhyg.system.machine import Machine

_SIZE_LIMIT = 32 * files.MIB


def read(machine: Machine) -> dict[str, Any]:
    path = machine.env.get("GITHUB_EVENT_PATH")
    return (path and jsonc.read(path, _SIZE_LIMIT)) or {}
