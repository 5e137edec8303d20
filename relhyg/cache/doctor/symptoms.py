"""What a host's error says about its cause. It reads nothing."""

import re
from collections.abc import Iterable, Iterator
from enum import Enum, auto

from relhyg.cache.doctor.values import Case
from relhyg.hosts.trial import Load, TrialResult
from relhyg.npm import spec, versions
from relhyg.system import known_secrets

_CUT_SHORT = "..."
_MISSING_PACKAGE = re.compile(rf"Cannot find (?:package|module) ['\"]({spec.NAME})")
_VERSION_IN_RANGE = re.compile(r"(?<![\w.-])(\d+)(?:\.(\d+))?(?:\.(\d+))?")
_FAR_FUTURE = "9999.0.0"


class Symptom(Enum):
    OLD_SHAPE = auto()  # OpenCode 2 does not find the export that it wants.
    NEW_SHAPE = auto()  # It exports an object that is meant for a later host.
    BAD_PACKAGE = auto()  # It would fail in the same way in any home.
    NEEDS_HOME = auto()  # It asks for a file, a login or a key.
    OTHER = auto()  # Its own code threw, hung or crashed.


# The first that matches counts.
_SIGNS = (
    (Symptom.OLD_SHAPE, r"must export a default definition"),
    (Symptom.NEW_SHAPE, r"must default export an object with server|^fn\d* is not a function"),
    (Symptom.BAD_PACKAGE, r"export is not a function|Cannot find (?:package|module)"),
    (Symptom.NEEDS_HOME, r"~[/\\]|<scratch>|(?i:api.?key|_key\b|credential|log.?in\b|_token\b)"),
)


def of(result: TrialResult) -> Symptom:
    if result.load is Load.SKIPPED:
        return Symptom.BAD_PACKAGE
    for symptom, sign in _SIGNS:
        if re.search(sign, result.error or ""):
            return symptom
    return Symptom.OTHER


def missing_package(error: str | None) -> str | None:
    match = _MISSING_PACKAGE.search(error or "")
    return match[1] if match else None


def unmet_range(case: Case) -> str | None:
    """Returns the copy's `engines.opencode` if it excludes the host."""
    wanted = case.entry.host_range if case.entry else None
    version = case.installed.version
    # Development builds, numbered 0.x, skip this check.
    if not wanted or not version or version.startswith("0."):
        return None
    return None if versions.satisfies(version, wanted) else wanted


def is_skipped_for_its_range(case: Case) -> bool:
    own = case.installed.site
    return own is not None and own.kind.traits.checks_engines and unmet_range(case) is not None


def wants_later_host(wanted: str, host_version: str) -> bool:
    """Tells whether a range that excludes the host admits one of its later versions."""
    probes = [_FAR_FUTURE]
    for major, minor, patch in _VERSION_IN_RANGE.findall(wanted):
        start = f"{major}.{minor or 0}"
        probes += [f"{start}.{patch or 0}", f"{start}.{int(patch or 0) + 1}"]
    later = [each for each in probes if versions.is_above(each, host_version)]
    return any(versions.satisfies(each, wanted) for each in later)


def may_be_the_copy(case: Case) -> bool:
    """Tells whether a fresh install could show anything that is not known yet."""
    if not case.has_failed or case.supplied_above or case.is_for_terminal_only:
        return False
    return not is_skipped_for_its_range(case)


def without_options(text: str, options: Iterable[object]) -> str:
    """A plugin may quote its options in an error, and nothing says which of them are secret."""
    words = set()
    for value in _values_in(options):
        words.update(re.split(r"[\s\"\\]+", value))
    for word in sorted(words, key=len, reverse=True):
        if len(word) < known_secrets.SHORTEST:
            continue
        text = _without_its_start(text.replace(word, "***"), word)
    return text


def _without_its_start(text: str, word: str) -> str:
    """A long error is cut short, perhaps in the middle of the word."""
    if not text.endswith(_CUT_SHORT):
        return text
    kept = text.removesuffix(_CUT_SHORT)
    for length in range(min(len(word), len(kept)), known_secrets.SHORTEST - 1, -1):
        if kept.endswith(word[:length]):
            return f"{kept[:-length]}***{_CUT_SHORT}"
    return text


def _values_in(options: Iterable[object]) -> Iterator[str]:
    pending = list(options)
    while pending:
        value = pending.pop()
        if isinstance(value, dict):
            pending += value.values()
        elif isinstance(value, list):
            pending += value
        else:
            yield str(value)
