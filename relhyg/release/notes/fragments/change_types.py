"""Matches the word in a fragment's `type` with one of the configured types."""

import re
from collections.abc import Mapping
from functools import lru_cache

from relhyg.formats import parsed
from relhyg.repo.release_please import Config
from relhyg.settings import Settings

BREAKING = "breaking"
SECURITY = "security"
OTHER = "other"
# The words of Conventional Commits, Keep a Changelog and changesets.
_SYNONYMS = {
    BREAKING: ("breaking-change", "breaking change", "breaking changes", "major", "removed"),
    SECURITY: (),
    "feature": ("feat", "features", "added", "minor"),
    "fix": ("bug", "bugfix", "fixes", "fixed", "patch"),
    OTHER: (
        *("build", "chore", "ci", "deps", "docs", "perf", "refactor", "revert", "style", "test"),
        *("changed", "deprecated"),
    ),
}
_SCOPE = re.compile(r"\(.*\)")


@lru_cache(maxsize=64)
def meaning(word: str) -> str | None:
    """The built-in type that a word means, whichever types are configured."""
    word = word.lower()
    if word.endswith("!"):  # as in the Conventional Commit `feat!`
        return BREAKING
    word = _SCOPE.sub("", word)
    for name, synonyms in _SYNONYMS.items():
        if word == name or word in synonyms:
            return name
    return None


def known_type(word: str, types: Mapping[str, str]) -> str | None:
    """The configured type that a word means, in any letter case, or None."""
    if not word:
        return None
    configured = {name.lower(): name for name in types}
    if word.lower() in configured:
        return configured[word.lower()]
    built_in = meaning(word)
    if built_in is None:
        return None
    if built_in == SECURITY and SECURITY not in configured:
        built_in = "fix"
    return configured.get(built_in)


def is_accepted(word: str, settings: Settings, config: Config) -> bool:
    """Any type that a pull request's title may have is accepted, even if it has no heading."""
    if meaning(word) or known_type(word, settings.notes.types):
        return True
    title_types = list(settings.check_pr.title_types)
    for package in config.packages:
        for section in parsed.items(package.options.get("changelog-sections")):
            title_types.append(parsed.text_at(section, "type") or "")
    return word.lower() in [name.lower() for name in title_types]


def default_type(types: Mapping[str, str]) -> str:
    """The type of a fragment that states none, or an unknown one."""
    if OTHER in types:
        return OTHER
    return list(types)[-1]
