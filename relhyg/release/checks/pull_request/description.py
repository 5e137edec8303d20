"""The rules for a pull request's body: `body-sections` and `invariant-audit`."""

import re
from collections.abc import Iterator, Sequence
from functools import partial

from relhyg.findings import Finding, Severity
from relhyg.formats import globs
from relhyg.release.notes.fragments.fragment import UNPRINTABLE
from relhyg.release.notes.markdown.document import Document
from relhyg.settings import Invariant

_COMMENT = re.compile(rb"<!--.*?(?:-->|\Z)", re.S)
_NUMBERED = re.compile(
    r"(?:\d+[.)] +(?=\d))?[\s*+|_-]*+(?:\[[ xX]\][\s*_]*)?(?:invariant )?#?(\d{1,9})\b", re.I
)
_MARK = re.compile(r"(?<![a-z])(not[\s*_-]++|un)?touched(?![a-z])", re.I)
_UNDECIDED = re.compile(r"[\W_]*+(?:or[\W_]++)?(?:not[\W_]++|un)?touched(?![a-z])", re.I)
_UNTICKED = re.compile(r"\[ \][\s*_]*+(?:not[\s*_-]++|un)?touched", re.I)
_HOLLOW = {
    "",
    "evidence",
    "looks fine",
    "looks good",
    "fine",
    "ok",
    "lgtm",
    "n a",
    "none",
    "tbd",
    "todo",
}


def _words(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", text.casefold()))


def sections(body: str) -> dict[str, str]:
    """The text under each heading, without comments and headings. NUL marks each line of code."""
    document = Document(UNPRINTABLE.sub("", re.sub(r"\r\n?", "\n", body)))
    source, headings = document.source, document.elements("Heading")
    edits = [(heading.start, heading.end, b"\1") for heading in headings]
    for node in document.walk():
        if node.kind == "CodeBlock" and node.opens:
            lines = source[node.start : node.end].split(b"\n")
            edits.append((node.start, node.end, b"\n".join(b"\0" + line for line in lines) + b"\n"))
        elif node.kind in ("HtmlBlock", "InlineHtml") and not node.closes:
            edits += [
                (*found.span(), b"") for found in _COMMENT.finditer(source, node.start, node.end)
            ]
    texts = document.edited(edits).split("\1")[1:]
    found: dict[str, list[str]] = {}
    around: dict[str, list[str]] = {}
    for heading, text in zip(headings, texts, strict=True):
        level = heading.detail["level"]
        around = {above: parts for above, parts in around.items() if above < level}
        around[level] = found.setdefault(_words(document.heading_text(heading)), [])
        for parts in around.values():
            parts.append(text)
    return {name: "\n".join(parts) for name, parts in found.items()}


def required_sections(found: dict[str, str], names: Sequence[str]) -> Iterator[Finding]:
    for name in (name.lstrip("# ") for name in names):
        text = found.get(_words(name))
        if not _words(text or ""):
            flaw = "has no section" if text is None else "says nothing under"
            message = f"the description {flaw} `## {name}`; write that section"
            yield Finding("body-sections", Severity.ERROR, message)


def invariant_audit(
    found: dict[str, str], invariants: Sequence[Invariant], changed: Sequence[str]
) -> Iterator[Finding]:
    error = partial(Finding, "invariant-audit", Severity.ERROR)
    if "invariant audit" not in found:
        fix = "add it, with a line such as `- 1 (name): touched — evidence` for each invariant"
        yield error(f"the description has no section `## Invariant audit`; {fix}")
        return
    items = _items(found["invariant audit"])
    for number, name, paths in invariants:
        label, text = f"{number} ({name})", _UNTICKED.sub("", items.get(number, ""))
        mark = _MARK.search(text)
        if not mark or _UNDECIDED.match(text, mark.end()):
            fix = f"write `- {label}: touched — evidence` or `- {label}: not touched`"
            yield error(f"the audit does not mark invariant {label}; {fix}")
        elif not mark[1] and _words(text[mark.end() :]) in _HOLLOW:
            yield error(f"invariant {label} is touched with no evidence; name the test or output")
        elif mark[1] and (path := next(filter(globs.paths(paths), changed), None)):
            fix = "mark it as touched, and give evidence"
            yield error(
                f"invariant {label} is marked as not touched, but covers this file; {fix}", path
            )


def _items(text: str) -> dict[int, str]:
    """Each numbered line with the lines that follow it."""
    items: dict[int, list[str]] = {}
    current: list[str] = []
    depth, is_after_gap = None, False
    for line in text.split("\n"):
        indent = len(line) - len(line.lstrip())
        if (match := _NUMBERED.match(line)) and (depth is None or indent <= depth):
            current, depth = items.setdefault(int(match[1]), []), indent
        elif is_after_gap and line[:1].strip() not in ("", "\0"):
            current = []  # A paragraph after the list, such as "Closes #1", is no evidence.
        current.append(line)
        is_after_gap = not line.strip()
    return {number: "\n".join(lines) for number, lines in items.items()}
