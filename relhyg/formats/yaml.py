"""YAML mappings in which every scalar is a string, so that `1.10` stays `1.10`."""

import re
import warnings
from pathlib import Path
from typing import Any

from relhyg.errors import FileError
from relhyg.system import files

SIZE_LIMIT = files.MIB  # for settings files, and for anything that needs the full parser
_TOO_DEEP = re.compile(r"(?:[\[{][^\[\]{}]*+){101}")
_WORD = r"(?:[^\s:]|:(?=\S))"
_PLAIN = rf"[^\s\-?:,\[\]{{}}#&*!|>'\"%@`]{_WORD}*+(?: ++(?!#){_WORD}++)*+"
_SCALAR = rf"""{_PLAIN}|"[^"\\]*+"|'[^']*+'"""
_LINE = re.compile(rf"( *+)(?:#.*|(?!\.\.\.)({_SCALAR}):(?: ++({_SCALAR}|\{{\}}))? *)?")


def parse(text: str, source: object, first_line: int = 1) -> dict[str, Any]:
    """Errors give the line but never quote it: it may hold a secret."""
    value = parse_plain(text)
    if value is None:
        value = parse_any(text, source, first_line) or {}
    if not isinstance(value, dict):
        raise FileError(source, "expected YAML keys and values", first_line)
    return value


def read(path: Path) -> dict[str, Any]:
    return parse(files.read_text(path, SIZE_LIMIT) or "", path)


def parse_plain(text: str) -> dict[str, Any] | None:
    """Nested `key: value` lines, or None for anything else.

    Lockfiles and front matter seldom hold more, and the full parser is far slower.
    """
    root: dict[str, Any] = {}
    levels = [(0, root)]
    opened = None  # the last key, if it had no value
    for line in text.replace("\r\n", "\n").split("\n"):
        match = _LINE.fullmatch(line)
        if not match:
            return None
        indent, key, value = match.groups()
        if key is None:
            continue
        if opened is not None and len(indent) > levels[-1][0]:
            child = levels[-1][1][opened] = {}
            levels.append((len(indent), child))
        while len(indent) < levels[-1][0]:
            levels.pop()
        depth, mapping = levels[-1]
        key = _unquoted(key)
        if len(indent) != depth or key in mapping:
            return None
        mapping[key] = {} if value == "{}" else _unquoted(value or "")
        opened = None if value else key
    return root


def _unquoted(scalar: str) -> str:
    return scalar[1:-1] if scalar.startswith(("'", '"')) else scalar


def parse_any(text: str, source: object, first_line: int = 1) -> Any:
    if len(text) > SIZE_LIMIT:
        raise files.too_large(source, SIZE_LIMIT)
    if _TOO_DEEP.search(text):
        raise FileError(source, "nested deeper than the limit of 100 levels")
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    try:
        # The C extension rejects some real pnpm lockfiles.
        with warnings.catch_warnings(action="ignore"):  # They quote the text.
            return YAML(typ="base", pure=True).load(text)
    except RecursionError:
        raise FileError(source, "nested too deeply") from None
    except (YAMLError, ValueError, TypeError, AssertionError, OverflowError) as error:
        files.refuse_conflict(text, source)
        mark = getattr(error, "problem_mark", None)
        cause = "repeats a key" if "Duplicate" in type(error).__name__ else "not valid YAML"
        raise FileError(source, cause, first_line + (mark.line if mark else 0)) from None
