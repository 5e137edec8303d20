"""The JSONPath and XPath with which `extra-files` says where a version stands.

release-please's JSONPath runs filters as JavaScript, so no Python library reads it alike. This
reads the forms that configs use, and says so when it meets another.
"""

import re
from collections.abc import Iterator
from typing import Any

from relhyg.errors import FileError

_STEP = re.compile(
    r"""
    (?P<dots>\.{0,2})
    (?: \[\?\((?P<filter>.*?)\)\]
      | \[(?P<keys>(?:'[^']*'|"[^"]*"|[^\]'"()])*)\]
      | (?P<name>[^.\[]+) )
    """,
    re.X,
)
_KEY = re.compile(r"""'([^']*)'|"([^"]*)"|([^,\s]+)""")
_SLICE = re.compile(r"(-?\d{1,9})?:(-?\d{1,9})?")
_CONDITION = re.compile(
    r"""\s* @(?P<path>[^\s=!<>()]*) \s*
    (?: (?P<operator>[=!])==? \s* (?P<literal>'[^']*'|"[^"]*"|[\w.]+) \s* )?""",
    re.X,
)
_LOCAL_NAME = re.compile(r"""\*\[\s*(?:local-)?name\(\)\s*=\s*["']([^"']*)["']\s*\]""")
_LONGEST_XPATH = 1000  # ElementTree recurses for each step, and crashes Python on thousands.


class UnknownSelector(Exception):
    """A JSONPath or an XPath has a form that relhyg does not read."""


def json_path(content: object, path: str) -> list[object]:
    """Returns the values that a JSONPath selects in parsed JSON, YAML or TOML."""
    selected = [content]
    position = 1 if path.startswith("$") else 0
    while position < len(path):
        step = _STEP.match(path, position)
        if step is None:
            raise UnknownSelector(path)
        if step["dots"] == "..":
            selected = _with_descendants(selected)
        selected = [child for value in selected for child in _take_step(value, step)]
        position = step.end()
    return selected


def _children(value: object) -> dict[str, Any]:
    if isinstance(value, list):
        return {str(index): child for index, child in enumerate(value)}
    return value if isinstance(value, dict) else {}


def _with_descendants(values: list[object]) -> list[object]:
    found = []
    seen = set()  # YAML's aliases can repeat a value without end.
    pending = list(values)
    while pending:
        value = pending.pop()
        if id(value) not in seen:
            seen.add(id(value))
            found.append(value)
            pending.extend(_children(value).values())
    return found


def _take_step(value: object, step: re.Match[str]) -> Iterator[object]:
    children = _children(value)
    if step["filter"] is not None:
        yield from (child for child in children.values() if _passes(child, step["filter"]))
        return

    if step["name"]:
        keys = [step["name"].strip("'\"")]
    else:
        keys = ["".join(forms) for forms in _KEY.findall(step["keys"])]
    for key in keys:
        bounds = _SLICE.fullmatch(key)
        if key in children:
            yield children[key]
        elif key == "*":
            yield from children.values()
        elif bounds and isinstance(value, list):
            start, stop = (int(bound) if bound else None for bound in bounds.groups())
            yield from value[start:stop]


def _passes(value: object, expression: str) -> bool:
    for alternative in expression.split("||"):
        if all(_holds(value, condition) for condition in alternative.split("&&")):
            return True
    return False


def _holds(value: object, condition: str) -> bool:
    match = _CONDITION.fullmatch(condition)
    if match is None:
        raise UnknownSelector(condition)
    # release-please wraps each value of a TOML file, so filters there say `@.name.value`.
    path = match["path"]
    found = json_path(value, path) or json_path(value, path.removesuffix(".value"))
    if match["operator"] is None:
        return any(found)
    written = [str(each).lower() if isinstance(each, bool) else str(each) for each in found]
    is_equal = match["literal"].strip("'\"") in written
    return is_equal == (match["operator"] == "=")


def xpath(text: str, path: str) -> list[str]:
    """Returns the text of the elements or attributes that an XPath selects, in any namespace."""
    from xml.etree import ElementTree  # It is slow to import, and few projects need it.

    if len(path) > _LONGEST_XPATH:
        raise UnknownSelector(path)
    document = ElementTree.Element("document")
    try:
        document.append(ElementTree.fromstring(text.lstrip()))
    except (ElementTree.ParseError, ValueError):
        raise FileError("", "not valid XML") from None
    for element in document.iter():
        element.tag = element.tag.rpartition("}")[2]

    plain = _LOCAL_NAME.sub(r"\1", path).removesuffix("/text()").replace("text()", ".")
    elements, _, attribute = plain.partition("/@")
    if not elements.startswith("/"):
        elements = f"/{elements}"
    # ElementTree would select nothing for these, in place of an error.
    if "|" in elements or "::" in elements:
        raise UnknownSelector(path)
    try:
        selected = document.findall(f".{elements}")
    except (SyntaxError, KeyError, TypeError):
        raise UnknownSelector(path) from None
    if attribute:
        return [each.attrib[attribute] for each in selected if attribute in each.attrib]
    return [(each.text or "").strip() for each in selected]
