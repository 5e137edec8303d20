"""The project's minimum release age, as its package manager applies it."""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta

from relhyg.errors import UsageError
from relhyg.formats import globs
from relhyg.freshness.project.lockfiles import Lock
from relhyg.freshness.registries.dialects import AGE, EXEMPT, Source
from relhyg.npm import npmrc, spec, versions
from relhyg.npm.npmrc import Layer
from relhyg.npm.packument import Rules
from relhyg.npm.settings import NpmSettings
from relhyg.system.machine import Machine

_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "": 60, "h": 3600, "d": 86400, "w": 604800}
_AGE_OR_DATE = re.compile(r"\d{1,7}(?:ms|[smhdw])?|\d{4}-\d\d-\d\d")
_A_DAY_BY_DEFAULT_FROM = {"pnpm": "11.0.0", "yarn": "4.15.0"}


def _expanded(layer: Layer, machine: Machine) -> Layer:
    """Only what comes out as a duration or a date: an error would quote anything else."""
    values = {key: npmrc.expand(value, machine.env) for key, value in layer.values.items()}
    usable = {key: value for key, value in values.items() if _AGE_OR_DATE.fullmatch(value)}
    return Layer(layer.source, layer.values | usable)


class AgeLimit:
    def __init__(self, sources: Sequence[Source], lock: Lock, machine: Machine) -> None:
        self._now = machine.now
        self._settings = NpmSettings(
            [_expanded(each.layer, machine) for each in sources], machine, None
        )
        if lock.manager == "npm":
            gate = self._settings.age_gate()
            self._before = gate.before if gate else None
        else:
            since = _A_DAY_BY_DEFAULT_FROM.get(lock.manager)
            has_default = (
                since
                and lock.manager_version
                and not versions.is_above(since, lock.manager_version)
            )
            self._before = self._cutoff(self._settings.get(AGE) or ("1d" if has_default else "0"))
        listed = self._settings.get("min-release-age-exclude" if lock.manager == "npm" else EXEMPT)
        entries = (spec.split(each.strip()) for each in re.split("[\n,]", listed or ""))
        self._exempt = [
            (globs.names([name]), wanted.removeprefix("npm:")) for name, wanted in entries
        ]

    def rules(self, package: str) -> Rules:
        scoped = self._settings.get(f"{spec.scope_of(package)}:{AGE}")
        before = self._cutoff(scoped) if scoped else self._before
        exempt = [wanted for matches, wanted in self._exempt if before and matches(package)]
        return Rules() if "" in exempt else Rules(before, exempt=" || ".join(exempt))

    def _cutoff(self, duration: str) -> datetime | None:
        match = re.fullmatch(r"(\d{1,10}(?:\.\d+)?) *(ms|[smhdw]|)", duration.strip())
        if not match:
            hint = "write minutes for pnpm, seconds for Bun, or a duration such as 3d for Yarn"
            raise UsageError("the minimum release age cannot be understood", hint)
        seconds = min(float(match[1]) * _SECONDS[match[2]], 10**10)
        return self._now - timedelta(seconds=seconds) if seconds else None
