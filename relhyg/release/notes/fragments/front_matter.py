"""Reads and writes the YAML between the `---` lines at the top of a fragment."""

import json
import re
from collections.abc import Mapping
from typing import Any

from relhyg.errors import FileError
from relhyg.formats import yaml
from relhyg.release.notes.text import one_line
from relhyg.system import files

SIZE_LIMIT = 8 * 1024
TITLE_LIMIT = 300
_OPENING = re.compile(r"\s*?^---[ \t]*\n", re.M)
_CLOSING = re.compile(r"^(?:---|\.\.\.)[ \t]*$", re.M)
# Any blank or comment lines, then a bare or quoted key with its colon. A URL is no key.
_FIRST_KEY = re.compile(
    r"""(?:[ \t]*(?:#.*)?\n)*+[ \t]*(?:[\w-]+|"[^"\n]+"|'[^'\n]+')[ \t]*:(?!//)"""
)
_UNQUOTED_TITLE_WITH_NUMBER = re.compile(
    r"""^(?P<key>title: ++)(?P<title>(?!["'|>]).*#\d.*)""", re.M | re.I
)

_KEYS = ("title", "type", "package", "packages")
BUMPS = ("major", "minor", "patch", "none")  # as changesets writes them, the largest first
# Without quotes, `severity: major` is far more likely a remark than a package's bump.
_NOT_PACKAGES = (
    *("bump", "category", "change", "impact", "kind", "level", "priority", "release", "risk"),
    *("semver", "severity", "version"),
)


class BadFrontMatter(FileError):
    """A fragment's front matter cannot be parsed, or holds a value that cannot be used."""


def split(text: str, path: str) -> tuple[dict[str, Any], str]:
    """Returns the front matter, with its keys in lower case, and the Markdown after it."""
    opening = _OPENING.match(text)
    if not opening:
        return {}, text
    closing = _CLOSING.search(text, opening.end())
    end = closing.start() if closing else len(text)
    written = text[opening.end() : end]
    if written.strip() and not _FIRST_KEY.match(written):
        return {}, text  # The `---` is a horizontal rule.
    if not closing:
        raise BadFrontMatter(path, "the front matter is not closed; end it with a --- line", 1)
    if len(written) > SIZE_LIMIT:
        raise BadFrontMatter(path, f"the front matter is over {files.size(SIZE_LIMIT)}", 1)
    fields = _parse(written, path, first_line=files.line_at(text, opening.end()))
    return fields, text[closing.end() + 1 :]


def _parse(written: str, path: str, first_line: int) -> dict[str, Any]:
    # YAML would take the rest of `title: Fix #12 crash` for a comment.
    written = _UNQUOTED_TITLE_WITH_NUMBER.sub(_quote_title, written)
    try:
        fields = yaml.parse(written, path, first_line)
    except FileError as error:
        advice = "write `key: value`, and quote a value with a colon"
        cause = f"bad front matter ({error.cause}); {advice}"
        raise BadFrontMatter(path, cause, error.line) from None
    return {str(key).lower(): value for key, value in fields.items()}


def _quote_title(line: re.Match[str]) -> str:
    return line["key"] + _quoted(line["title"].strip())


def _quoted(value: str) -> str:
    return json.dumps(value, ensure_ascii=False)  # A JSON string is a YAML string too.


def text_field(fields: Mapping[str, Any], key: str, path: str) -> str:
    """The value of a key on one line, or an empty string if the key is absent."""
    if key not in fields:
        return ""
    value = fields[key]
    if not isinstance(value, str) or len(value) > TITLE_LIMIT:
        cause = f"the front matter's {key} must be text of at most {TITLE_LIMIT} characters"
        raise BadFrontMatter(path, cause, 1)
    return one_line(value)


def package_names(fields: Mapping[str, Any], path: str) -> tuple[str, ...]:
    """The names under `package` or `packages`, given as a list or separated by commas."""
    names = fields.get("package") or fields.get("packages")
    if not names:
        return ()
    if isinstance(names, str):
        names = names.split(",")
    if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
        cause = "the front matter's package must be a name or a list of names"
        raise BadFrontMatter(path, cause, 1)
    return tuple(name.strip() for name in names if name.strip())


def bumps(fields: Mapping[str, Any], text: str) -> tuple[tuple[str, str], ...]:
    """Each package and its bump, from lines such as `"alpha": major`, which changesets writes."""
    found = []
    for key, value in fields.items():
        if not isinstance(value, str) or value.lower() not in BUMPS or key in _KEYS:
            continue
        is_quoted = re.search(rf"""^["']{re.escape(key)}["']""", text, re.M | re.I) is not None
        is_remark = key in _NOT_PACKAGES or value.lower() == "none" or intended_key(key)
        if is_quoted or not is_remark:
            found.append((key, value.lower()))
    return tuple(found)


def other_keys(fields: Mapping[str, Any]) -> list[str]:
    """The keys that relhyg does not read. They may be there for another tool."""
    return [key for key in fields if key not in _KEYS]


def intended_key(key: str) -> str | None:
    """The key that an unknown one is a slip of the finger away from, if there is one."""
    import difflib  # Most fragments have no unknown key.

    about_as_long = [known for known in _KEYS if abs(len(known) - len(key)) <= 1]
    nearest = difflib.get_close_matches(key, about_as_long, n=1, cutoff=0.75)
    return nearest[0] if nearest else None


def write(fields: Mapping[str, str], comment: str = "") -> str:
    """Writes front matter. A value is quoted only if it would otherwise be misread."""
    lines = []
    for key, value in fields.items():
        line = f"{key}: {value}"
        if yaml.parse_plain(line) != {key: value}:
            line = f"{key}: {_quoted(value)}"
        lines.append(line)
    if comment:
        lines.append(f"# {comment}")
    return "\n".join(["---", *lines, "---\n"])
