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
    own_cache: Callable[[], Path]

    @property
    def is_windows(self) -> bool:
        return self.platform == "win32"

    def folder(self, variable: str, default: str) -> Path:
        """The folder that a variable names, or if it is unset or empty, one below home."""
        return Path(self.env.get(variable) or self.home / default)

    def expand(self, path: str) -> Path:
        """A path from a settings file, where `~/` means home."""
        return self.home / path[2:] if path.startswith(("~/", "~\\")) else self.cwd / path
