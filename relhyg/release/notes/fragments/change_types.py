"""Matches the word in a fragment's `type` with one of the configured types."""

from collections.abc import Mapping

BREAKING = "breaking"
OTHER = "other"
_SYNONYMS = {
    BREAKING: ("breaking-change", "breaking change", "breaking changes", "major"),
    "feature": ("feat", "features", "added", "minor"),
    "fix": ("bug", "bugfix", "fixes", "fixed", "patch", "security"),
    OTHER: ("build", "chore", "ci", "docs", "perf", "refactor", "revert", "style", "test"),
}


def known_type(word: str, types: Mapping[str, str]) -> str | None:
    """The configured type that a word means, in any letter case, or None."""
    configured = {name.lower(): name for name in types}
    word = word.lower()
    if word in configured:
        return configured[word]
    if word.endswith("!"):  # as in the Conventional Commit `feat!`
        return configured.get(BREAKING)
    for name, synonyms in _SYNONYMS.items():
        if word in synonyms:
            return configured.get(name)
    return None


def default_type(types: Mapping[str, str]) -> str:
    """The type of a fragment that states none, or an unknown one."""
    if OTHER in types:
        return OTHER
    return list(types)[-1]
