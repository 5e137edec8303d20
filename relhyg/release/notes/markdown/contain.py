"""Rewrites one fragment's Markdown so that it cannot affect the page around it."""

import re
import zlib

from relhyg.formats import markdown
from relhyg.release.notes.links import Links
from relhyg.release.notes.markdown import addresses, ambiguity, markup
from relhyg.release.notes.markdown.document import Document, Edit, LinkStyle, Node, NodeKind
from relhyg.release.notes.markdown.markup import Flaw

MAX_REPAIR_ROUNDS = 20
# release-please splits a pull request's body at such a line.
DELIMITER = re.compile(r"^---[ \t]*$", re.M)
_DELIMITER_IN_BLOCK = re.compile(rb"(?<=\n)---[ \t]*$", re.M)
_LINE_START = re.compile(rb"^(?=.*\n)", re.M)


def contain(text: str, path: str, links: Links) -> Document:
    """Parses the Markdown of the fragment at `path`, and makes it safe to put beside others."""
    document = repaired(text)
    if "[" not in document.text and "<" not in document.text:
        return document  # It has no footnote, link or tag.
    edits = _prefix_footnotes(document, path) + addresses.made_absolute(document, path, links)
    if edits:
        return Document(document.edited(edits))
    return document


def repaired(text: str) -> Document:
    """Repairs in rounds, as a repair can turn HTML into Markdown that needs another."""
    document = Document(text)
    for _ in range(MAX_REPAIR_ROUNDS):
        edits = _repair_html(document)
        if not edits:
            edits = ambiguity.respellings(document)
        if not edits:
            edits = _inline_definitions(document)
        if not edits:
            return document
        document = Document(document.edited(edits))
    # Text that is still not settled is shown as code, so that none of it is lost.
    fence = markdown.fence_for(text)
    return Document(f"{fence}\n{text.rstrip()}\n{fence}")


def _repair_html(document: Document) -> list[Edit]:
    """Escapes faulty tags. Once there are none, it empties the comments."""
    faults = markup.faults(document)
    if not faults:
        return []
    to_escape = [fault for fault in faults if fault.flaw is not Flaw.COMMENT]
    if not to_escape:
        return [(fault.token.start(), fault.token.end(), markup.EMPTY_COMMENT) for fault in faults]
    # Escaping a block's first tag makes the rest Markdown, in which other faults may be code.
    block_starts = [fault for fault in to_escape if fault.starts_block]
    if block_starts:
        to_escape = block_starts
    return [(fault.token.start(), fault.token.start() + 1, b"&lt;") for fault in to_escape]


def _inline_definitions(document: Document) -> list[Edit]:
    """A link definition would hold for the whole page, so each use gets the address instead."""
    definitions = document.definitions()
    if not definitions:
        return []
    edits: list[Edit] = []
    for link in document.links_and_images():
        destination = addresses.destination(link.link_address, link.link_title)
        if link.link_style == LinkStyle.REFERENCE:
            label_start = document.source.rindex(b"[", link.start, link.end)
            edits.append((label_start, link.end, destination))
        elif link.link_style == LinkStyle.COLLAPSED:
            # pyromark's range for this style ends before the empty brackets.
            edits.append((link.end, link.end + len("[]"), destination))
        elif link.link_style == LinkStyle.SHORTCUT:
            edits.append((link.end, link.end, destination))
    for definition in definitions.values():
        edits.append((definition.start, definition.end, b""))
    return edits


def _prefix_footnotes(document: Document, path: str) -> list[Edit]:
    """Gives footnote labels a prefix of the fragment's own, as two may both use `[^1]`."""
    if not document.elements(NodeKind.FOOTNOTE_DEFINITION):
        return []
    prefix = b"%08x-" % zlib.crc32(ascii(path).encode())
    kinds = (NodeKind.FOOTNOTE_DEFINITION, NodeKind.FOOTNOTE_REFERENCE)
    edits = []
    for node in document.walk():
        if node.kind in kinds and not node.closes:
            label_start = document.source.index(b"[^", node.start) + len("[^")
            edits.append((label_start, label_start, prefix))
    return edits


def close_last_fence(document: Document) -> list[Edit]:
    """Closes a code block that would run on into the next fragment."""
    edits = []
    for block, fence in document.unclosed_fences():
        if block.end == len(document.source) and not _is_nested(document, block):
            edits.append((block.end, block.end, fence + b"\n"))
    return edits


def _is_nested(document: Document, block: Node) -> bool:
    """A nested block needs no closing: it ends with the element around it."""
    kinds = (NodeKind.LIST, NodeKind.BLOCK_QUOTE, NodeKind.FOOTNOTE_DEFINITION)
    return any(outer.start <= block.start < outer.end for outer in document.elements(*kinds))


def hide_delimiters(document: Document) -> list[Edit]:
    """Keeps `---` lines in code and HTML from release-please, without changing how they look."""
    if "\n---" not in document.text or not DELIMITER.search(document.text):
        return []
    edits = []
    for node in document.walk():
        if node.kind == NodeKind.HTML_BLOCK and node.opens:
            for start in _offsets(_DELIMITER_IN_BLOCK, document, node):
                edits.append((start, start + 1, b"&#45;"))
        elif node.kind == NodeKind.CODE_BLOCK and node.opens:
            for start in _code_lines_to_indent(document, node):
                edits.append((start, start, b" "))
    return edits


def _code_lines_to_indent(document: Document, block: Node) -> list[int]:
    """When it is shown, each line of code loses as much indentation as its opening fence has.

    So under an indented fence only the `---` lines need a space. Otherwise all lines get one.
    """
    delimiters = _offsets(_DELIMITER_IN_BLOCK, document, block)
    if not delimiters:
        return []
    fence_is_indented = document.source.endswith(b" ", 0, block.start)
    if fence_is_indented:
        return delimiters
    return _offsets(_LINE_START, document, block)


def _offsets(pattern: re.Pattern[bytes], document: Document, block: Node) -> list[int]:
    """Where in the document each match inside the block starts."""
    return [block.start + match.start() for match in pattern.finditer(document.source_of(block))]
