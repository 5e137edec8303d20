"""Parses YAML mappings in which every scalar is a string, so that `1.10` stays `1.10`."""

import re
import warnings
from pathlib import Path
from typing import Any

from relhyg.errors import FileError
from relhyg.system import files

SIZE_LIMIT = files.MIB  # for settings files, and for anything that needs the full parser
MAX_DEPTH = 100
# More than 100 brackets that open with none closing between them.
_TOO_DEEP = re.compile(r"(?:[\[{][^\[\]{}]*+){101}")

# The part of YAML that `parse_plain` reads. The possessive `*+` and `++` keep matching linear.
_FIRST_CHARACTER = r"[^\s\-?:,\[\]{}#&*!|>'\"%@`]"  # none that YAML gives a meaning
_WORD_CHARACTER = r"(?:[^\s:]|:(?=\S))"  # a colon before a space would end a key
_FURTHER_WORD = rf" ++(?!#){_WORD_CHARACTER}++"  # a `#` after a space would start a comment
_UNQUOTED = rf"{_FIRST_CHARACTER}{_WORD_CHARACTER}*+(?:{_FURTHER_WORD})*+"
_QUOTED = r""""[^"\\]*+"|'[^']*+'"""  # without escapes
_SCALAR = rf"{_UNQUOTED}|{_QUOTED}"
_KEY = rf"(?!\.\.\.)(?P<key>{_SCALAR})"  # `...` would end the document
_VALUE = rf"(?P<value>{_SCALAR}|\{{\}})"
_COMMENT = r"#.*"
_LINE = re.compile(rf"(?P<indent> *+)(?:{_COMMENT}|{_KEY}:(?: ++{_VALUE})? *)?")


def parse(text: str, source: object, first_line: int = 1) -> dict[str, Any]:
    """Returns the mapping in the text, which starts at line `first_line` of its file.

    An error gives the line's number but never quotes it, as it may hold a secret.
    """
    mapping = parse_plain(text)
    if mapping is not None:
        return mapping
    value = parse_any(text, source, first_line)
    if not value:
        return {}
    if not isinstance(value, dict):
        raise FileError(source, "expected YAML keys and values", first_line)
    return value


def read(path: Path) -> dict[str, Any]:
    """Returns the mapping in a file, or an empty one if there is no such file."""
    text = files.read_text(path, SIZE_LIMIT)
    if text is None:
        return {}
    return parse(text, path)


def parse_plain(text: str) -> dict[str, Any] | None:
    """Parses nested `key: value` lines, and returns None if the text holds anything else.

    Lockfiles and front matter seldom hold more, and the full parser is far slower.
    """
    root: dict[str, Any] = {}
    mapping = root  # the one that is being filled
    mapping_indent = 0
    outer_levels: list[tuple[dict[str, Any], int]] = []  # the mappings around it, with indents
    key_without_value = None  # the previous line's key, under which a mapping may follow

    for line in text.replace("\r\n", "\n").split("\n"):
        match = _LINE.fullmatch(line)
        if match is None:
            return None
        spaces, written_key, written_value = match.groups()
        if written_key is None:
            continue  # a comment or an empty line
        indent = len(spaces)

        if key_without_value is not None and indent > mapping_indent:
            outer_levels.append((mapping, mapping_indent))
            mapping[key_without_value] = {}
            mapping = mapping[key_without_value]
            mapping_indent = indent
        while indent < mapping_indent:
            mapping, mapping_indent = outer_levels.pop()

        key = _unquoted(written_key)
        if indent != mapping_indent or key in mapping or len(outer_levels) >= MAX_DEPTH:
            return None  # The full parser will read it, or say what is wrong.
        mapping[key] = _plain_value(written_value)
        key_without_value = key if written_value is None else None
    return root


def _plain_value(written: str | None) -> str | dict[str, Any]:
    if written is None:
        return ""
    if written == "{}":
        return {}
    return _unquoted(written)


def _unquoted(scalar: str) -> str:
    if scalar.startswith(("'", '"')):
        return scalar[1:-1]
    return scalar


def parse_any(text: str, source: object, first_line: int = 1) -> Any:
    """Parses any YAML document with the full parser, which is slow to import and to run."""
    if len(text) > SIZE_LIMIT:
        raise files.too_large(source, SIZE_LIMIT)
    if _TOO_DEEP.search(text):
        raise _too_deep(source)

    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    try:
        # ruamel's warnings quote the text, and its C extension rejects some real pnpm lockfiles.
        with warnings.catch_warnings(action="ignore"):
            loader = YAML(typ="base", pure=True)
            root = loader.compose(text)
            if root is None:
                return None
            _refuse_past_limits(root, source)
            return loader.constructor.construct_document(root)
    except RecursionError:
        raise _too_deep(source) from None
    except (YAMLError, ValueError, TypeError, AssertionError, OverflowError) as error:
        files.refuse_conflict(text, source)
        raise _explain(error, source, first_line) from None


def _refuse_past_limits(root: Any, source: object) -> None:
    """Measures the document as if its aliases were written out, one level at a time.

    A few hundred bytes of aliases to aliases can stand for billions of values.
    """
    size = 0
    level = [root]
    for _ in range(MAX_DEPTH + 1):
        next_level = []
        for node in level:
            size += len(node.value)  # a scalar's characters, or a collection's items
            if size > SIZE_LIMIT:
                limit = files.size(SIZE_LIMIT)
                raise FileError(source, f"its aliases make it larger than the limit of {limit}")
            if node.id == "sequence":
                next_level += node.value
            elif node.id == "mapping":
                for key_and_value in node.value:
                    next_level += key_and_value
        if not next_level:
            return
        level = next_level
    raise _too_deep(source)


def _too_deep(source: object) -> FileError:
    return FileError(source, f"nested deeper than the limit of {MAX_DEPTH} levels")


def _explain(error: Exception, source: object, first_line: int) -> FileError:
    line = first_line
    mark = getattr(error, "problem_mark", None)
    if mark is not None:
        line += mark.line  # ruamel counts lines from 0.
    if "Duplicate" in type(error).__name__:
        return FileError(source, "repeats a key", line)
    return FileError(source, "not valid YAML", line)
