"""npm's remembered metadata, which would bring the purged version straight back."""

import hashlib
import os
import re

from relhyg.cache.safety import guard, moves
from relhyg.hosts.layouts import shapes
from relhyg.npm.settings import NpmSettings
from relhyg.system.machine import Machine
from relhyg.system.root import Root

_INDEX_FILE = re.compile(r"[0-9a-f]{2}/[0-9a-f]{2}/[0-9a-f]{60}")


def forget(url: str, settings: NpmSettings, machine: Machine) -> None:
    """Deletes the one file that makes npm remember an address, if there is one."""
    digest = hashlib.sha256(f"make-fetch-happen:request-cache:{url}".encode()).hexdigest()
    key = f"{digest[:2]}/{digest[2:4]}/{digest[4:]}"
    root = Root.at(settings.cache_folder() / "_cacache", machine.home)
    zone = guard.Zone(
        root, "_cacache", "index-v5", _INDEX_FILE, lambda _, path: shapes.why_not_a_file(path)
    )
    if os.path.lexists(zone.folder / key):
        moves.delete_file(guard.approve(zone, key))
