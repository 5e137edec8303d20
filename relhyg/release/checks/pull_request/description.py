"""The sections of a pull request's description, and the rule `body-sections` that asks for some."""

import re

from relhyg.findings import Finding, Severity
from relhyg.release.checks.pull_request.facts import PullFacts, skipped
from relhyg.release.notes.markdown.document import Document, Edit
from relhyg.release.notes.text import UNPRINTABLE

RULE = "body-sections"
NO_BODY = "there is no body to read; pass --body-file"
# Control characters are removed from a description first, so these marks cannot occur in it.
CODE_MARK = "\0"
_HEADING_MARK = "\1"
_COMMENT = re.compile(rb"<!--.*?(?:-->|\Z)", re.S)
_WORD = re.compile(r"[^\W_]+")


def check(facts: PullFacts) -> list[Finding]:
    """Each section that the settings require must be there, and must say something."""
    required = facts.settings.check_pr.body_sections
    if not required or facts.has_exempt_author:
        return []
    if facts.pull.body is None:
        return [skipped(RULE, NO_BODY)]

    texts = sections(facts.pull.body)
    findings = []
    for heading in required:
        name = heading.lstrip("# ")
        text = texts.get(plain_words(name))
        if text is None:
            problem = "has no section"
        elif not plain_words(text):
            problem = "says nothing under"
        else:
            continue
        message = f"the description {problem} `## {name}`; write that section"
        findings.append(Finding(RULE, Severity.ERROR, message))
    return findings


def plain_words(text: str) -> str:
    """Returns the words in lower case, without punctuation or markup: `**N/A**` is `n a`."""
    return " ".join(_WORD.findall(text.casefold()))


def sections(body: str) -> dict[str, str]:
    """Returns the text under each heading, by the heading's `plain_words`.

    A section includes the text of its subsections. Comments and headings are left out, and each
    line of a code block starts with `CODE_MARK`.
    """
    with_lf = re.sub(r"\r\n?", "\n", body)
    document = Document(UNPRINTABLE.sub("", with_lf))
    headings = document.headings()

    edits = _code_and_comment_edits(document)
    for heading in headings:
        edits.append((heading.start, heading.end, _HEADING_MARK.encode()))
    _before_first_heading, *texts = document.edited(edits).split(_HEADING_MARK)

    parts_by_name: dict[str, list[str]] = {}
    open_sections: list[tuple[int, str]] = []  # the level and name of each, outermost first
    for heading, text in zip(headings, texts, strict=True):
        level = heading.level
        while open_sections and open_sections[-1][0] >= level:
            open_sections.pop()
        open_sections.append((level, plain_words(document.heading_text(heading))))
        for _, name in open_sections:
            parts_by_name.setdefault(name, []).append(text)
    return {name: "\n".join(parts) for name, parts in parts_by_name.items()}


def _code_and_comment_edits(document: Document) -> list[Edit]:
    """Returns the edits that mark each line of code and remove each comment."""
    edits: list[Edit] = []
    for block in document.code_blocks():
        lines = document.source_of(block).split(b"\n")
        marked = b"".join(CODE_MARK.encode() + line + b"\n" for line in lines)
        edits.append((block.start, block.end, marked))
    for html in document.html():
        for comment in _COMMENT.finditer(document.source, html.start, html.end):
            edits.append((comment.start(), comment.end(), b""))
    return edits
