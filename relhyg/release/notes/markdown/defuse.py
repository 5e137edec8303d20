"""Keeps quoted text in a pull request from closing issues and pinging people."""

import bisect
import re
from collections.abc import Iterator

from relhyg.formats import markdown
from relhyg.release.notes.markdown import markup
from relhyg.release.notes.markdown.document import Document

_MAY_ACT = re.compile(r"[@&]|clos|fix|resolv", re.I)
_ACTS = re.compile(
    rb"\b(?P<keyword>close[sd]?|fix(?:e[sd])?|resolve[sd]?)"
    rb"(?=[\s:]++(?:[\w.-]++/[\w.-]++#\d|#\d|gh-\d|https?:)|[\s:]*+\0)"
    rb"|(?<![^\s*_~(])(?:https?://|www\.)[a-z0-9][^\s<]*+"  # An @ in an address is no mention.
    rb"|(?<![a-z0-9])(?P<at>@|&#0*64;|&#x0*40;|&commat;)(?=[a-z0-9&])",
    re.I,
)


def defuse(text: str) -> str:
    if not _MAY_ACT.search(text):
        return text
    document = Document(text)
    runs = list(_shown_runs(document))
    starts, shown = [], bytearray()
    for run, _, _ in runs:
        starts.append(len(shown))
        shown += run
    edits = []
    for match in _ACTS.finditer(shown):
        index = bisect.bisect_right(starts, match.end() - 1) - 1
        run, start, end = runs[index]
        if match.lastgroup and end:
            # An entity shows as one character, so the place after it is its end.
            place = start + match.end() - starts[index] if len(run) == end - start else end
            edits.append((place, place, markdown.ZERO_WIDTH.encode()))
    return document.edited(edits).removesuffix("\n") if edits else text


def _shown_runs(document: Document) -> Iterator[tuple[bytes, int, int]]:
    """The text that readers see, with its place in the source; NUL stands for an issue's link."""
    is_literal = False
    for node in document.walk():
        if node.kind == "Text" and not is_literal:
            yield node.detail.encode(), node.start, node.end
        elif node.kind in ("Html", "InlineHtml"):
            position = node.start
            for token in markup.TOKEN.finditer(document.source, node.start, node.end):
                if not is_literal:
                    yield document.source[position : token.start()], position, token.start()
                yield b" ", 0, 0
                position = token.end()
                if (token["name"] or b"").lower() in (b"code", b"pre"):
                    is_literal = not token["slash"]
            if not is_literal:
                yield document.source[position : node.end], position, node.end
        elif node.kind == "Link" and node.opens:
            is_literal = node.detail["link_type"] in ("Autolink", "Email")
            yield (
                b"\0" if re.search(r"/(?:issues|pull)/\d", node.detail["dest_url"]) else b" ",
                0,
                0,
            )
        else:
            if node.kind in ("CodeBlock", "Link"):
                is_literal = node.opens
            yield b"`" if node.kind == "Code" else b" ", 0, 0
