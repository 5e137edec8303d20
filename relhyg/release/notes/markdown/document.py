"""Parsed Markdown. It is changed by editing byte ranges of its source, never re-rendered."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import pyromark

_OPTIONS = (
    pyromark.Options.ENABLE_TABLES
    | pyromark.Options.ENABLE_FOOTNOTES
    | pyromark.Options.ENABLE_STRIKETHROUGH
    | pyromark.Options.ENABLE_TASKLISTS
)
_TAB_AFTER_FENCE = re.compile(r"^([ \t>]*+(?:`{3,}+|~{3,}+))[ \t]++$", re.M)
_UNDERLINE = re.compile(rb"\n[ \t>]*+[=-]++[ \t]*+\Z")
_BREAK = re.compile(rb"\\?\n[ \t>]*")
Edit = tuple[int, int, bytes]  # start, end, replacement


class Node(NamedTuple):
    kind: str  # pyromark's name for it
    detail: Any
    start: int
    end: int
    opens: bool = False
    closes: bool = False


class Document:
    def __init__(self, text: str) -> None:
        if "\t" in text:  # GitHub lets a tab follow a closing fence; pyromark does not.
            text = _TAB_AFTER_FENCE.sub(r"\1", text)
        self.text = text if text.endswith("\n") else f"{text}\n"
        self.source = self.text.encode()
        events: Any = list(pyromark.events_with_range(self.text, options=_OPTIONS))
        self._events = events
        self._starts = [(event["Start"], span) for event, span in events if "Start" in event]

    def elements(self, kind: str) -> list[Node]:
        """Headings, links, images, code blocks or footnote definitions."""
        return [
            Node(kind, tag[kind], span["start"], span["end"])
            for tag, span in self._starts
            if kind in tag
        ]

    def has_html(self) -> bool:
        return "<" in self.text and any("Html" in e or "InlineHtml" in e for e, _ in self._events)

    def has_stray_backtick(self) -> bool:
        return any("Text" in event and "`" in event["Text"] for event, _ in self._events)

    def walk(self) -> Iterator[Node]:
        for event, span in self._events:
            kind, detail = _named(event)
            opens, closes = kind == "Start", kind == "End"
            if opens or closes:
                kind, detail = _named(detail)
            yield Node(kind, detail, span["start"], span["end"], opens, closes)

    def definitions(self) -> dict[str, Node]:
        """Link reference definitions, by label."""
        if "]" not in self.text:
            return {}
        found: Any = pyromark.reference_definitions(self.text, options=_OPTIONS)
        return {
            label: Node("Definition", each["dest"], each["span"]["start"], each["span"]["end"])
            for label, each in found.items()
        }

    def unclosed_fences(self) -> Iterator[tuple[Node, bytes]]:
        """Each with the line that would close it."""
        for block in self.elements("CodeBlock"):
            if block.detail == "Indented":
                continue
            raw = self.source[block.start : block.end]
            fence = raw[: len(raw) - len(raw.lstrip(raw[:1]))]
            # A closed block ends at its fence; an open one takes its last line break too.
            if raw.endswith(b"\n") or b"\n" not in raw:
                yield block, fence

    def heading_text(self, heading: Node) -> str:
        raw = self.source[heading.start : heading.end].rstrip(b"\n")
        if b"\n" in raw:
            return _BREAK.sub(b" ", _UNDERLINE.sub(b"", raw)).decode().strip()
        text = raw.decode().strip().lstrip("#")
        bare = text.rstrip("#")
        return (bare if bare.endswith((" ", "\t")) else text).strip()

    def line_at(self, offset: int) -> int:
        return self.source.count(b"\n", 0, offset) + 1

    def edited(self, edits: Iterable[Edit]) -> str:
        """Of edits that overlap, the first wins."""
        pieces, position = [], 0
        for start, end, replacement in sorted(edits):
            if start >= position:
                pieces += [self.source[position:start], replacement]
                position = end
        return b"".join((*pieces, self.source[position:])).decode()


def _named(event: Any) -> tuple[str, Any]:
    return (event, None) if isinstance(event, str) else next(iter(event.items()))
