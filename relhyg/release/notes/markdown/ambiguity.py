"""Text in which GitHub's parser would find HTML or a definition where ours finds none."""

import re
from collections.abc import Iterator

from relhyg.release.notes.markdown.document import Document, Edit, Node

_LINE_END = re.compile(rb"[ \t]*\n")
_STRAY_BACKTICK = re.compile(rb"(?<!\\)`")
_DEFINITION = re.compile(rb"(?<!\\)\[[^\[\]]{1,999}\]:")


def respellings(document: Document) -> Iterator[Edit]:
    """Edits after which both read it as ours did."""
    text, source = document.text, document.source
    may_hide_html = "<" in text and (
        "|" in text or document.has_html() or document.has_stray_backtick()
    )
    if not may_hide_html and not ("]" in text and "]:" in text):
        return
    in_code, cell_end = False, 0
    for node in document.walk():
        if node.kind == "CodeBlock":
            in_code = node.opens
        elif node.kind == "TableCell":
            cell_end = node.end
        elif node.kind == "TableRow" and node.closes and b"<" in source[cell_end : node.end]:
            start = source.index(b"<", cell_end)  # in a cell past the last column
            yield start, node.end, source[start : node.end].replace(b"<", b"&lt;")
        elif node.kind == "InlineHtml" and _is_alone_on_line(source, node):
            yield node.end, node.end, b"<!-- -->"
        elif node.kind == "Text" and not in_code:
            for tick in _STRAY_BACKTICK.finditer(source, node.start, node.end):
                yield *tick.span(), b"&#96;"
            if _DEFINITION.match(source, node.start):
                yield node.start, node.start + 1, b"&#91;"


def _is_alone_on_line(source: bytes, tag: Node) -> bool:
    if tag.detail == "<!-- -->" or not _LINE_END.match(source, tag.end):
        return False
    return not source[source.rfind(b"\n", 0, tag.start) + 1 : tag.start].strip(b" \t>|")
