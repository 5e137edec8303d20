"""Rewrites one fragment's Markdown so that it cannot reach into the page around it."""

import re
import zlib
from collections.abc import Iterator
from urllib.parse import quote

from relhyg.formats import markdown
from relhyg.release.notes.fragments.fragment import one_line
from relhyg.release.notes.links import Links
from relhyg.release.notes.markdown import ambiguity, markup
from relhyg.release.notes.markdown.document import Document, Edit, Node

ROUNDS = 20
DELIMITER = re.compile(r"^---[ \t]*$", re.M)
_ABSOLUTE = re.compile(r"[a-z][a-z0-9+.-]*:|//|#|$", re.I)


def contain(text: str, path: str, links: Links) -> Document:
    document = Document(text)
    # Each repair can turn what was HTML or a definition into Markdown that needs another.
    for _ in range(ROUNDS):
        edits = (
            _html_edits(document)
            or [*ambiguity.respellings(document)]
            or [*_reference_edits(document)]
        )
        if not edits:
            break
        document = Document(document.edited(edits))
    else:
        fence = markdown.fence_for(text)
        document = Document(f"{fence}\n{text.rstrip()}\n{fence}")
    edits = [*_own_footnotes(document, path), *_absolute_links(document, path, links)]
    return Document(document.edited(edits)) if edits else document


def _html_edits(document: Document) -> list[Edit]:
    found = markup.faults(document)
    shown = [fault for fault in found if fault.flaw is not markup.Flaw.COMMENT]
    if shown:
        first = [fault for fault in shown if fault.starts_block] or shown
        return [(fault.token.start(), fault.token.start() + 1, b"&lt;") for fault in first]
    return [(*fault.token.span(), b"<!-- -->") for fault in found]


def _reference_edits(document: Document) -> Iterator[Edit]:
    """A definition would hold for the whole page, so each use gets the address instead."""
    definitions = document.definitions()
    if not definitions:
        return
    for link in (*document.elements("Link"), *document.elements("Image")):
        style, start, end = link.detail["link_type"], link.end, link.end
        if style == "Reference":
            start = document.source.rindex(b"[", link.start, link.end)
        elif style == "Collapsed":
            end += len("[]")
        elif style != "Shortcut":
            continue
        title = markdown.escape(one_line(link.detail["title"])).replace('"', '\\"')
        address = quote(link.detail["dest_url"], safe="%/:=&?~#+!$,;@*") or "<>"
        yield start, end, (f'({address} "{title}")' if title else f"({address})").encode()
    for definition in definitions.values():
        yield definition.start, definition.end, b""


def _own_footnotes(document: Document, path: str) -> Iterator[Edit]:
    if document.elements("FootnoteDefinition"):
        prefix = b"%08x-" % zlib.crc32(ascii(path).encode())
        for node in document.walk():
            if node.kind.startswith("Footnote") and not node.closes:
                label = document.source.index(b"[^", node.start) + 2
                yield label, label, prefix


def _absolute_links(document: Document, path: str, links: Links) -> Iterator[Edit]:
    if "]" not in document.text:
        return
    for link in (*document.elements("Link"), *document.elements("Image")):
        target = link.detail["dest_url"]
        if link.detail["link_type"] == "Inline" and not _ABSOLUTE.match(target):
            start = document.source.rfind(b"](" + target.encode(), link.start, link.end) + 2
            if start >= 2:
                address = links.beside(path, target, raw=link.kind == "Image")
                yield start, start + len(target.encode()), address.encode()


def closing_edits(document: Document) -> Iterator[Edit]:
    """Closes a fence left open, and keeps `---` lines in code and HTML from release-please."""
    source = document.source
    for block, fence in document.unclosed_fences():
        if block.end == len(source) and _is_outermost(document, block):
            yield block.end, block.end, fence + b"\n"
    if "\n---" not in document.text or not DELIMITER.search(document.text):
        return
    for node in document.walk():
        if node.opens and node.kind in ("CodeBlock", "HtmlBlock"):
            yield from _delimiter_edits(source, node)


def _is_outermost(document: Document, block: Node) -> bool:
    around = (
        e for kind in ("List", "BlockQuote", "FootnoteDefinition") for e in document.elements(kind)
    )
    return not any(each.start <= block.start < each.end for each in around)


def _delimiter_edits(source: bytes, block: Node) -> Iterator[Edit]:
    raw = source[block.start : block.end]
    lines = [block.start + m.start() for m in re.finditer(rb"(?<=\n)---[ \t]*$", raw, re.M)]
    if block.kind == "HtmlBlock":
        yield from ((start, start + 1, b"&#45;") for start in lines)
    elif lines:
        # Each line loses as much indentation as the opening fence has.
        if source[block.start - 1 : block.start] != b" ":
            lines = [block.start + m.start() for m in re.finditer(rb"^(?=.*\n)", raw, re.M)]
        yield from ((start, start, b" ") for start in lines)
