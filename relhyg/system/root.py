"""A folder below which relhyg may change things."""

import os
from pathlib import Path
from typing import NamedTuple


class Root(NamedTuple):
    """Links at or above a root are the user's choice, and are resolved once, here."""

    given: Path
    real: Path
    holds_home: bool

    @classmethod
    def at(cls, given: Path, home: Path) -> "Root":
        real = Path(os.path.realpath(given))
        real_home = Path(os.path.realpath(home))
        return cls(given, real, holds_home=real_home.is_relative_to(real))
