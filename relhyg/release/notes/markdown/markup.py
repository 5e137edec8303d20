"""Finds the raw HTML in Markdown that hides text or could affect the page around it."""

import re
from enum import Enum, auto
from typing import NamedTuple

from relhyg.release.notes.markdown.document import Document, NodeKind

# It separates the Markdown around it and hides nothing, so it is the one comment allowed.
EMPTY_COMMENT = b"<!-- -->"

# Elements that have no end tag.
_VOID = frozenset(b"br hr img source wbr".split())
# Elements whose end tag may be left out, because one of the containers below ends them.
_END_TAG_OPTIONAL = frozenset(b"dd dt li p tbody td tfoot th thead tr".split())
_CONTAINERS = frozenset(b"blockquote details div dl ol table tbody tfoot thead tr ul".split())
_SHOWN_BY_GITHUB = _VOID.union(
    _END_TAG_OPTIONAL,
    b"a abbr b blockquote caption cite code del details div dl em figcaption figure".split(),
    b"h1 h2 h3 h4 h5 h6 i ins kbd mark ol picture pre q rp rt ruby s samp small".split(),
    b"span strike strong sub summary sup table tt u ul var video".split(),
)
# How many open tags an end tag is compared with. It keeps hostile input quick to read.
_SEARCH_DEPTH = 1000

_GAP = rb"(?:[ \t]|\n(?![ \t]*>))"  # At a line's start, `>` may be a quote's marker.
_VALUE = rb"""(?:[^\s"'=<>`]++|'[^'<]*+'|"[^"<]*+")"""
_ATTRIBUTE = rb"%b++[a-z_:][\w.:-]*+(?:%b*+=%b*+%b)?" % (_GAP, _GAP, _GAP, _VALUE)
ATTRIBUTE = re.compile(
    rb"(?P<attribute>[a-z_:][\w.:-]*+)(?:%b*+=%b*+(?P<value>%b))?" % (_GAP, _GAP, _VALUE), re.I
)
_COMMENT = rb"<!--(?P<comment>(?:(?!<!--).)*?)-->"
_TAG = rb"<(?P<slash>/?)(?P<name>[a-z][a-z0-9-]*+)(?:%b)*+%b*+/?>" % (_ATTRIBUTE, _GAP)
# A comment, a tag, or a `<` that starts neither.
TOKEN = re.compile(rb"%b|%b|<" % (_COMMENT, _TAG), re.I | re.S)


class Flaw(Enum):
    COMMENT = auto()  # properly closed, but it hides text
    OPEN_COMMENT = auto()
    UNKNOWN = auto()  # GitHub would drop it, or it would swallow what follows
    UNPAIRED = auto()


class Fault(NamedTuple):
    flaw: Flaw
    token: re.Match[bytes]
    starts_block: bool  # If so, escaping it turns the rest of the block back into Markdown.


def faults(document: Document) -> list[Fault]:
    if not document.has_html():
        return []
    checker = _TagChecker()
    for node in document.walk():
        if node.kind in (NodeKind.HTML_BLOCK, NodeKind.INLINE_HTML):
            if node.closes:
                continue
            starts_block = node.kind == NodeKind.HTML_BLOCK
            for token in TOKEN.finditer(document.source, node.start, node.end):
                checker.check(token, starts_block)
                starts_block = False
        elif node.opens:
            checker.enter(node.kind)
        elif node.closes:
            checker.leave()
    checker.leave()  # the document itself
    return checker.faults


def tag_name(token: re.Match[bytes]) -> bytes:
    """The element's name in lower case. It is empty if the token is no tag."""
    name = token["name"] or b""
    return name.lower()


class _Scope(NamedTuple):
    """A Markdown element, and the tags that were opened in it and are not closed yet."""

    kind: str
    open_tags: list[Fault]  # each as the fault that it becomes if it stays open


class _TagChecker:
    """Pairs tags. A tag must close inside the Markdown element in which it opened."""

    def __init__(self) -> None:
        self.faults: list[Fault] = []
        self._scopes = [_Scope("", [])]

    def enter(self, kind: str) -> None:
        self._scopes.append(_Scope(kind, []))

    def leave(self) -> None:
        scope = self._scopes.pop()
        self.faults += scope.open_tags

    def check(self, token: re.Match[bytes], starts_block: bool) -> None:
        name = tag_name(token)
        if token["comment"] is not None:
            if token[0] != EMPTY_COMMENT:
                self.faults.append(Fault(Flaw.COMMENT, token, starts_block))
        elif token.string.startswith(b"<!--", token.start()):
            self.faults.append(Fault(Flaw.OPEN_COMMENT, token, starts_block))
        elif name not in _SHOWN_BY_GITHUB:
            self.faults.append(Fault(Flaw.UNKNOWN, token, starts_block))
        elif token["slash"]:
            if not self._close(name):
                self.faults.append(Fault(Flaw.UNPAIRED, token, starts_block))
        elif name not in _VOID:
            self._scopes[-1].open_tags.append(Fault(Flaw.UNPAIRED, token, starts_block))

    def _close(self, name: bytes) -> bool:
        """Closes the innermost open tag of this name. Returns whether there was one."""
        scope = self._scopes[-1]
        if scope.kind == NodeKind.PARAGRAPH and not scope.open_tags:
            # A paragraph may close a tag that is open around it: "last line</details>".
            scope = self._scopes[-2]
        index = _last_index(scope.open_tags, name)
        if index is None:
            return False
        for inner in scope.open_tags[index + 1 :]:
            ends_with_it = name in _CONTAINERS and tag_name(inner.token) in _END_TAG_OPTIONAL
            if not ends_with_it:
                self.faults.append(inner)
        del scope.open_tags[index:]
        return True


def _last_index(open_tags: list[Fault], name: bytes) -> int | None:
    first = max(len(open_tags) - _SEARCH_DEPTH, 0)
    for index in reversed(range(first, len(open_tags))):
        if tag_name(open_tags[index].token) == name:
            return index
    return None
