"""The table of hosts. A host is a program that loads plugins: OpenCode, or a fork of it."""

from pathlib import Path
from typing import NamedTuple

from relhyg.system.machine import Machine


class Host(NamedTuple):
    name: str  # of its program, its folders and its database
    title: str  # for messages
    prefix: str  # of its environment variables
    layouts: tuple[str, ...]  # the rows of `layouts.LAYOUTS` that its versions write
    config_files: tuple[str, ...]  # read in a project, and in the global config folder
    global_config_files: tuple[str, ...]  # read in the global config folder, in this order
    dot_folders: tuple[str, ...]  # hold more config files, in a project and in the home folder
    managed_preferences: str | None = None  # the id of its macOS configuration profile

    def variable(self, suffix: str) -> str:
        return f"{self.prefix}_{suffix}"

    # Hosts use the XDG folders on every operating system.

    def cache_folder(self, machine: Machine) -> Path:
        return machine.folder("XDG_CACHE_HOME", ".cache") / self.name

    def config_folder(self, machine: Machine) -> Path:
        return machine.folder("XDG_CONFIG_HOME", ".config") / self.name

    def data_folder(self, machine: Machine) -> Path:
        return machine.folder("XDG_DATA_HOME", ".local/share") / self.name

    def state_folder(self, machine: Machine) -> Path:
        return machine.folder("XDG_STATE_HOME", ".local/state") / self.name


_OPENCODE_FILES = ("opencode.json", "opencode.jsonc", "tui.json", "tui.jsonc")

OPENCODE = Host(
    name="opencode",
    title="OpenCode",
    prefix="OPENCODE",
    layouts=(
        *("config", "appdata", "npm", "packages", "flat"),
        *("macos-packages", "macos-flat", "localappdata-packages", "localappdata-flat"),
    ),
    config_files=_OPENCODE_FILES,
    global_config_files=("config.json", *_OPENCODE_FILES, "cli.json"),
    dot_folders=(".opencode",),
    managed_preferences="ai.opencode.managed",
)

HOSTS = [OPENCODE]
