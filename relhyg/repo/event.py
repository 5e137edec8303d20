"""The event that started a GitHub Actions run."""

from typing import Any

from relhyg.formats import jsonc
from relhyg.system import files
from relhyg.system.machine import Machine

_SIZE_LIMIT = 32 * files.MIB


def read(machine: Machine) -> dict[str, Any]:
    """Returns the event's payload, which is empty outside GitHub Actions."""
    path = machine.env.get("GITHUB_EVENT_PATH")
    if not path:
        return {}
    return jsonc.read(path, _SIZE_LIMIT) or {}
