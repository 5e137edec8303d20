"""The raw HTML in Markdown: what of it is whole and harmless, and what is not."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from relhyg.release.notes.markdown.document import Document

_VOID = frozenset(b"br hr img source wbr".split())
_SELF_ENDING = frozenset(b"dd dt li p tbody td tfoot th thead tr".split())
_CONTAINERS = frozenset(b"blockquote details div dl ol table tbody tfoot thead tr ul".split())
_KNOWN = _VOID.union(
    _SELF_ENDING,
    b"a abbr b blockquote caption cite code del details div dl em figcaption figure".split(),
    b"h1 h2 h3 h4 h5 h6 i ins kbd mark ol picture pre q rp rt ruby s samp small".split(),
    b"span strike strong sub summary sup table tt u ul var video".split(),
)
_GAP = rb"(?:[ \t]|\n(?![ \t]*>))"  # At a line's start, `>` may be a quote's marker.
_VALUE = rb"""(?:[^\s"'=<>`]++|'[^'<]*+'|"[^"<]*+")"""
_ATTRIBUTE = rb"%b++[a-z_:][\w.:-]*+(?:%b*+=%b*+%b)?" % (_GAP, _GAP, _GAP, _VALUE)
TOKEN = re.compile(
    rb"<!--(?P<comment>(?:(?!<!--).)*?)-->"
    rb"|<(?P<slash>/?)(?P<name>[a-z][a-z0-9-]*+)(?:%b)*+%b*+/?>|<" % (_ATTRIBUTE, _GAP),
    re.I | re.S,
)


class Flaw(Enum):
    COMMENT = auto()  # whole, but it hides text
    OPEN_COMMENT = auto()
    UNKNOWN = auto()  # GitHub would drop it, or it would swallow what follows
    UNPAIRED = auto()


class Fault(NamedTuple):
    flaw: Flaw
    token: re.Match[bytes]
    starts_block: bool  # If so, what follows it is Markdown again once it is escaped.


def faults(document: Document) -> list[Fault]:
    if not document.has_html():
        return []
    pairing = _Pairing()
    for node in document.walk():
        if node.kind in ("HtmlBlock", "InlineHtml") and not node.closes:
            tokens = TOKEN.finditer(document.source, node.start, node.end)
            for number, token in enumerate(tokens):
                pairing.add(token, starts_block=node.opens and not number)
        elif node.opens:
            pairing.enter(node.kind)
        elif node.closes and node.kind != "HtmlBlock":
            pairing.leave()
    pairing.leave()
    return pairing.faults


class _Pairing:
    """A tag must close inside the Markdown element in which it opened."""

    def __init__(self) -> None:
        self.faults: list[Fault] = []
        self._scopes: list[tuple[str, list[Fault]]] = [("", [])]

    def enter(self, kind: str) -> None:
        self._scopes.append((kind, []))

    def leave(self) -> None:
        self.faults += self._scopes.pop()[1]

    def add(self, token: re.Match[bytes], starts_block: bool) -> None:
        name = _name(token)
        if token["comment"] is not None:
            flaw = Flaw.COMMENT if token["comment"] != b" " else None
        elif name not in _KNOWN:
            is_comment = token.string.startswith(b"<!--", token.start())
            flaw = Flaw.OPEN_COMMENT if is_comment else Flaw.UNKNOWN
        elif token["slash"]:
            flaw = None if any(self._close(name, tags) for tags in self._reach()) else Flaw.UNPAIRED
        else:
            flaw = None
            if name not in _VOID:
                self._scopes[-1][1].append(Fault(Flaw.UNPAIRED, token, starts_block))
        if flaw:
            self.faults.append(Fault(flaw, token, starts_block))

    def _reach(self) -> Iterator[list[Fault]]:
        kind, tags = self._scopes[-1]
        yield tags
        if kind == "Paragraph" and not tags:  # as in "last line</details>"
            yield self._scopes[-2][1]

    def _close(self, name: bytes, tags: list[Fault]) -> bool:
        for index in range(len(tags) - 1, max(len(tags) - 1000, 0) - 1, -1):
            if _name(tags[index].token) == name:
                ended = _SELF_ENDING if name in _CONTAINERS else ()
                self.faults += [tag for tag in tags[index + 1 :] if _name(tag.token) not in ended]
                del tags[index:]
                return True
        return False


def _name(token: re.Match[bytes]) -> bytes:
    return (token["name"] or b"").lower()
