"""Reads the `.env` files from which Bun and Yarn take variables for their settings."""

import re
from collections import ChainMap
from collections.abc import Mapping, Sequence
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple, cast

from relhyg.npm import npmrc
from relhyg.system import files

# Values that each repeat the one before would grow without bound. No address or token is so long.
_MAX_LENGTH = 8192
_ASSIGNMENT = re.compile(
    r"^[ \t]*+(?:export[ \t]++)?(?P<name>[\w.-]++)[ \t]*+(?:=|:[ \t])[ \t]*+"
    r"""(?:(?P<quoted>"(?:\\.|[^"\\])*+"|'[^']*+'|`[^`]*+`)|(?P<bare>[^#\n]*+))""",
    re.MULTILINE,
)
_BARE_VARIABLE = re.compile(r"(?<!\\)\$(\w+)")


class FileVariables(NamedTuple):
    """Variables from files. They may be secrets, and a pull request may also have written them."""

    values: Mapping[str, str] = MappingProxyType({})
    composed: Mapping[str, str] = MappingProxyType({})  # those that take in other variables

    def __repr__(self) -> str:
        return f"FileVariables({', '.join(self.values)})"


def read(paths: Sequence[Path], env: Mapping[str, str], *, overrides_env: bool) -> FileVariables:
    """Reads the files that exist. A later one outranks an earlier one."""
    written = {}
    for path in paths:
        if path.is_file():  # Python users keep a virtual environment in a folder called .env.
            written.update(_parse(files.read_text(path) or ""))

    values: dict[str, str] = {}
    composed = {}
    known = ChainMap(values, cast("dict[str, str]", env))
    for name, text in written.items():
        if name in env and not overrides_env:
            continue
        template = _BARE_VARIABLE.sub(r"${\1}", text)
        if len(template) > _MAX_LENGTH:
            continue
        value = npmrc.expand(template, known)
        if len(value) > _MAX_LENGTH:
            continue
        values[name] = value
        if "${" in template:
            composed[name] = value
    return FileVariables(values, composed)


def _parse(text: str) -> dict[str, str]:
    values = {}
    for match in _ASSIGNMENT.finditer(files.with_line_feeds(text)):
        if match["quoted"]:
            values[match["name"]] = match["quoted"][1:-1]
        else:
            values[match["name"]] = match["bare"].strip()
    return values
