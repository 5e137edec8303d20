"""Finds the fragments that a release's body lacks.

The body need not be what relhyg would write today. People correct a published release, and
other tools lay the same fragments out differently. So only the words are compared.
"""

import re
from collections.abc import Sequence

from relhyg.release.checks.shipped.facts import ExpectedNote
from relhyg.release.notes.body import without_notes

_WORD = re.compile(r"[^\W_]+")
_LINK_TARGET = re.compile(r"\]\([^()\s]*\)")
# relhyg ends a title with a link to its pull request or commit.
_ORIGIN = re.compile(r" \(\[[^\[\]]*\]\([^()\s]*\)\)\s*$")
# What relhyg writes in place of the fragments that do not fit in GitHub's size limit.
_LEFT_OUT = re.compile(r"\[and (\d{1,9}) more\]\(")


def missing(notes: Sequence[ExpectedNote], body: str) -> list[ExpectedNote]:
    """A note is there if its title heads a part of the notes, or if its text is in the body.

    Notes with the same path are wordings of one fragment, and any of them will do.
    """
    titles = _headings(body) - _headings(without_notes(body))
    words = _words(body)
    present = {note.path for note in notes if _is_there(note, titles, words)}
    absent = {note.path: note for note in notes if note.path not in present}
    left_out = _LEFT_OUT.search(body)
    if left_out and len(absent) <= int(left_out[1]):
        return []
    return list(absent.values())


def _is_there(note: ExpectedNote, titles: set[str], body_words: str) -> bool:
    if _words(note.title) in titles:
        return True
    # The opening line would not do, as it often repeats the commit's line in the changelog.
    lines = [_words(line) for line in note.text.splitlines() if not line.startswith("#")]
    longest = max(lines, key=len, default="")
    if not longest.strip():
        longest = _words(note.title)
    return longest in body_words


def _headings(body: str) -> set[str]:
    lines = body.splitlines()
    return {_words(_ORIGIN.sub("", line)) for line in lines if line.startswith("#")}


def _words(text: str) -> str:
    """The words with a space on each side, so that a search matches only whole ones."""
    words = _WORD.findall(_LINK_TARGET.sub(" ", text).lower())
    return f" {' '.join(words)} "
