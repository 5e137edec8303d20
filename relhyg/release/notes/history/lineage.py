"""Follows files through edits, moves and reverts, keeping where each one first appeared."""

from collections.abc import Iterable, Sequence

from relhyg.repo.git import Change, Commit

# The tag of the release that first held a file, or the commit that added it since.
Origin = str | Commit


class Lineage:
    def __init__(self, paths: Iterable[str], origin: Origin) -> None:
        self.origins: dict[str, Origin] = dict.fromkeys(paths, origin)
        self._withdrawn: dict[str, Origin] = {}  # released, then deleted; by content

    def remember(self, contents: Iterable[str], origin: str) -> None:
        """Released files that lay outside the folders being followed."""
        self._withdrawn |= dict.fromkeys(contents, origin)

    def apply(self, changes: Sequence[Change], origin: Origin) -> None:
        """Only identical content counts as a move."""
        arrived = {change.new.id for change in changes if change.new and not change.old}
        left: dict[str, list[Origin]] = {}
        for path, old, new in changes:
            if old and path in self.origins and (not new or old.id in arrived):
                left.setdefault(old.id, []).append(self.origins.pop(path))
        for path, _, new in changes:
            if new and path not in self.origins:
                moved = left.get(new.id)
                self.origins[path] = moved.pop(0) if moved else self._withdrawn.pop(new.id, origin)
        for content, origins in left.items():
            if origins and isinstance(origins[0], str):
                self._withdrawn[content] = origins[0]
