"""Parsed Markdown. This is the only module that knows pyromark and its event names.

A document is changed by replacing byte ranges of its source. It is never rendered again, so
whatever is not edited stays exactly as its author wrote it.
"""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple

import pyromark

from relhyg.errors import UsageError

# Each start, end and run of text takes about a kilobyte once it is parsed, and one `>` makes two.
EVENT_LIMIT = 100_000
_OPTIONS = (
    pyromark.Options.ENABLE_TABLES
    | pyromark.Options.ENABLE_FOOTNOTES
    | pyromark.Options.ENABLE_STRIKETHROUGH
    | pyromark.Options.ENABLE_TASKLISTS
)
_TAB_AFTER_FENCE = re.compile(r"^([ \t>]*+(?:`{3,}+|~{3,}+))[ \t]++$", re.M)
_UNDERLINE = re.compile(rb"\n[ \t>]*+[=-]++[ \t]*+\Z")
_LINE_BREAK = re.compile(rb"\\?\n[ \t>]*")

# Replaces the bytes from a start offset to an end offset: (start, end, replacement).
Edit = tuple[int, int, bytes]


class TooIntricate(UsageError):
    """Parsing the whole text would take too much memory."""

    def __init__(self) -> None:
        super().__init__(f"the Markdown has more than the limit of {EVENT_LIMIT:,} pieces")


class NodeKind:
    """pyromark's names for the kinds of node that relhyg looks at."""

    BLOCK_QUOTE = "BlockQuote"
    CODE_BLOCK = "CodeBlock"
    CODE_SPAN = "Code"
    FOOTNOTE_DEFINITION = "FootnoteDefinition"
    FOOTNOTE_REFERENCE = "FootnoteReference"
    HARD_BREAK = "HardBreak"
    HEADING = "Heading"
    HTML_BLOCK = "HtmlBlock"
    HTML_LINE = "Html"  # one line inside an HTML block
    IMAGE = "Image"
    INLINE_HTML = "InlineHtml"
    LINK = "Link"
    LIST = "List"
    PARAGRAPH = "Paragraph"
    SOFT_BREAK = "SoftBreak"
    TABLE_CELL = "TableCell"
    TABLE_ROW = "TableRow"
    TEXT = "Text"


class LinkStyle:
    """pyromark's names for the ways to write a link or an image."""

    INLINE = "Inline"  # [text](address)
    REFERENCE = "Reference"  # [text][label]
    COLLAPSED = "Collapsed"  # [label][]
    SHORTCUT = "Shortcut"  # [label]
    AUTOLINK = "Autolink"  # <address>
    EMAIL = "Email"  # <name@host>


class Node(NamedTuple):
    """A piece of a document. `start` and `end` are byte offsets in its source."""

    kind: str
    detail: Any  # pyromark's data about it; other modules use the properties below
    start: int
    end: int
    opens: bool = False
    closes: bool = False

    @property
    def text(self) -> str:
        """The content of text, a code span or inline HTML, with entities decoded in text."""
        return str(self.detail)

    @property
    def level(self) -> int:
        """A heading's level, from 1 to 6."""
        return int(self.detail["level"][1])  # pyromark writes "H1"

    @property
    def link_style(self) -> str:
        return str(self.detail["link_type"])

    @property
    def link_address(self) -> str:
        return str(self.detail["dest_url"])

    @property
    def link_title(self) -> str:
        return str(self.detail["title"])

    @property
    def link_label(self) -> str:
        """The label of the definition that a link uses, or an empty string."""
        return str(self.detail["id"])


