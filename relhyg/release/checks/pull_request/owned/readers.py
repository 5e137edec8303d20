"""Readers, which take a file's text and return what stands where release-please writes.

A place that holds only a part of the version gives that part's name too, as in `major 1`.
"""

import re
from collections.abc import Callable

from relhyg.errors import FileError
from relhyg.formats import jsonc, parsed, toml, yaml
from relhyg.release.checks.pull_request.owned import selectors

Reader = Callable[[str], list[str]]

# It stands for a version that release-please needs and the file lacks.
MISSING = ""
VERSION = r"(?<!\d)\d+\.\d+\.\d+(?:-[\w.]+)?(?:\+[\w.-]+)?"

_PART = "(major|minor|patch|version-date|version|date)"
_NODE_DEPENDENCIES = "$[dependencies,devDependencies,optionalDependencies]"
_CARGO_DEPENDENCIES = "$..[dependencies,dev-dependencies,build-dependencies]"


def forms_of(version: str) -> set[str]:
    """Returns all that a reader may find in a file that is at this version."""
    forms = {version}
    numbers = re.match(r"(\d+)\.(\d+)\.(\d+)", version)
    if numbers:
        major, minor, patch = numbers.groups()
        forms |= {f"major {major}", f"minor {minor}", f"patch {patch}", f"series {major}.{minor}"}
    return forms


def together(*readers: Reader) -> Reader:
    return lambda text: [value for read in readers for value in read(text)]


def first(pattern: str) -> Reader:
    """Reads the first match of a pattern, or its group if it has one."""
    return lambda text: re.findall(pattern, text, re.M)[:1]


def every(pattern: str) -> Reader:
    return lambda text: re.findall(pattern, text, re.M)


def required(read: Reader) -> Reader:
    """For a file from which the version must not be removed."""
    return lambda text: read(text) or [MISSING]


def unless_invalid(read: Reader) -> Reader:
    """For a file whose marked lines count even if it does not parse, such as a Helm template."""

    def read_if_valid(text: str) -> list[str]:
        try:
            return read(text)
        except FileError:
            return []

    return read_if_valid


def versions_in(read: Reader) -> Reader:
    """For places that hold more than the version, such as the range `^1.2.3`."""
    return lambda text: [found for value in read(text) for found in first(VERSION)(value)]


def fields(file_type: str, *paths: str) -> Reader:
    """Reads what JSONPaths select in a `json`, `toml` or `yaml` file."""

    def read(text: str) -> list[str]:
        values = []
        for document in _documents(file_type, text):
            for path in paths:
                values += selectors.json_path(document, path)
        return [str(value) for value in values if isinstance(value, str | int)]

    return read


def _documents(file_type: str, text: str) -> list[object]:
    if file_type == "toml":
        return [toml.parse(text, "")]
    if file_type == "yaml":
        return [yaml.parse(part, "") for part in re.split(r"(?m)^---(?: .*)?$", text)]
    # jsonc reads only an object, and this file may hold a list.
    return [jsonc.parse(f'{{"content": {text}\n}}', "").get("content")]


def elements(path: str) -> Reader:
    return lambda text: selectors.xpath(text, path)


def marked(date_format: str = "%Y-%m-%d", marker: str = "x-release-please") -> Reader:
    """Reads lines marked `x-release-please-version` and the like, and blocks of such lines."""
    date = re.sub("%[md]", r"\\d\\d", re.escape(date_format)).replace("%Y", r"\d{4}")
    patterns = {"version": VERSION, "date": date, "major": r"(?<!\d)\d+\b"}

    def read(text: str) -> list[str]:
        values = []
        lines = _marked_lines(text, f"{marker}-{_PART}", f"{marker}-start-{_PART}", f"{marker}-end")
        for parts, line in lines:
            for part in parts.split("-"):
                for value in first(patterns.get(part, r"\b\d+\b"))(line):
                    values.append(value if part == "version" else f"{part} {value}")
        return values

    return read


def marked_for_java(text: str) -> list[str]:
    """Reads the `{x-version-update:name:current}` markers of Google's Java libraries."""
    lines = _marked_lines(
        text, "(x-version-update):", "(x-version-update)-start:", "x-version-update-end"
    )
    return [value for _, line in lines for value in first(VERSION)(line)]


def _marked_lines(text: str, inline: str, start: str, end: str) -> list[tuple[str, str]]:
    """Returns each line that has a marker or lies in a block, after that marker's group."""
    lines = []
    block = None
    for line in text.split("\n"):
        if "x-" not in line and block is None:
            continue
        if marker := re.search(inline, line):
            lines.append((marker[1], line))
        elif block is not None:
            lines.append((block, line))
            if end in line:
                block = None
        elif marker := re.search(start, line):
            block = marker[1]
    return lines


def whole_file(text: str) -> list[str]:
    return [text.strip()]


def pyproject(text: str) -> list[str]:
    """release-please writes to `[project]`, and to `[tool.poetry]` only if there is none."""
    content = toml.parse(text, "")
    project = parsed.table(content, "project") or parsed.table(content, "tool", "poetry")
    if not project or "version" in parsed.items(project.get("dynamic")):
        return []
    return [parsed.text_at(project, "version") or MISSING]


def pom(text: str) -> list[str]:
    """A module without a version of its own takes its parent's, so that one is written."""
    own = selectors.xpath(text, "/project/version")
    return own or selectors.xpath(text, "/project/parent/version")


def mix(text: str) -> list[str]:
    return first(r'@version "([^"]*)"')(text) or first(r'version: "([\w+.~-]+)",')(text)


def terraform_readme(text: str) -> list[str]:
    return [f"series {value}" for value in first(r'version = "~> (\d+\.\d+)"')(text)]


def node_dependency(name: str) -> Reader:
    """Reads the version in each range by which a package.json depends on a package."""
    return versions_in(fields("json", f"{_NODE_DEPENDENCIES}['{name}']"))


def cargo_dependency(name: str) -> Reader:
    """Reads the version of each dependency on a crate that also gives the crate's `path`."""

    def read(text: str) -> list[str]:
        entries = selectors.json_path(toml.parse(text, ""), f"{_CARGO_DEPENDENCIES}['{name}']")
        local = [entry for entry in entries if parsed.text_at(entry, "path")]
        return [parsed.text_at(entry, "version") or "" for entry in local]

    return versions_in(read)


def cargo_lock(name: str) -> Reader:
    """Reads a crate's version without parsing the lockfile, which can be long."""
    return every(rf'^name = "{re.escape(name)}"\nversion = "(.*)"$(?!\nsource)')
