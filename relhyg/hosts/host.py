"""What can be learnt about OpenCode without running it: an old one wipes the cache as it starts."""

import contextlib
import re

from relhyg.errors import FileError
from relhyg.formats import parsed
from relhyg.hosts import config
from relhyg.hosts.recognise import SDK_PACKAGES
from relhyg.npm import versions
from relhyg.npm.tree import read_manifest
from relhyg.system.machine import Machine

_PROGRAM = re.compile(r"\.?opencode(?:2|-cli|-desktop)?(?:\.exe)?", re.I)


def version(machine: Machine) -> str | None:
    """OpenCode 1 installs its SDK, at its own version, in its config folder."""
    for folder in config.folders(machine):
        for sdk in SDK_PACKAGES:
            with contextlib.suppress(FileError):
                found = parsed.text_at(read_manifest(folder / "node_modules" / sdk), "version")
                if versions.parse(found):
                    return found
    return None


def running() -> list[int] | None:
    """The ids of OpenCode's processes, or None if the system will not list them."""
    import psutil

    try:
        processes = psutil.process_iter(["name"])
        return [each.pid for each in processes if _PROGRAM.fullmatch(each.info["name"] or "")]
    except (OSError, psutil.Error):
        return None
