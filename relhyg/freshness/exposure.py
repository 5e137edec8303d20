"""Decides which advisories affect a locked version, and which release is the first without them."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple
from urllib.parse import quote

from relhyg.freshness.registries.advisories import AdvisoryAnswer, ListedAdvisory
from relhyg.npm import versions

SEVERITIES = ("critical", "high", "moderate", "low", "info")
_TITLE_LIMIT = 200
_WEB_PAGE = re.compile(r"https?://[\w.:-]+(?:/\S{0,300})?", re.ASCII)
_COMMA_BETWEEN_BOUNDS = re.compile(r"(>=? *+[\w.+-]++) *+, *+(?=<)")
_PUBLIC_NAME = re.compile(r"GHSA(?:-\w{4}){3}|CVE-\d{4}-\d{4,9}", re.ASCII)


class Advisory(NamedTuple):
    id: str  # such as GHSA-xxxx-xxxx-xxxx, or else the registry's own number
    severity: str
    title: str
    url: str | None
    vulnerable_versions: str


class Exposure(NamedTuple):
    """How a locked version stands with the security advisories."""

    advisories: tuple[Advisory, ...] = ()  # the most severe first
    fixed_in: str | None = None  # the lowest later release that no known advisory affects
    is_checked: bool = False  # Only then does the lack of advisories mean that there are none.
    failure: str | None = None  # why the registry's answer is missing

    @property
    def rank(self) -> int:
        """0 for the most severe, and past every severity if there is no advisory."""
        if not self.advisories:
            return len(SEVERITIES)
        return SEVERITIES.index(self.advisories[0].severity)


def assess(locked: str, answer: AdvisoryAnswer, releases: Iterable[str]) -> Exposure:
    """`releases` are the package's versions, in any order."""
    known = list(dict.fromkeys(_tidy(each) for each in answer.listed))
    affecting = [advisory for advisory in known if _affects(advisory, locked)]
    affecting.sort(key=lambda advisory: SEVERITIES.index(advisory.severity))
    fixed_in = None
    if affecting:
        fixed_in = _lowest_fix(locked, known, releases)
    return Exposure(tuple(affecting), fixed_in, answer.failure is None, answer.failure)


def _tidy(listed: ListedAdvisory) -> Advisory:
    """Fills the gaps as npm does: an advisory is of high severity, and about every version."""
    severity = (listed.severity or "").lower().replace("medium", "moderate")
    if severity not in SEVERITIES:
        severity = "high"
    url = None
    if listed.url and _WEB_PAGE.fullmatch(listed.url):
        url = quote(listed.url, safe=":/?#=&%@+")
    public_name = _PUBLIC_NAME.search(url or "")
    return Advisory(
        id=public_name[0] if public_name else str(listed.id or "advisory"),
        severity=severity,
        title=" ".join((listed.title or "").split())[:_TITLE_LIMIT],
        url=url,
        vulnerable_versions=listed.vulnerable_versions or "*",
    )


def _affects(advisory: Advisory, version: str) -> bool:
    # GitHub's database puts a comma between two bounds. Any other comma could mean "or".
    affected = _COMMA_BETWEEN_BOUNDS.sub(r"\1 ", advisory.vulnerable_versions)
    if "," in affected or not versions.is_range(affected):
        return True  # The registry named it for a locked version, so it cannot be ruled out.
    return versions.satisfies(version, affected, prereleases=True)


def _lowest_fix(locked: str, known: Sequence[Advisory], releases: Iterable[str]) -> str | None:
    """A prerelease is offered only to a project that is already on one."""
    locked_version = versions.parse(locked)
    if locked_version is None:
        return None
    later = []
    for text in releases:
        version = versions.parse(text)
        if version is None or version <= locked_version:
            continue
        if version.is_release or not locked_version.is_release:
            later.append((version, text))
    for _, text in sorted(later):
        if not any(_affects(advisory, text) for advisory in known):
            return text
    return None
