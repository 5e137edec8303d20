"""TOML, with errors that name the file and the line."""

import re
from typing import Any

from relhyg.errors import FileError


def parse(text: str, source: object) -> dict[str, Any]:
    import tomllib  # It compiles several patterns as it loads, and most runs read no TOML.

    try:
        return tomllib.loads(text)
    except RecursionError:
        raise FileError(source, "nested too deeply") from None
    except ValueError as error:
        # tomllib ends its message with "(at line 2, column 7)" or "(at end of document)".
        cause, _, place = str(error).partition(" (at ")
        numbered = re.match(r"line (\d+)", place)
        last_line = text.count("\n") + 1
        line = int(numbered[1]) if numbered else last_line
        raise FileError(source, f"not valid TOML: {cause}", line) from None
