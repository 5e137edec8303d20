"""The table of hosts. A host is a program that loads plugins: OpenCode, or a fork of it."""

from pathlib import Path
from typing import NamedTuple

from relhyg.system.machine import Machine


class Host(NamedTuple):
    name: str  # of its program, its folders and its database
    title: str  # for messages
    prefix: str  # of its environment variables
    layouts: tuple[str, ...]  # the rows of `layouts.LAYOUTS` that its versions write
    # The layout that it installs in from each version on, oldest first.
    eras: tuple[tuple[str, tuple[int, int, int]], ...]
    config_files: tuple[str, ...]  # read in a project; a trial writes the first
    global_config_files: tuple[str, ...]  # read in the global config folder, in this order
    dot_folders: tuple[str, ...]  # hold more config files, in a project and in the home folder
    sdk: str = "@opencode-ai/plugin"  # the package that it installs in its config folder
    unsure_of: str | None = (
        None  # the versions whose layout is not known, such as development builds
    )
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
    eras=(("flat", (0, 0, 1)), ("packages", (1, 3, 17)), ("npm", (2, 0, 0))),
    config_files=_OPENCODE_FILES,
    global_config_files=("config.json", *_OPENCODE_FILES, "cli.json"),
    dot_folders=(".opencode",),
    unsure_of=">1.3.7 <1.3.17 || <0.0.1",
    managed_preferences="ai.opencode.managed",
)

_KILO_FILES = (
    "kilo.json",
    "kilo.jsonc",
    "opencode.json",
    "opencode.jsonc",
    "tui.json",
    "tui.jsonc",
)

KILO = Host(
    name="kilo",
    title="Kilo",
    prefix="KILO",
    layouts=("packages",),
    eras=(("packages", (0, 0, 0)),),
    config_files=_KILO_FILES,
    global_config_files=("config.json", *_KILO_FILES),
    dot_folders=(".kilo", ".kilocode"),
    sdk="@kilocode/plugin",
)

HOSTS = [OPENCODE, KILO]
