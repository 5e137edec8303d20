"""The environment, platform and clock as a value, so that any OS can be tested on any OS."""

from collections.abc import Callable, Mapping
from datetime import datetime
from pathlib import Path
from typing import NamedTuple


class Machine(NamedTuple):
    env: Mapping[str, str]
    platform: str  # as sys.platform
    home: Path
    cwd: Path
    now: datetime
    own_cache: Callable[[], Path]  # finds relhyg's own cache folder

    @property
    def is_windows(self) -> bool:
        return self.platform == "win32"

    def folder(self, variable: str, default: str) -> Path:
        """Returns the folder that a variable names, or else `default` below the home folder."""
        value = self.env.get(variable)
        if value:
            return Path(value)
        return self.home / default

    def expand(self, path: str) -> Path:
        """Makes a path from a settings file absolute. A leading `~/` means the home folder."""
        if path.startswith(("~/", "~\\")):
            return self.home / path[2:]
        return self.cwd / path
