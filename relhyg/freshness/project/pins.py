"""Versions that are written in source files, such as those of vendored code."""

import re
from collections.abc import Iterator
from pathlib import Path

from relhyg.errors import FileError
from relhyg.findings import Finding, Severity
from relhyg.formats import globs
from relhyg.freshness.project.declared import Dependency
from relhyg.npm import spec, versions
from relhyg.repo.checkout import Checkout
from relhyg.settings import FILE, Pin
from relhyg.system import files

KIND = "pin"
SIZE_LIMIT = 32 * files.MIB
_VERSION = r"v?(\d+\.\d+\.\d+(?:-[0-9A-Za-z-]+(?:\.[0-9A-Za-z-]+)*)?)"


def find(checkout: Checkout, pin: Pin, folder: Path) -> Iterator[Dependency | Finding]:
    """Its mentions below `folder`, or a finding if it has none anywhere."""
    root, is_found, cause = checkout.root.resolve(), False, "is no longer mentioned in"
    for path in sorted(globs.find(root, pin.file)):
        file = (root / path).resolve()
        try:
            text = files.read_text(file, SIZE_LIMIT) if file.is_relative_to(root) else None
        except FileError as error:
            text, cause = None, f"cannot be looked for ({error.cause}) in"
        for version, line in _mentions(pin, text or ""):
            is_found = True
            if file.is_relative_to(folder) and spec.is_name(pin.package):
                wanted = spec.resolve(pin.package, version)
                yield Dependency(pin.package, ".", KIND, version, wanted, version, path, line)
    if not is_found:
        message = f"{pin.package} {cause} {pin.file}; correct or remove its pin"
        yield Finding("pin-missing", Severity.NOTICE, message, FILE)


def _mentions(pin: Pin, text: str) -> Iterator[tuple[str, int]]:
    # The second branch passes over a scoped package that has the same last name.
    usual = rf"(?<![\w.@-]){re.escape(pin.package)}@{_VERSION}|@[\w.-]+/[\w.-]+"
    line, position = 1, 0
    for match in re.finditer(pin.pattern or usual, text.replace("\r\n", "\n"), re.M):
        if versions.parse(match[1]):
            line += match.string.count("\n", position, match.start(1))
            position = match.start(1)
            yield match[1].lstrip("v"), line
