"""Reads the fragments of each span, from git or from the working tree, for `selection`."""

from collections.abc import Iterable, Mapping

from relhyg.errors import FileError
from relhyg.release.notes import corrections
from relhyg.release.notes.fragments import fragment, places, reach
from relhyg.release.notes.fragments.fragment import Fragment
from relhyg.release.notes.fragments.outline import Outline, outline
from relhyg.release.notes.history.additions import Additions, pull_request
from relhyg.release.notes.links import Links
from relhyg.release.notes.markdown.document import TooIntricate
from relhyg.release.notes.selection import FoundFragment, Span, SpanContents
from relhyg.repo.checkout import Checkout
from relhyg.repo.git import Blob, Commit
from relhyg.repo.release_please import Config, Package


class SpanReader:
    """Reads and outlines each fragment once, though several packages may share it.

    Both ways of reading start with the fragments that are probably new, so that the parsing
    happens while git is still walking the history.
    """

    def __init__(self, checkout: Checkout, config: Config, links: Links) -> None:
        self._checkout = checkout
        self._config = config
        self._links = links
        self._parsed: dict[str, tuple[Fragment, Outline]] = {}

    def committed(self, span: Span) -> SpanContents:
        """Reads the fragments as they are at the span's last commit."""
        if span.end is None:
            return SpanContents(span)
        additions = Additions(self._checkout.repository, span.start, span.end, self._folders(span))
        self._read_from_git(additions.probably_new, additions.blobs)
        added = additions.new()
        self._read_from_git(added, additions.blobs)
        found = self._found_in_history(added, additions)
        return SpanContents(span, found, archived_earlier=self._archived_earlier(span, additions))

    def corrected(self, span: Span, tag: str) -> SpanContents:
        """Selects as `committed` does, but reads the text that each fragment has today."""
        if span.end is None:
            return SpanContents(span)
        folders = self._folders(span)
        added = Additions(self._checkout.repository, span.start, span.end, folders).new()
        present = corrections.present_paths(self._checkout, list(added), span.end, tag, folders)
        for path, present_path in present.items():
            # Relative links were written for the old place, and archiving does not adjust them.
            self._outline([fragment.from_disk(self._checkout, present_path)._replace(path=path)])
        return self.committed(span)

    def in_working_tree(self, span: Span) -> SpanContents:
        """Reads the fragments as they would be if everything were committed now."""
        if span.end is None:
            paths = places.pending_on_disk(self._checkout, self._owners(span))
            self._read_from_disk(paths)
            return SpanContents(span, uncommitted=[self._found(path) for path in paths])

        additions = Additions(self._checkout.repository, span.start, span.end, self._folders(span))
        paths = places.pending_on_disk(self._checkout, self._owners(span))
        on_disk = set(paths)
        self._read_from_disk(path for path in additions.probably_new if path in on_disk)
        added = additions.new()

        # A fragment that is archived, or outside a sparse checkout, is absent but not deleted.
        absent = added.keys() - on_disk
        deleted = self._locally_changed(absent, span)
        self._read_from_git(absent - deleted, additions.blobs)
        remaining = [path for path in added if path not in deleted]
        uncommitted = [path for path in paths if path not in additions.blobs]
        self._read_from_disk(remaining + uncommitted)

        missing_texts: frozenset[str] = frozenset()
        if uncommitted:
            missing = additions.blobs.keys() - added.keys() - on_disk
            missing_texts = self._pending_texts(missing, additions.blobs)
        return SpanContents(
            span,
            added=self._found_in_history({path: added[path] for path in remaining}, additions),
            uncommitted=[self._found(path) for path in uncommitted],
            missing_texts=missing_texts,
            archived_earlier=self._archived_earlier(span, additions),
        )

    def _owners(self, span: Span) -> list[Package]:
        return reach.sources(span.package, self._config)

    def _archived_earlier(self, span: Span, additions: Additions) -> frozenset[str]:
        """The shared fragments that were archived before the package had any release."""
        if span.start is not None or not places.has_shared_folder(self._config):
            return frozenset()
        blobs = additions.blobs
        if span.first_prerelease:
            blobs = self._checkout.repository.tree(span.first_prerelease, [places.RELEASES])
        return frozenset(path for path in blobs if places.is_archived(path))

    def _folders(self, span: Span) -> list[str]:
        return [owner.file(places.RELEASES) for owner in self._owners(span)]

    def _locally_changed(self, paths: set[str], span: Span) -> set[str]:
        if not paths:
            return set()
        return paths & self._checkout.repository.locally_changed(self._folders(span))

    def _pending_texts(self, paths: set[str], blobs: Mapping[str, Blob]) -> frozenset[str]:
        """The committed texts of the pending fragments among these paths."""
        pending = {path: blobs[path] for path in sorted(paths) if places.is_pending(path)}
        fragments = fragment.from_git(self._checkout.repository, pending)
        return frozenset(each.text for each in fragments)

    def _read_from_disk(self, paths: Iterable[str]) -> None:
        unread = [path for path in paths if path not in self._parsed]
        self._outline([fragment.from_disk(self._checkout, path) for path in unread])

    def _read_from_git(self, paths: Iterable[str], blobs: Mapping[str, Blob]) -> None:
        unread = {path: blobs[path] for path in paths if path not in self._parsed}
        self._outline(fragment.from_git(self._checkout.repository, unread))

    def _outline(self, fragments: list[Fragment]) -> None:
        omitted = self._checkout.settings.notes.omit_sections
        for each in fragments:
            try:
                self._parsed[each.path] = (each, outline(each, self._links, omitted))
            except TooIntricate as error:
                unusable = Fragment(each.path, problem=FileError(each.path, error.message))
                self._parsed[each.path] = (unusable, outline(unusable, self._links))

    def _found(self, path: str) -> FoundFragment:
        return FoundFragment(*self._parsed[path])

    def _found_in_history(
        self, added: Mapping[str, Commit | None], additions: Additions
    ) -> list[FoundFragment]:
        untitled = {}
        for path, commit in added.items():
            _, outlined = self._parsed[path]
            if commit and not outlined.has_own_title:
                untitled[path] = commit
        subjects = additions.subjects(untitled)

        found = []
        for path, commit in added.items():
            if commit is None:
                found.append(self._found(path))
                continue
            read, outlined = self._parsed[path]
            subject = subjects.get(path, "")
            found.append(FoundFragment(read, outlined, commit.id, pull_request(commit), subject))
        return found
