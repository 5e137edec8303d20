"""Versions that are written in source files, such as those of vendored code."""

import re
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from relhyg.errors import FileError, UsageError
from relhyg.findings import Finding, Severity
from relhyg.formats import globs
from relhyg.freshness.project import pattern_search
from relhyg.freshness.project.declared import PIN, Dependency
from relhyg.freshness.project.pattern_search import GroupMatch
from relhyg.npm import spec, versions
from relhyg.repo.checkout import Checkout
from relhyg.settings import FILE, Pin
from relhyg.system import files
from relhyg.system.process import ProcessError

SIZE_LIMIT = 32 * files.MIB
PATTERN_SECONDS = 10  # for all of a project's own patterns together
_VERSION = r"v?(\d+\.\d+\.\d+(?:-[0-9A-Za-z-]+(?:\.[0-9A-Za-z-]+)*)?)"


def find_all(checkout: Checkout, folder: Path) -> tuple[list[Dependency], list[Finding]]:
    """Returns the pins' mentions below `folder`, and a finding for each pin with none anywhere."""
    root = checkout.root.resolve()
    searcher = _Searcher(dict(checkout.machine.env))
    dependencies = []
    notices = []
    for pin in checkout.settings.freshness.pins:
        unreadable: list[FileError] = []
        mentions: list[Dependency] = []
        for texts in _batches(root, pin, unreadable):
            mentions += searcher.mentions(pin, texts)
        if not mentions:
            notices.append(_missing(pin, unreadable))
        for mention in mentions:
            if (root / mention.path).resolve().is_relative_to(folder) and spec.is_name(pin.package):
                dependencies.append(mention)
    return dependencies, notices


def _batches(root: Path, pin: Pin, unreadable: list[FileError]) -> Iterator[dict[str, str]]:
    """Yields the texts of a pin's files by path, a bounded amount at a time."""
    texts = {}
    size = 0
    for path in sorted(globs.find(root, pin.file)):
        file = (root / path).resolve()
        if not file.is_relative_to(root):
            continue
        try:
            text = files.read_text(file, SIZE_LIMIT) or ""
        except FileError as error:
            unreadable.append(error)
            continue
        texts[path] = files.with_line_feeds(text)
        size += len(text)
        if size > SIZE_LIMIT:
            yield texts
            texts = {}
            size = 0
    if texts:
        yield texts


def _missing(pin: Pin, unreadable: Sequence[FileError]) -> Finding:
    problem = "is no longer mentioned in"
    if unreadable:
        problem = f"cannot be looked for ({unreadable[-1].cause}) in"
    message = f"{pin.package} {problem} {pin.file}; correct or remove its pin"
    return Finding("pin-missing", Severity.NOTICE, message, FILE)


class _Searcher:
    """Finds the mentions of pins, and keeps count of the time that their patterns take."""

    def __init__(self, env: dict[str, str]) -> None:
        self._env = env
        self._seconds_left: float = PATTERN_SECONDS

    def mentions(self, pin: Pin, texts: dict[str, str]) -> Iterator[Dependency]:
        matches = self._search(pin, list(texts.values()))
        for (path, text), in_text in zip(texts.items(), matches, strict=True):
            for version, line in _versions(text, in_text):
                yield _as_dependency(pin.package, version, path, line)

    def _search(self, pin: Pin, texts: Sequence[str]) -> list[list[GroupMatch]]:
        if not pin.pattern:
            return [_default_search(pin.package, text) for text in texts]
        started = time.monotonic()
        try:
            return pattern_search.search(pin.pattern, texts, self._seconds_left, self._env)
        except ProcessError:
            message = f"{FILE}: the pin pattern for {pin.package} did not finish"
            limit = f"all patterns together may take {PATTERN_SECONDS} s"
            raise UsageError(message, f"simplify it, or search fewer files; {limit}") from None
        finally:
            self._seconds_left -= time.monotonic() - started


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


def _versions(text: str, matches: Sequence[GroupMatch]) -> Iterator[tuple[str, int]]:
    """Yields each match that is a version, with its line number."""
    line = 1
    counted_up_to = 0
    for found, offset in sorted(matches, key=lambda match: match[1]):
        if versions.parse(found):
            line += text.count("\n", counted_up_to, offset)
            counted_up_to = offset
            yield found.strip().lstrip("=v"), line


def _default_search(package: str, text: str) -> list[GroupMatch]:
    """Finds each `package@version`. This pattern takes linear time, so it needs no limit."""
    mention = rf"(?<![\w.@-]){re.escape(package)}@{_VERSION}"
    # Matching other scoped names keeps `@other/sdk@1.0.0` from counting as `sdk@1.0.0`.
    other_scoped_name = r"@[\w.-]+/[\w.-]+"
    matches = re.finditer(f"{mention}|{other_scoped_name}", text)
    return [(match[1], match.start(1)) for match in matches if match[1]]
