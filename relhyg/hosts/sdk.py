"""The SDK that OpenCode 1 installs in its config folder."""

from relhyg.errors import FileError
from relhyg.formats import parsed
from relhyg.hosts import config
from relhyg.hosts.host import Host
from relhyg.hosts.recognise import SDK_PACKAGES
from relhyg.npm import versions
from relhyg.npm.tree import read_manifest
from relhyg.system.machine import Machine


def version(host: Host, machine: Machine) -> str | None:
    """Returns the SDK's version, which was the host's own when it was installed."""
    for folder in config.global_folders(host, machine):
        for sdk in SDK_PACKAGES:
            try:
                manifest = read_manifest(folder / "node_modules" / sdk)
            except FileError:
                continue
            found = parsed.text_at(manifest, "version")
            if versions.parse(found):
                return found
    return None
