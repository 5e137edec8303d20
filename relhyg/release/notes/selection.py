"""The fragments that go into the notes of each package, read and outlined."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from relhyg.release.notes.fragments import fragment, places
from relhyg.release.notes.fragments.fragment import Fragment
from relhyg.release.notes.fragments.outline import Outline, outline
from relhyg.release.notes.history.additions import Additions, pull_request
from relhyg.release.notes.links import Links
from relhyg.repo.checkout import Checkout
from relhyg.repo.git import Blob
from relhyg.repo.release_please import Config, Package


class Note(NamedTuple):
    fragment: Fragment
    outline: Outline
    commit: str | None = None
    pr: int | None = None
    components: tuple[str, ...] = ()


class Span(NamedTuple):
    package: Package
    start: str | None  # the previous release's commit
    end: str | None  # None before the first commit, and outside git


class Selector:
    """With `on_disk`, the working tree stands in for the spans' common end."""

    def __init__(self, checkout: Checkout, config: Config, links: Links, *, on_disk: bool) -> None:
        self._checkout, self._config, self._links, self._on_disk = checkout, config, links, on_disk
        self._known: dict[str, tuple[Fragment, Outline]] = {}

    def select(self, spans: Sequence[Span]) -> list[Note]:
        shared = [places.ROOT] if places.has_shared_folder(self._config) else []
        notes: dict[str, Note] = {}
        for span in spans:
            for note in self._added(span, [span.package, *shared]):
                path = note.fragment.path
                if shared and path.startswith(places.RELEASES):
                    note = note._replace(fragment=note.fragment.addressed(self._config))
                    predates_it = span.start is None and places.is_archived(path)
                    if predates_it or not note.fragment.is_for(span.package):
                        continue
                earlier = notes.get(path, note).components
                notes[path] = note._replace(components=(*earlier, span.package.label))
        return list(notes.values())

    def _added(self, span: Span, owners: list[Package]) -> Iterator[Note]:
        git = self._checkout.git
        folders = [owner.file(places.RELEASES) for owner in owners]
        added = Additions(git, span.start, span.end, folders) if git and span.end else None
        blobs = added.blobs if added else {}
        present = places.pending_on_disk(self._checkout, owners) if self._on_disk else blobs.keys()
        self._read([path for path in added.likely if path in present] if added else (), blobs)
        new = added.new() if added else {}
        absent = {path for path in new if path not in present}
        # What is archived, or outside a sparse checkout, is absent and yet not deleted.
        deleted = absent & git.locally_changed(folders) if git and absent else set()
        self._read(absent - deleted, blobs, from_git=True)
        paths = [path for path in new if path not in deleted]
        uncommitted = [path for path in present if path not in blobs]
        self._read([*paths, *uncommitted], blobs)
        if uncommitted and git:
            gone = [p for p in blobs if places.is_pending(p) and p not in new and p not in present]
            renamed = {each.text for each in fragment.from_git(git, {p: blobs[p] for p in gone})}
            uncommitted = [
                p for p in uncommitted if (self._known[p][0].text or None) not in renamed
            ]
        for path in (*paths, *uncommitted):
            commit = new.get(path)
            yield Note(*self._known[path], *((commit.id, pull_request(commit)) if commit else ()))

    def _read(
        self, paths: Iterable[str], blobs: Mapping[str, Blob], from_git: bool = False
    ) -> None:
        unread = [path for path in paths if path not in self._known]
        if (self._on_disk and not from_git) or not self._checkout.git:
            found = [fragment.from_disk(self._checkout, path) for path in unread]
        else:
            found = fragment.from_git(self._checkout.git, {path: blobs[path] for path in unread})
        self._known |= {each.path: (each, outline(each, self._links)) for each in found}
