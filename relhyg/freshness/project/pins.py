"""Versions that are written in source files, such as those of vendored code."""

import re
from collections.abc import Iterator
from pathlib import Path

from relhyg.errors import FileError
from relhyg.findings import Finding, Severity
from relhyg.formats import globs
from relhyg.freshness.project.declared import PIN, Dependency
from relhyg.npm import spec, versions
from relhyg.settings import FILE, Pin
from relhyg.system import files

SIZE_LIMIT = 32 * files.MIB
_VERSION = r"v?(\d+\.\d+\.\d+(?:-[0-9A-Za-z-]+(?:\.[0-9A-Za-z-]+)*)?)"


def find(checkout_root: Path, pin: Pin, folder: Path) -> list[Dependency] | Finding:
    """Returns a pin's mentions below `folder`, or a finding if the checkout has none at all."""
    root = checkout_root.resolve()
    dependencies = []
    is_mentioned = False
    problem = "is no longer mentioned in"
    for path in sorted(globs.find(root, pin.file)):
        file = (root / path).resolve()
        if not file.is_relative_to(root):
            continue
        try:
            text = files.read_text(file, SIZE_LIMIT) or ""
        except FileError as error:
            problem = f"cannot be looked for ({error.cause}) in"
            continue
        for version, line in _mentions(pin, text):
            is_mentioned = True
            if file.is_relative_to(folder) and spec.is_name(pin.package):
                dependencies.append(_as_dependency(pin.package, version, path, line))

    if is_mentioned:
        return dependencies
    message = f"{pin.package} {problem} {pin.file}; correct or remove its pin"
    return Finding("pin-missing", Severity.NOTICE, message, FILE)


def _as_dependency(package: str, version: str, path: str, line: int) -> Dependency:
    return Dependency(
        name=package,
        workspace=".",
        kind=PIN,
        written=version,
        spec=spec.resolve(package, version),
        locked=version,
        path=path,
        line=line,
    )


def _mentions(pin: Pin, text: str) -> Iterator[tuple[str, int]]:
    """Yields each version that the pin's pattern finds, with its line number."""
    text = text.replace("\r\n", "\n")
    pattern = pin.pattern or _default_pattern(pin.package)
    line = 1
    counted_up_to = 0
    for match in re.finditer(pattern, text, re.MULTILINE):
        if versions.parse(match[1]):
            line += text.count("\n", counted_up_to, match.start(1))
            counted_up_to = match.start(1)
            yield match[1].lstrip("v"), line


def _default_pattern(package: str) -> str:
    mention = rf"(?<![\w.@-]){re.escape(package)}@{_VERSION}"
    # Matching other scoped names keeps `@other/sdk@1.0.0` from counting as `sdk@1.0.0`.
    other_scoped_name = r"@[\w.-]+/[\w.-]+"
    return f"{mention}|{other_scoped_name}"
