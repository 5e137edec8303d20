"""Paths as people write them."""

import os
import re
from pathlib import Path


def shortened(text: object, home: Path) -> str:
    """Writes the home folder as `~` wherever a path in the text starts with it."""
    prefix = re.escape(os.path.join(home, ""))
    return re.sub(rf"(?<![^\s(]){prefix}", lambda _: f"~{os.sep}", str(text))