class Document:
    def __init__(self, text: str) -> None:
        if "\t" in text:
            # GitHub lets a tab follow a closing fence. pyromark does not.
            text = _TAB_AFTER_FENCE.sub(r"\1", text)
        if not text.endswith("\n"):
            text += "\n"
        self.text = text
        self.source = text.encode()
        events = pyromark.events_with_range(text, options=_OPTIONS)
        self._events: list[Any] = list(islice(events, EVENT_LIMIT + 1))
        if len(self._events) > EVENT_LIMIT:
            raise TooIntricate
        self._elements = _elements_by_kind(self._events)

    def walk(self) -> Iterator[Node]:
        """Yields every node in order. One with children comes twice: as it opens and closes."""
        for event, span in self._events:
            kind, detail = _name_and_data(event)
            opens = kind == "Start"
            closes = kind == "End"
            if opens or closes:
                kind, detail = _name_and_data(detail)
            yield Node(kind, detail, span["start"], span["end"], opens, closes)

    def elements(self, *kinds: str) -> list[Node]:
        """The headings, links, images, lists, quotes, code blocks or footnote definitions."""
        found: list[Node] = []
        for kind in kinds:
            found += self._elements.get(kind, ())
        return found

    def headings(self) -> list[Node]:
        return self.elements(NodeKind.HEADING)

    def code_blocks(self) -> list[Node]:
        return self.elements(NodeKind.CODE_BLOCK)

    def links_and_images(self) -> list[Node]:
        return self.elements(NodeKind.LINK, NodeKind.IMAGE)

    def html(self) -> list[Node]:
        """Each HTML block and each inline tag or comment."""
        kinds = (NodeKind.HTML_BLOCK, NodeKind.INLINE_HTML)
        return [node for node in self.walk() if node.kind in kinds and not node.closes]

    def has_html(self) -> bool:
        if not self.has_bracket_outside_blocks():
            return False
        for event, _ in self._events:
            if NodeKind.HTML_LINE in event or NodeKind.INLINE_HTML in event:
                return True
        return False

    def has_bracket_outside_blocks(self) -> bool:
        """Whether there is a `<` anywhere but in a code block. Without one there is no HTML."""
        if "<" not in self.text:
            return False
        in_code = sum(self.source.count(b"<", node.start, node.end) for node in self.code_blocks())
        return self.source.count(b"<") > in_code

    def definitions(self) -> dict[str, Node]:
        """The link definitions, such as `[label]: address`, by label."""
        if "]" not in self.text:
            return {}
        found: Any = pyromark.reference_definitions(self.text, options=_OPTIONS)
        definitions = {}
        for label, definition in found.items():
            span = definition["span"]
            definitions[label] = Node("Definition", definition, span["start"], span["end"])
        return definitions

    def unclosed_fences(self) -> Iterator[tuple[Node, bytes]]:
        """Yields each code block that is left open, with the fence that would close it."""
        for block in self.code_blocks():
            if block.detail == "Indented":
                continue
            written = self.source_of(block)
            # A closed block ends at its fence. An open one takes its last line break too.
            if written.endswith(b"\n") or b"\n" not in written:
                fence_character = written[:1]
                fence_length = len(written) - len(written.lstrip(fence_character))
                yield block, written[:fence_length]

    def source_of(self, node: Node) -> bytes:
        return self.source[node.start : node.end]

    def heading_text(self, heading: Node) -> str:
        """A heading's inline Markdown on one line, without its `#` marks or its underline."""
        return _heading_text(self.source_of(heading))

    def line_at(self, offset: int) -> int:
        return self.source.count(b"\n", 0, offset) + 1

    def edited(self, edits: Iterable[Edit]) -> str:
        """Returns the text after the edits. Of edits that overlap, only the first is made."""
        pieces = []
        position = 0
        for start, end, replacement in sorted(edits):
            if start < position:
                continue
            pieces.append(self.source[position:start])
            pieces.append(replacement)
            position = end
        pieces.append(self.source[position:])
        return b"".join(pieces).decode()


@lru_cache(maxsize=256)  # Most headings are the same few.
def _heading_text(source: bytes) -> str:
    written = source.rstrip(b"\n")
    if b"\n" in written:
        lines = _UNDERLINE.sub(b"", written)
        return _LINE_BREAK.sub(b" ", lines).decode().strip()
    text = written.decode().strip().lstrip("#")
    # Marks at the end close the heading only after a space: "# C#" keeps its last one.
    without_closing_marks = text.rstrip("#")
    if without_closing_marks.endswith((" ", "\t")):
        return without_closing_marks.strip()
    return text.strip()


def _name_and_data(event: Any) -> tuple[str, Any]:
    """pyromark writes an event or a tag as a bare name, or as `{name: data}`."""
    if isinstance(event, str):
        return event, None
    [(name, data)] = event.items()
    return name, data


def _elements_by_kind(events: list[Any]) -> dict[str, list[Node]]:
    """Collects the elements that carry data, so that finding them needs no walk."""
    elements: dict[str, list[Node]] = {}
    for event, span in events:
        if "Start" in event and isinstance(event["Start"], dict):
            [(kind, detail)] = event["Start"].items()
            node = Node(kind, detail, span["start"], span["end"])
            elements.setdefault(kind, []).append(node)
    return elements
