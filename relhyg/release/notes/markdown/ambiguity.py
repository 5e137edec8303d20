"""Respells text in which GitHub would find HTML or a link definition that pyromark does not.

The two parsers disagree in a few corners. After these edits both read the text as pyromark did.
"""

import re
from collections.abc import Iterator

from relhyg.release.notes.markdown.document import Document, Edit, Node, NodeKind
from relhyg.release.notes.markdown.markup import EMPTY_COMMENT

_LINE_END = re.compile(rb"[ \t]*\n")
_STRAY_BACKTICK = re.compile(rb"(?<!\\)`")
_DEFINITION = re.compile(rb"(?<!\\)\[[^\[\]]{1,999}\]:")


def respellings(document: Document) -> list[Edit]:
    if not _may_be_ambiguous(document):
        return []
    source = document.source
    edits: list[Edit] = []
    in_code = False
    last_cell_end = 0
    for node in document.walk():
        if node.kind == NodeKind.CODE_BLOCK:
            in_code = node.opens
        elif node.kind == NodeKind.TABLE_CELL:
            last_cell_end = node.end
        elif node.kind == NodeKind.TABLE_ROW and node.closes:
            edits += _escape_surplus_cells(source, last_cell_end, node.end)
        elif node.kind == NodeKind.INLINE_HTML and _is_alone_on_line(source, node):
            # GitHub could take a lone tag for the start of an HTML block.
            edits.append((node.end, node.end, EMPTY_COMMENT))
        elif node.kind == NodeKind.TEXT and not in_code:
            edits += _escape_text(source, node)
    return edits


def _may_be_ambiguous(document: Document) -> bool:
    """A quick test that spares most fragments the walk."""
    text = document.text
    # The search for one character is far quicker than that for two.
    if "]" in text and "]:" in text:
        return True
    if "<" not in text:
        return False
    return "|" in text or document.has_html() or document.has_stray_backtick()


def _escape_surplus_cells(source: bytes, last_cell_end: int, row_end: int) -> Iterator[Edit]:
    """pyromark drops the cells past a table's last column, so their tags went unchecked."""
    start = source.find(b"<", last_cell_end, row_end)
    if start >= 0:
        yield start, row_end, source[start:row_end].replace(b"<", b"&lt;")


def _escape_text(source: bytes, text: Node) -> Iterator[Edit]:
    """Escapes what GitHub could pair into a code span, or take for a link definition."""
    for backtick in _STRAY_BACKTICK.finditer(source, text.start, text.end):
        yield backtick.start(), backtick.end(), b"&#96;"
    if _DEFINITION.match(source, text.start):
        yield text.start, text.start + 1, b"&#91;"


def _is_alone_on_line(source: bytes, tag: Node) -> bool:
    if tag.text.encode() == EMPTY_COMMENT:
        return False
    if not _LINE_END.match(source, tag.end):
        return False
    line_start = source.rfind(b"\n", 0, tag.start) + 1
    before = source[line_start : tag.start]
    return not before.strip(b" \t>|")
