"""Every setting of `relhyg.toml`, with its default and its checks."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from relhyg import __version__
from relhyg.errors import FileError, UsageError
from relhyg.formats import schema, toml
from relhyg.system import files

FILE = "relhyg.toml"
FAILURES = ["behind", "deprecated", "unknown", "vulnerable"]
RULES = [
    "fragment-required",
    "fragment-lint",
    "release-owned",
    "title",
    "commit-message",
    "version-bump",
    "body-sections",
    "invariant-audit",
]
PACKAGE_RULES = [
    "missing-file",
    "secret",
    "required-path",
    "forbidden-path",
    "install",
    "import",
    "empty-entry",
    "engines",
    "load",
    "dropped-tool",
    "required-tool",
    "setup-time",
]
MANAGERS = ["npm", "pnpm", "bun", "yarn"]


class NotesSettings(NamedTuple):
    types: dict[str, str] = {
        "breaking": "Breaking changes",
        "security": "Security",
        "feature": "Features",
        "fix": "Fixes",
        "other": "Other changes",
    }
    omit_sections: tuple[str, ...] = ("Test plan", "Invariant audit")
    config_file: str | None = None
    manifest_file: str | None = None
    read_back_delay: int = 0


class Invariant(NamedTuple):
    number: int
    name: str
    paths: tuple[str, ...] = ()


class CheckPrSettings(NamedTuple):
    disable: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()
    ignore_paths: tuple[str, ...] = ()
    exempt_authors: tuple[str, ...] = ()
    skip_label: str = "no-release-note"
    title_types: tuple[str, ...] = (
        "feat",
        "fix",
        "perf",
        "revert",
        "deps",
        "docs",
        "chore",
        "refactor",
        "style",
        "test",
        "ci",
        "build",
    )
    body_sections: tuple[str, ...] = ()
    invariants: tuple[Invariant, ...] = ()


class CheckPackageSettings(NamedTuple):
    disable: tuple[str, ...] = ()
    pack_with: str | None = None
    required_paths: tuple[str, ...] = ()
    forbidden_paths: tuple[str, ...] = ()
    not_secret: tuple[str, ...] = ()
    skip_imports: tuple[str, ...] = ()
    plugins: tuple[str, ...] = ()
    required_tools: tuple[str, ...] = ()
    max_setup_ms: int | None = None


class Pin(NamedTuple):
    package: str
    file: str
    pattern: str | None = None


class FreshnessSettings(NamedTuple):
    max_minors: int = 5
    fail_on: tuple[str, ...] = ()
    only: tuple[str, ...] = ()
    ignore: dict[str, str] = {}
    pins: tuple[Pin, ...] = ()
    deadline: int = 40


class Settings(NamedTuple):
    required_version: str | None = None
    notes: NotesSettings = NotesSettings()
    check_pr: CheckPrSettings = CheckPrSettings()
    check_package: CheckPackageSettings = CheckPackageSettings()
    freshness: FreshnessSettings = FreshnessSettings()


def load(root: Path) -> Settings:
    """Reads the settings file in a folder, if any. One error names all of its mistakes."""
    try:
        text = files.read_text(root / FILE)
        if text is None:
            return Settings()
        written = toml.parse(text, FILE)
    except FileError as error:
        raise UsageError(str(error)) from None

    mistakes: list[str] = []
    settings: Settings = schema.convert(written, Settings, "", mistakes)
    if settings.required_version is not None:
        # An outdated relhyg says only that, as it would take newer settings for mistakes.
        _require_version(settings.required_version, mistakes)
    mistakes.extend(_notes_mistakes(settings.notes))
    mistakes.extend(_unknown_words("check-pr.disable", settings.check_pr.disable, RULES))
    mistakes.extend(_check_package_mistakes(settings.check_package))
    mistakes.extend(_freshness_mistakes(settings.freshness))
    if mistakes:
        raise UsageError(f"{FILE}: {'; '.join(mistakes)}")
    return settings


def _require_version(required: str, mistakes: list[str]) -> None:
    """Raises a UsageError if this relhyg is outside the range. A bare version is a minimum."""
    from packaging.specifiers import InvalidSpecifier, SpecifierSet  # It is slow to import.

    if required[:1].isdigit():
        required = f">={required}"
    try:
        wanted = SpecifierSet(required)
    except InvalidSpecifier:
        mistakes.append('required-version must be a range such as ">=0.2"')
        return
    if not wanted.contains(__version__, prereleases=True):
        hint = "update it with `uvx --refresh`, `pre-commit autoupdate`, pip, or a newer Action ref"
        raise UsageError(f"{FILE} requires relhyg {wanted}, and this is {__version__}", hint)


def _notes_mistakes(notes: NotesSettings) -> Iterator[str]:
    if not notes.types:
        yield "notes.types needs at least one type"
    if notes.read_back_delay > 60:
        yield "notes.read-back-delay must be at most 60 seconds"


def _check_package_mistakes(check: CheckPackageSettings) -> Iterator[str]:
    yield from _unknown_words("check-package.disable", check.disable, PACKAGE_RULES)
    if check.pack_with is not None:
        yield from _unknown_words("check-package.pack-with", (check.pack_with,), MANAGERS)


def _freshness_mistakes(freshness: FreshnessSettings) -> Iterator[str]:
    yield from _unknown_words("freshness.fail-on", freshness.fail_on, FAILURES)
    if not 1 <= freshness.deadline <= 3600:
        yield "freshness.deadline must be from 1 to 3600 seconds"
    for name, reason in freshness.ignore.items():
        if not reason.strip():
            yield f"freshness.ignore needs a reason for {name}"
    for pin in freshness.pins:
        yield from _pin_mistakes(pin)


def _pin_mistakes(pin: Pin) -> Iterator[str]:
    if not pin.pattern:
        return
    try:
        compiled = re.compile(pin.pattern)
    except (re.error, RecursionError, OverflowError) as error:
        yield f"the pin pattern for {pin.package} is not a regular expression ({error})"
        return
    if compiled.groups != 1:
        yield f"the pin pattern for {pin.package} needs one group, around the version"


def _unknown_words(place: str, words: tuple[str, ...], known: list[str]) -> Iterator[str]:
    for word in words:
        if word not in known:
            yield f"{place} cannot hold {word} ({schema.suggestion(word, known)})"
