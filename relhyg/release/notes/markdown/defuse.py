"""Keeps the notes in a pull request from closing issues and notifying people.

GitHub acts on the text as it is shown, so `**Fixes** #1` closes an issue too. The search
therefore runs on the shown text, and each match is traced back to its place in the source.
"""

import bisect
import re
from typing import NamedTuple

from relhyg.formats import markdown
from relhyg.release.notes.markdown import markup
from relhyg.release.notes.markdown.document import Document, LinkStyle, Node, NodeKind

# Text without any of these needs no parsing. An entity, with its `&`, could spell any of them.
_MAY_ACT = re.compile(r"[@&]|clos|fix|resolv", re.I)
_ISSUE_ADDRESS = re.compile(r"/(?:issues|pull)/\d")

_CLOSING_KEYWORD = (
    rb"\b(?P<keyword>close[sd]?|fix(?:e[sd])?|resolve[sd]?)"
    rb"(?=[\s:]++(?:[\w.-]++/[\w.-]++#\d|#\d|gh-\d|https?:)|[\s:]*+\0)"
)
_ADDRESS = rb"(?<![^\s*_~(])(?:https?://|www\.)[a-z0-9][^\s<]*+"
_MENTION = rb"(?<![a-z0-9])(?P<at>@|&#0*64;|&#x0*40;|&commat;)(?=[a-z0-9&])"
# An address is matched only to pass over it, because an @ in it is no mention.
_TRIGGER = re.compile(b"|".join([_CLOSING_KEYWORD, _ADDRESS, _MENTION]), re.I)


class _ShownText(NamedTuple):
    """A stretch of the text that readers see, and its byte range in the source."""

    text: bytes
    start: int = 0
    end: int = 0


# These stand in for what is not prose. They have no place in the source.
_SEPARATOR = _ShownText(b" ")
_CODE_SPAN = _ShownText(b"`")
_LINK_TO_ISSUE = _ShownText(b"\0")


def defuse(text: str) -> str:
    """Puts an invisible character after each closing keyword and each mention's `@`."""
    if not _MAY_ACT.search(text):
        return text
    document = Document(text)
    places = _places_to_split(_shown_text(document))
    if not places:
        return text
    invisible = markdown.ZERO_WIDTH.encode()
    edits = [(place, place, invisible) for place in places]
    return document.edited(edits).removesuffix("\n")


def _places_to_split(pieces: list[_ShownText]) -> list[int]:
    """Finds the offsets in the source at which a keyword or an `@` ends."""
    shown = bytearray()
    piece_starts = []
    for piece in pieces:
        piece_starts.append(len(shown))
        shown += piece.text

    places = []
    for match in _TRIGGER.finditer(shown):
        if not match["keyword"] and not match["at"]:
            continue
        index = bisect.bisect_right(piece_starts, match.end() - 1) - 1
        piece = pieces[index]
        if len(piece.text) == piece.end - piece.start:
            places.append(piece.start + match.end() - piece_starts[index])
        else:
            # An entity shows as one character, so the place after that is the entity's end.
            places.append(piece.end)
    return places


def _shown_text(document: Document) -> list[_ShownText]:
    pieces = []
    is_literal = False  # inside code, or inside a link that shows its own address
    for node in document.walk():
        if node.kind == NodeKind.TEXT and not is_literal:
            pieces.append(_ShownText(node.text.encode(), node.start, node.end))
        elif node.kind in (NodeKind.HTML_LINE, NodeKind.INLINE_HTML):
            between_tags, is_literal = _shown_html(document.source, node, is_literal)
            pieces += between_tags
        elif node.kind == NodeKind.LINK and node.opens:
            is_literal = node.link_style in (LinkStyle.AUTOLINK, LinkStyle.EMAIL)
            is_issue = _ISSUE_ADDRESS.search(node.link_address) is not None
            pieces.append(_LINK_TO_ISSUE if is_issue else _SEPARATOR)
        elif node.kind in (NodeKind.CODE_BLOCK, NodeKind.LINK):
            is_literal = node.opens
            pieces.append(_SEPARATOR)
        elif node.kind == NodeKind.CODE_SPAN:
            pieces.append(_CODE_SPAN)
        else:
            pieces.append(_SEPARATOR)
    return pieces


def _shown_html(source: bytes, html: Node, is_literal: bool) -> tuple[list[_ShownText], bool]:
    """Returns the prose between the tags, and whether the HTML ends inside code."""
    pieces = []
    position = html.start
    for token in markup.TOKEN.finditer(source, html.start, html.end):
        if not is_literal:
            pieces.append(_ShownText(source[position : token.start()], position, token.start()))
        pieces.append(_SEPARATOR)
        position = token.end()
        if markup.tag_name(token) in (b"code", b"pre"):
            is_literal = not token["slash"]
    if not is_literal:
        pieces.append(_ShownText(source[position : html.end], position, html.end))
    return pieces, is_literal
