"""The project's minimum release age, as its package manager applies it."""

import re
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from relhyg.errors import UsageError
from relhyg.formats import globs
from relhyg.freshness.project.lockfiles.choice import ProjectLock
from relhyg.npm import npmrc, spec, versions
from relhyg.npm.npmrc import Layer
from relhyg.npm.packument import Rules
from relhyg.npm.routing.dialects.source import AGE, AGE_EXEMPTIONS, SettingsSource
from relhyg.npm.settings import NpmSettings
from relhyg.system.machine import Machine

_DURATION = re.compile(r"(?P<count>\d{1,10}(?:\.\d+)?) *(?P<unit>ms|[smhdw]|)")
_SECONDS_IN = {"ms": 0.001, "s": 1, "m": 60, "": 60, "h": 3600, "d": 86400, "w": 604800}
_MAX_SECONDS = 10**10  # Much more would give a date before the year 1.
_DURATION_OR_DATE = re.compile(r"\d{1,7}(?:ms|[smhdw])?|\d{4}-\d\d-\d\d")
_WAITS_A_DAY_SINCE = {"pnpm": "11.0.0", "yarn": "4.15.0"}


class AgeExemption(NamedTuple):
    matches: Callable[[str], bool]
    versions: str  # a range, or empty for all


class AgeLimit:
    def __init__(
        self, sources: Sequence[SettingsSource], lock: ProjectLock, machine: Machine
    ) -> None:
        layers = [_with_ages_expanded(source.layer, machine.env) for source in sources]
        self._settings = NpmSettings(layers, machine, None)
        self._now = machine.now
        if lock.manager == "npm":
            gate = self._settings.age_gate()
            self._before = gate.before if gate else None
            exemptions = self._settings.get("min-release-age-exclude")
        else:
            duration = self._settings.get(AGE) or _default_duration(lock)
            self._before = _cutoff(duration, self._now)
            exemptions = self._settings.get(AGE_EXEMPTIONS)
        self._exemptions = _parse_exemptions(exemptions or "")

    def rules(self, package: str) -> Rules:
        """Returns which releases of a package are old enough to be installed."""
        before = self._before
        for_scope = self._settings.get(f"{spec.scope_of(package)}:{AGE}")
        if for_scope:
            before = _cutoff(for_scope, self._now)
        if before is None:
            return Rules()

        exempt_ranges = [each.versions for each in self._exemptions if each.matches(package)]
        if "" in exempt_ranges:
            return Rules()
        return Rules(before, exempt=" || ".join(exempt_ranges))


def _with_ages_expanded(layer: Layer, env: Mapping[str, str]) -> Layer:
    """Expands a value only if that gives a duration or a date.

    An error message quotes a value that it cannot understand, and a variable may hold a secret.
    """
    values = dict(layer.values)
    for key, written in layer.values.items():
        expanded = npmrc.expand(written, env)
        if _DURATION_OR_DATE.fullmatch(expanded):
            values[key] = expanded
    return Layer(layer.source, values)


def _default_duration(lock: ProjectLock) -> str:
    since = _WAITS_A_DAY_SINCE.get(lock.manager)
    if since is None or lock.manager_version is None:
        return "0"
    if versions.is_above(since, lock.manager_version):
        return "0"
    return "1d"


def _cutoff(duration: str, now: datetime) -> datetime | None:
    """Returns the time by which a release must have been published, or None for no limit."""
    match = _DURATION.fullmatch(duration.strip())
    if not match:
        hint = "write minutes for pnpm, seconds for Bun, or a duration such as 3d for Yarn"
        raise UsageError("the minimum release age cannot be understood", hint)
    seconds = float(match["count"]) * _SECONDS_IN[match["unit"]]
    if seconds == 0:
        return None
    return now - timedelta(seconds=min(seconds, _MAX_SECONDS))


def _parse_exemptions(listed: str) -> list[AgeExemption]:
    """Each entry is a pattern of names, perhaps followed by `@` and a range."""
    exemptions = []
    for entry in re.split("[\n,]", listed):
        pattern, wanted = spec.split(entry.strip())
        if pattern:
            exemptions.append(AgeExemption(globs.names([pattern]), wanted.removeprefix("npm:")))
    return exemptions
