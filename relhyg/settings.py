"""`relhyg.toml`: every setting with its default, and all of a file's mistakes at once."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple, get_args, get_origin

from relhyg import __version__
from relhyg.errors import FileError, UsageError
from relhyg.formats import toml
from relhyg.system import files

FILE = "relhyg.toml"
FAILURES = ["behind", "deprecated", "unknown"]
RULES = [
    "fragment-required",
    "fragment-lint",
    "release-owned",
    "title",
    "body-sections",
    "invariant-audit",
]


class NotesSettings(NamedTuple):
    types: dict[str, str] = {  # noqa: RUF012
        "breaking": "Breaking changes",
        "feature": "Features",
        "fix": "Fixes",
        "other": "Other changes",
    }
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
        *("feat", "fix", "perf", "revert", "deps", "docs"),
        *("chore", "refactor", "style", "test", "ci", "build"),
    )
    body_sections: tuple[str, ...] = ()
    invariants: tuple[Invariant, ...] = ()


class Pin(NamedTuple):
    package: str
    file: str
    pattern: str | None = None


class FreshnessSettings(NamedTuple):
    max_minors: int = 5
    fail_on: tuple[str, ...] = ()
    only: tuple[str, ...] = ()
    ignore: dict[str, str] = {}  # noqa: RUF012
    pins: tuple[Pin, ...] = ()
    deadline: int = 40


class Settings(NamedTuple):
    required_version: str | None = None
    notes: NotesSettings = NotesSettings()
    check_pr: CheckPrSettings = CheckPrSettings()
    freshness: FreshnessSettings = FreshnessSettings()


def load(root: Path) -> Settings:
    try:
        text = files.read_text(root / FILE)
        if text is None:
            return Settings()
        written = toml.parse(text, FILE)
    except FileError as error:
        raise UsageError(str(error)) from None
    mistakes: list[str] = []
    settings: Settings = _convert(written, Settings, "", mistakes)
    # First, as an outdated relhyg would take newer settings for mistakes.
    if settings.required_version is not None:
        _require_version(settings.required_version, mistakes)
    mistakes += _contradictions(settings)
    if mistakes:
        raise UsageError(f"{FILE}: {'; '.join(mistakes)}")
    return settings


def _require_version(required: str, mistakes: list[str]) -> None:
    from packaging.specifiers import InvalidSpecifier, SpecifierSet

    try:
        wanted = SpecifierSet(f">={required}" if required[:1].isdigit() else required)
    except InvalidSpecifier:
        mistakes.append('required-version must be a range such as ">=0.2"')
        return
    if not wanted.contains(__version__, prereleases=True):
        hint = "update it with `uvx --refresh`, `pre-commit autoupdate`, pip, or a newer Action ref"
        raise UsageError(f"{FILE} requires relhyg {wanted}, and this is {__version__}", hint)


def _convert(value: Any, shape: Any, place: str, mistakes: list[str]) -> Any:
    """The value in its declared shape, or None after noting a mistake."""
    if hasattr(shape, "_fields") and isinstance(value, dict):
        return _table(value, shape, f"{place}." if place else "", mistakes)
    if get_origin(shape) is tuple and isinstance(value, list):
        items = (
            _convert(item, get_args(shape)[0], f"{place}[{number}]", mistakes)
            for number, item in enumerate(value, 1)
        )
        return tuple(item for item in items if item is not None)
    if get_origin(shape) is dict and isinstance(value, dict):
        item_shape = get_args(shape)[1]
        pairs = {k: _convert(v, item_shape, f"{place}.{k}", mistakes) for k, v in value.items()}
        return {key: item for key, item in pairs.items() if item is not None}
    kind = str if shape == str | None else get_origin(shape) or shape
    if type(value) is kind and not (isinstance(value, int) and value < 0):
        return value
    names = {str: "text in quotes", int: "a whole number, 0 or more", tuple: "a list"}
    mistakes.append(f"{place} must be {names.get(kind, 'a table')}")
    return None


def _table(written: dict[str, Any], shape: Any, prefix: str, mistakes: list[str]) -> Any:
    fields = {name.replace("_", "-"): name for name in shape._fields}
    values = {}
    for key, value in written.items():
        if name := fields.get(key.lower().replace("_", "-")):
            values[name] = _convert(value, shape.__annotations__[name], prefix + key, mistakes)
        else:
            mistakes.append(f"{prefix}{key} is not a setting ({_suggestion(key, list(fields))})")
    required = [name for name in shape._fields if name not in shape._field_defaults]
    mistakes += [f"{prefix}{name} is missing" for name in required if name not in values]
    values = {name: value for name, value in values.items() if value is not None}
    return shape(**values) if values.keys() >= set(required) else None


def _suggestion(word: str, known: list[str]) -> str:
    import difflib

    near = difflib.get_close_matches(word, known, 1)
    return f"did you mean {near[0]}?" if near else f"use {', '.join(known)}"


def _contradictions(settings: Settings) -> Iterator[str]:
    if not settings.notes.types:
        yield "notes.types needs at least one type"
    if settings.notes.read_back_delay > 60:
        yield "notes.read-back-delay must be at most 60 seconds"
    yield from _strangers("check-pr.disable", settings.check_pr.disable, RULES)
    freshness = settings.freshness
    yield from _strangers("freshness.fail-on", freshness.fail_on, FAILURES)
    if not 1 <= freshness.deadline <= 3600:
        yield "freshness.deadline must be from 1 to 3600 seconds"
    for name in (name for name, reason in freshness.ignore.items() if not reason.strip()):
        yield f"freshness.ignore needs a reason for {name}"
    for pin in freshness.pins:
        try:
            if pin.pattern and re.compile(pin.pattern).groups != 1:
                yield f"the pin pattern for {pin.package} needs one group, around the version"
        except (re.error, RecursionError, OverflowError) as error:
            yield f"the pin pattern for {pin.package} is not a regular expression ({error})"


def _strangers(place: str, words: tuple[str, ...], known: list[str]) -> Iterator[str]:
    for word in words:
        if word not in known:
            yield f"{place} cannot hold {word} ({_suggestion(word, known)})"
