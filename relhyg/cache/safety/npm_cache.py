"""npm's remembered metadata, which would bring the purged version straight back."""

import hashlib
import os
import re
from pathlib import Path

from relhyg.cache.safety import guard
from relhyg.npm.settings import NpmSettings
from relhyg.system.machine import Machine

_INDEX_FILE = re.compile(r"[0-9a-f]{2}/[0-9a-f]{2}/[0-9a-f]{60}")


def index_file(url: str, settings: NpmSettings, machine: Machine) -> guard.Approved | None:
    """The one file that makes npm remember a URL, if it does."""
    digest = hashlib.sha256(f"make-fetch-happen:request-cache:{url}".encode()).hexdigest()
    root = guard.Root.at(settings.cache_folder() / "_cacache", machine.home)
    zone = guard.Zone(root, "_cacache", "index-v5", _INDEX_FILE, _structure)
    key = f"{digest[:2]}/{digest[2:4]}/{digest[4:]}"
    return guard.approve(zone, key) if os.path.lexists(zone.folder / key) else None


def _structure(_: Path, path: Path) -> str | None:
    return None if path.is_file() else f"{path} is not a plain file"
