"""Tells a repair from a hand edit: a repair brings a file in line with what was released."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple

from relhyg.release.checks.pull_request.owned import readers
from relhyg.release.checks.pull_request.owned.readers import Reader


class Released(NamedTuple):
    """What git shows of a package's releases."""

    version: str = ""  # in the manifest after the pull request; without one, of the newest tag
    is_newest_tag: bool = False  # That version is tagged, and the branch holds no higher tag.
    texts: Mapping[str, str] = MappingProxyType({})  # of the changed files at that tag, by path
    # By a changelog's path, its lines at the other tags whose versions the pull request adds to it.
    merged_lines: Mapping[str, frozenset[str]] = MappingProxyType({})

    def values(self, path: str, read: Reader) -> set[str]:
        """Returns what may stand in a file's version places."""
        values = readers.forms_of(self.version) if self.version else set()
        if path in self.texts:
            values.update(readers.unless_invalid(read)(self.texts[path]))
        return values

    def explains_changelog(self, path: str, old: str, new: str) -> bool:
        """Whether the edit only adds lines that were released, and removes none that were."""
        if path not in self.texts:
            return False
        added = lines_of(new) - lines_of(old)
        removed = lines_of(old) - lines_of(new)
        released = lines_of(self.texts[path])
        if not added and not removed:
            return new == self.texts[path]
        known = released | self.merged_lines.get(path, frozenset())
        return added <= known and removed.isdisjoint(released)


def lines_of(text: str) -> frozenset[str]:
    return frozenset(line.strip() for line in text.split("\n")) - {""}
