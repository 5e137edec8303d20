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
# The row below a table's header, such as `|---|:-:|`.
_DELIMITER_ROW = re.compile(rb"(?=[-\t ]*+[|:])[|:\t ]*+-[-|:\t ]*+\n")
_BARE_ADDRESS = re.compile(rb"(?:://|www\.)[^\s<]*+\Z")
_LONGEST_ADDRESS = 2000
_ISSUE_NUMBER = re.compile(r"#\d")


def respellings(document: Document) -> list[Edit]:
    if not _may_be_ambiguous(document):
        return []
    source = document.source
    edits: list[Edit] = []
    in_code = False
    last_cell_end = 0
    follows_line_break = False
    for node in document.walk():
        if follows_line_break:
            edits += _disarm_delimiter_row(source, node.start)
        if not in_code:
            edits += _end_bare_address(source, node)

        if node.kind == NodeKind.CODE_BLOCK:
            in_code = node.opens
        elif node.kind == NodeKind.CODE_SPAN:
            edits += _join_lines(source, node)
        elif node.kind == NodeKind.TABLE_CELL:
            last_cell_end = node.end
        elif node.kind == NodeKind.TABLE_ROW and node.closes:
            edits += _escape_surplus_cells(source, last_cell_end, node.end)
        elif node.kind == NodeKind.INLINE_HTML and _is_alone_on_line(source, node):
            # GitHub could take a lone tag for the start of an HTML block.
            edits.append((node.end, node.end, EMPTY_COMMENT))
        elif node.kind == NodeKind.TEXT and not in_code:
            edits += _escape_text(source, node)
        follows_line_break = node.kind in (NodeKind.SOFT_BREAK, NodeKind.HARD_BREAK)
    return edits


def _may_be_ambiguous(document: Document) -> bool:
    """A quick test that spares most fragments the walk."""
    text = document.text
    # The search for one character is far quicker than that for two.
    if "]" in text and "]:" in text:
        return True
    if document.has_bracket_outside_blocks():
        return True
    if "`" not in text:
        return False
    # If code turns into prose, a mention or a closing keyword in it comes alive.
    if "@" in text or _ISSUE_NUMBER.search(text):
        return True
    return ("/" in text and "/issues/" in text) or ("H" in text and "GH-" in text)


def _disarm_delimiter_row(source: bytes, line_start: int) -> Iterator[Edit]:
    """GitHub would make a table here, and split the line above at each `|`, even in code."""
    if _DELIMITER_ROW.match(source, line_start):
        as_entity = b"&#%d;" % source[line_start]
        yield line_start, line_start + 1, as_entity


def _join_lines(source: bytes, code_span: Node) -> Iterator[Edit]:
    """GitHub could start a table or an HTML block on a later line, and so end the code early."""
    if source.find(b"\n", code_span.start, code_span.end) < 0:
        return
    written = source[code_span.start : code_span.end]
    backticks = written[: len(written) - len(written.lstrip(b"`"))]
    code = code_span.text.encode()
    if code.strip(b" ") and (code[:1] in b"` " or code[-1:] in b"` "):
        code = b" " + code + b" "  # One space at each end is not shown.
    yield code_span.start, code_span.end, backticks + code + backticks


def _end_bare_address(source: bytes, node: Node) -> Iterator[Edit]:
    """On GitHub an address runs on to a space or a `<`, over any backtick or backslash."""
    start = node.start
    if node.kind == NodeKind.TEXT and source.endswith(b"\\", 0, start):
        if source[start : start + 1] not in (b"<", b"`"):
            return
        start -= 1
    elif node.kind not in (NodeKind.CODE_SPAN, NodeKind.LINK, NodeKind.IMAGE) or node.closes:
        return
    earliest = max(start - _LONGEST_ADDRESS, 0)
    word_start = max(source.rfind(b" ", earliest, start), earliest)
    if _BARE_ADDRESS.search(source, word_start, start):
        yield start, start, EMPTY_COMMENT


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
