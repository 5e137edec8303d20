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
    # This empty group matches only if the next line does not continue this one.
    rb"(?P<ends_here>(?=\Z|\n(?![ \t])|[-*+] |#|[\w*/&, ]{4,50}:))?",
    re.M,
)
# A template leaves its hints in comments, which no reader sees.
_COMMENT = re.compile(r"^ {0,3}<!--[^<>]*+(?<=--)>", re.M)
# A label's answer may go on below its line. This many more bytes hold its opening words.
_ANSWER_BYTES = 300


class Heading(NamedTuple):
    node: Node
    level: int
    text: str


class PartsVerdict(NamedTuple):
    cuts: list[Edit]  # They remove the parts that users need not read.
    reports_a_break: bool


class _OptionalSection(NamedTuple):
    """A section such as "Migration", which a template offers whether or not it is needed."""

    label: str  # the heading, up to any colon
    answer: str  # the rest of the heading
    text: str  # what stands below the heading
    cut: Edit  # It would remove the section.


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
    labelled = _labelled_lines(document)
    if not headings and not labelled:
        return PartsVerdict([], reports_a_break=False)

    cuts: list[Edit] = []
    kept_sections = []
    for index, heading in enumerate(headings):
        if wording.is_one_of(heading.text, omitted):
            cuts += _cut_for_reviewers(document, headings, index, labelled)
            continue
        section = _optional_section(document, headings, index)
        if section is None:
            continue
        if wording.says_nothing(section.answer) and wording.says_nothing(section.text):
            cuts.append(section.cut)
        else:
            kept_sections.append(section)

    kept_lines = []
    for line in labelled:
        if _line_says_nothing(line):
            cuts.append((line.start(), line.end(), b""))
        else:
            kept_lines.append(line)

    reports_a_break = _reports_a_break(document, headings, kept_sections, kept_lines)
    return PartsVerdict(_sparing_footnotes(document, cuts), reports_a_break)


def _cut_for_reviewers(
    document: Document, headings: Sequence[Heading], index: int, labelled: Sequence[re.Match[bytes]]
) -> list[Edit]:
    """Removes a section such as "Test plan", up to the first thing in it that is for users."""
    start = headings[index].node.start
    if not _starts_line(document, start):
        return []
    end = _end_of_section(document, headings, index, stops_at_optional_part=True)
    return [(start, _first_line_for_users(labelled, start, end), b"")]


def _optional_section(
    document: Document, headings: Sequence[Heading], index: int
) -> _OptionalSection | None:
    """Returns the section that this heading opens, if it is an optional one."""
    heading = headings[index]
    label, _, answer = heading.text.partition(":")
    if not wording.is_optional_part(label) or not _starts_line(document, heading.node.start):
        return None
    end = _end_of_section(document, headings, index, stops_at_optional_part=False)
    text = document.source[heading.node.end : end].decode()
    if "<" in text:
        text = _COMMENT.sub("", text)
    return _OptionalSection(label, answer, text, (heading.node.start, end, b""))


def _line_says_nothing(line: re.Match[bytes]) -> bool:
    """Whether the line has an answer such as "None", and nothing below adds to it."""
    if line["ends_here"] is None:
        return False
    answer = line["text"].decode()
    return wording.words(answer) != "" and wording.says_nothing(answer)


def _reports_a_break(
    document: Document,
    headings: Sequence[Heading],
    sections: Sequence[_OptionalSection],
    lines: Sequence[re.Match[bytes]],
) -> bool:
    """Whether a heading, or one of the sections and labelled lines that stay, tells of a break."""
    for heading in headings:
        if ":" in heading.text and _is_breaking_commit(heading.text):
            return True
    for section in sections:
        if not wording.is_about_breaking(section.label):
            continue
        if wording.reports_a_break(f"{section.answer}\n\n{section.text}"):
            return True
    for line in lines:
        if not wording.is_about_breaking(line["label"].decode()):
            continue
        answer = document.source[line.start("text") : line.end() + _ANSWER_BYTES]
        # The slice may end inside a character, and begin with the `**` that closes a bold label.
        if wording.reports_a_break(answer.decode(errors="ignore").lstrip("*")):
            return True
    return False


def _is_breaking_commit(heading: str) -> bool:
    """Whether a heading is written like `feat!: drop Node 16`."""
    label, _, rest = heading.partition(":")
    if not rest or not label[:1].islower() or " " in label:
        return False
    return change_types.meaning(label) == change_types.BREAKING and wording.reports_a_break(rest)


def _starts_line(document: Document, offset: int) -> bool:
    """A heading that does not is quoted or in a list, and opens no section."""
    return offset == 0 or document.source.endswith(b"\n", 0, offset)


def _end_of_section(
    document: Document, headings: Sequence[Heading], index: int, stops_at_optional_part: bool
) -> int:
    """A section ends at the next heading that is not nested below its own.

    With `stops_at_optional_part` it also ends at a nested one such as "Migration", which must
    not be cut along with the "Test plan" that it was put under by mistake.
    """
    level = headings[index].level
    for position in range(index + 1, len(headings)):
        later = headings[position]
        is_nested = later.level > level
        if not is_nested or (stops_at_optional_part and wording.is_optional_part(later.text)):
            return document.source.rfind(b"\n", 0, later.node.start) + 1
    return len(document.source)


def _first_line_for_users(labelled: Sequence[re.Match[bytes]], start: int, end: int) -> int:
    """Finds a line such as "BREAKING CHANGE: ...", which often comes last. Else returns `end`."""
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
