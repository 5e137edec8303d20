"""Follows files through edits, moves and reverts, and remembers where each first appeared."""

from collections.abc import Iterable, Mapping, Sequence

from relhyg.repo.git import Change, Commit

# Where a file first appeared: the tag of the release that first held it or, for a file that is
# not released, the commit that added it.
Origin = str | Commit


class Lineage:
    """Only identical content counts as a move: a similar file may well be a new note."""

    def __init__(self, released: Mapping[str, str]) -> None:
        """Starts from the files of a release, each with the origin to remember for it."""
        self.origins: dict[str, Origin] = dict(released)
        # Released files that are gone, by blob id. If one comes back, it is not new.
        self._withdrawn: dict[str, Origin] = {}

    def remember(self, blob_ids: Iterable[str], tag: str) -> None:
        """Takes note of released files that lay outside the folders being followed."""
        for blob_id in blob_ids:
            self._withdrawn[blob_id] = tag

    def apply(self, changes: Sequence[Change], origin: Origin) -> None:
        """Follows one step of history, in which new files get `origin`."""
        departed = self._take_departed(changes)
        for change in changes:
            if change.new is None or change.path in self.origins:
                continue
            moved = departed.get(change.new.id)
            if moved:
                self.origins[change.path] = moved.pop(0)
            else:
                self.origins[change.path] = self._withdrawn.pop(change.new.id, origin)
        # What departed and arrived nowhere was deleted.
        for blob_id, origins in departed.items():
            if origins and isinstance(origins[0], str):
                self._withdrawn[blob_id] = origins[0]

    def _take_departed(self, changes: Sequence[Change]) -> dict[str, list[Origin]]:
        """Forgets the paths whose content was deleted or moved. Returns their origins by blob."""
        arrived = {change.new.id for change in changes if change.new and not change.old}
        departed: dict[str, list[Origin]] = {}
        for path, old, new in changes:
            if old is None or path not in self.origins:
                continue
            # A file can move away while a new one takes its name, which looks like an edit.
            if new is None or old.id in arrived:
                departed.setdefault(old.id, []).append(self.origins.pop(path))
        return departed
