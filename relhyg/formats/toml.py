"""TOML, with errors that name the file and the line."""

import re
from typing import Any

from relhyg.errors import FileError


def parse(text: str, source: object) -> dict[str, Any]:
    import tomllib

    try:
        return tomllib.loads(text)
    except RecursionError:
        raise FileError(source, "nested too deeply") from None
    except ValueError as error:
        cause, _, place = str(error).partition(" (at ")
        line = re.match(r"line (\d+)", place)
        last = text.count("\n") + 1
        raise FileError(
            source, f"not valid TOML: {cause}", int(line[1]) if line else last
        ) from None
