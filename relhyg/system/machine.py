"""The environment, platform and clock as a value, so that any OS can be tested on any OS."""

from collections.abc import Callable, Mapping
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple


class _WindowsVariables(dict[str, str]):
    """Finds a name in any letter case. The names are kept in upper case, as Python has them."""

    def __getitem__(self, name: str) -> str:
        return super().__getitem__(name.upper())

    def __contains__(self, name: object) -> bool:
        return super().__contains__(str(name).upper())

    def get(self, name: str, default: Any = None) -> Any:
        return super().get(name.upper(), default)


def environment(variables: Mapping[str, str], platform: str) -> Mapping[str, str]:
    """Returns a copy of the variables that matches names as the platform does."""
    if platform == "win32":
        return _WindowsVariables({name.upper(): value for name, value in variables.items()})
    return dict(variables)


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
