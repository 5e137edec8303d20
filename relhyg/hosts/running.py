"""Finds a host's running processes."""

import re

from relhyg.hosts.host import Host


def process_ids(host: Host) -> list[int] | None:
    """Returns None if the system will not list its processes."""
    import psutil

    # npm's wrapper starts `.opencode`, and the desktop app has names of its own.
    program = re.compile(rf"\.?{re.escape(host.name)}(?:2|-cli|-desktop)?(?:\.exe)?", re.I)
    found = []
    try:
        for process in psutil.process_iter(["name"]):
            if program.fullmatch(process.info["name"] or ""):
                found.append(process.pid)
    except (OSError, psutil.Error):
        return None
    return found
