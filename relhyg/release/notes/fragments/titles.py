"""Finds a title for a fragment whose front matter gives none."""

import re
from collections.abc import Sequence

from relhyg.formats import markdown
from relhyg.release.notes.fragments import change_types, places, wording
from relhyg.release.notes.fragments.front_matter import TITLE_LIMIT
from relhyg.release.notes.fragments.parts import Heading
from relhyg.release.notes.markdown.document import Document
from relhyg.release.notes.text import one_line

_ONLY_COMMENTS = re.compile(rb"(?:\s++|(?><!--.*?-->))*+", re.S)
_COMMIT_TYPE = re.compile(r"\A(?P<type>[a-z]+)(?:\([^()]*\))?(?P<mark>!?): +", re.I)
_PULL_NUMBERS = re.compile(r"(?: ?\(#\d+\))+\Z")
_CODE_SPAN = re.compile(r"((?<!`)`[^`]+`(?!`))")


def from_heading(document: Document, headings: Sequence[Heading], omitted: tuple[str, ...]) -> str:
    """The text of the opening heading if it can serve as the title, or else an empty string."""
    if not headings:
        return ""
    first = headings[0]
    start = first.node.start
    if start > 0 and not _ONLY_COMMENTS.fullmatch(document.source, 0, start):
        return ""
    if len(first.text) > TITLE_LIMIT or _names_a_part(first, omitted):
        return ""
    peers = [other for other in headings[1:] if other.level == first.level]
    if not peers or _names_a_part(peers[0], omitted):
        return first.text

    # With text of its own, it heads only the first of several topics.
    own_text = document.source[first.node.end : peers[0].node.start]
    if not own_text.strip() and any(_names_a_part(peer, omitted) for peer in peers):
        return first.text
    return ""


def _names_a_part(heading: Heading, omitted: tuple[str, ...]) -> bool:
    """Such as "Why", "Test plan" or "Breaking changes: None"."""
    label, _, answer = heading.text.partition(":")
    if wording.is_stock(label) and wording.says_nothing(answer):
        return True
    return wording.is_one_of(heading.text, omitted)


def split_type(heading: str) -> tuple[str, str]:
    """Returns the type and the rest of a heading that is written like a commit: `fix(cli): ...`."""
    prefix = _COMMIT_TYPE.match(heading)
    # With a capital, as in "CI: faster runs", the word is part of the title.
    if prefix and prefix["type"].islower() and change_types.meaning(prefix["type"]):
        return prefix["type"] + prefix["mark"], heading[prefix.end() :]
    return "", heading


def from_subject(subject: str) -> str:
    """A commit's subject as Markdown, without its type and its pull request's number."""
    text = one_line(subject)[:TITLE_LIMIT]
    text = _COMMIT_TYPE.sub("", _PULL_NUMBERS.sub("", text))
    # A subject is plain text, except that backticks mean code there too.
    pieces = _CODE_SPAN.split(text)
    for index in range(0, len(pieces), 2):
        pieces[index] = markdown.escape_keeping_spaces(pieces[index]).replace("\\`", "&#96;")
    return "".join(pieces)


def from_path(path: str) -> str:
    return markdown.escape(one_line(places.slug_of(path)))
