"""Judges the parts of a fragment: which to leave out, and whether one reports a break.

A part is a heading with the text below it, or a labelled line such as "Migration: None".
"""

import bisect
import re
from collections.abc import Sequence
from typing import NamedTuple

from relhyg.release.notes.fragments import change_types, wording
from relhyg.release.notes.fragments.fragment import Fragment
from relhyg.release.notes.markdown.document import Document, Edit, Node, NodeKind, TooIntricate
from relhyg.repo.release_please import Package

_LABELLED_LINE = re.compile(
    rb"^(?P<label>(?:[-*+] )?[\w*/&, ]{4,50}):(?P<text>.*)\n"
    # The next line must not continue this one.
    rb"(?P<is_whole>(?=\Z|\n(?![ \t])|[-*+] |#|[\w*/&, ]{4,50}:))?",
    re.M,
)
# A template leaves its hints in comments, which no reader sees.
_COMMENT = re.compile(r"^ {0,3}<!--[^<>]*+(?<=--)>", re.M)


class Heading(NamedTuple):
    node: Node
    level: int
    text: str


class PartsVerdict(NamedTuple):
    cuts: list[Edit]  # They remove the parts that users need not read.
    reports_a_break: bool


def headings_of(document: Document) -> list[Heading]:
    return [Heading(node, node.level, document.heading_text(node)) for node in document.headings()]


def is_breaking(fragment: Fragment, package: Package | None = None) -> bool:
    """Whether its type says so or, if it has none, its text does. Changesets' is per package."""
    stated = fragment.stated_type(package)
    if stated:
        return change_types.meaning(stated) == change_types.BREAKING
    try:
        document = Document(fragment.body)
    except TooIntricate:
        return False  # `lint` reports it.
    return judge(document, headings_of(document), ()).reports_a_break


def judge(
    document: Document, headings: Sequence[Heading], omitted: tuple[str, ...]
) -> PartsVerdict:
    """`omitted` has the headings of the sections that are meant for reviewers."""
    cuts: list[Edit] = []
    reports_a_break = False
    labelled = _labelled_lines(document)
    for index, heading in enumerate(headings):
        label, _, answer = heading.text.partition(":")
        if answer and _is_breaking_commit(label, answer):
            reports_a_break = True
        is_omitted = wording.is_one_of(heading.text, omitted)
        if not is_omitted and not wording.is_optional_part(label):
            continue
        start = heading.node.start
        if not _starts_line(document, start):
            continue  # It is quoted, or in a list.
        end = _end_of_section(document, headings, index, stops_at_news=is_omitted)
        if is_omitted:
            end = _before_news(labelled, start, end)
        text = document.source[heading.node.end : end].decode()
        if "<" in text:
            text = _COMMENT.sub("", text)
        if is_omitted or (wording.says_nothing(answer) and wording.says_nothing(text)):
            cuts.append((start, end, b""))
        elif not reports_a_break and wording.is_about_breaking(label):
            reports_a_break = wording.reports_a_break(f"{answer}\n\n{text}")

    for line in labelled:
        text = line["text"].decode()
        has_answer = wording.words(text) != ""
        if has_answer and line["is_whole"] is not None and wording.says_nothing(text):
            cuts.append((line.start(), line.end(), b""))
        elif not reports_a_break and wording.is_about_breaking(line["label"].decode()):
            following = document.source[line.start("text") : line.end() + 300]
            reports_a_break = wording.reports_a_break(following.decode(errors="ignore").lstrip("*"))
    return PartsVerdict(_sparing_footnotes(document, cuts), reports_a_break)


def _is_breaking_commit(label: str, rest: str) -> bool:
    """Whether a heading is written like `feat!: drop Node 16`."""
    if not label[:1].islower() or " " in label:
        return False
    return change_types.meaning(label) == change_types.BREAKING and wording.reports_a_break(rest)


def _starts_line(document: Document, offset: int) -> bool:
    return offset == 0 or document.source.endswith(b"\n", 0, offset)


def _end_of_section(
    document: Document, headings: Sequence[Heading], index: int, stops_at_news: bool
) -> int:
    """A "Migration" that is nested below "Test plan" by mistake must not go with it."""
    level = headings[index].level
    for position in range(index + 1, len(headings)):
        later = headings[position]
        if later.level <= level or (stops_at_news and wording.is_optional_part(later.text)):
            return document.source.rfind(b"\n", 0, later.node.start) + 1
    return len(document.source)


def _before_news(labelled: Sequence[re.Match[bytes]], start: int, end: int) -> int:
    """A line such as "BREAKING CHANGE: ..." often comes last of all, and is for users."""
    first = bisect.bisect_left(labelled, start, key=lambda line: line.start())
    last = bisect.bisect_left(labelled, end, key=lambda line: line.start())
    for line in labelled[first:last]:
        is_list_item = line["label"].startswith((b"- ", b"* ", b"+ "))
        if not is_list_item:
            return line.start()
    return end


def _labelled_lines(document: Document) -> list[re.Match[bytes]]:
    if b":" not in document.source:
        return []
    lines = _LABELLED_LINE.finditer(document.source)
    labelled = [line for line in lines if wording.is_about_upgrading(line["label"].decode())]
    if not labelled:
        return []
    # This marks the bytes in which a line is not prose.
    is_literal = bytearray(len(document.source))
    for node in document.code_blocks() + document.html() + document.headings():
        is_literal[node.start : node.end] = b"\1" * (node.end - node.start)
    return [line for line in labelled if not is_literal[line.start()]]


def _sparing_footnotes(document: Document, cuts: list[Edit]) -> list[Edit]:
    """Footnotes stand at the end, in whichever section is last, and the rest may refer to them."""
    if not cuts:
        return cuts
    footnotes = document.elements(NodeKind.FOOTNOTE_DEFINITION)
    if not footnotes:
        return cuts
    first = footnotes[0].start
    return [(start, min(end, first), b"") for start, end, _ in cuts if start < first]
