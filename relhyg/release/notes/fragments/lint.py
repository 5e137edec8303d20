"""What is wrong with a fragment, by line."""

import posixpath
import re
from collections.abc import Iterator, Mapping

from relhyg.errors import FileError
from relhyg.findings import Finding, Severity
from relhyg.release.notes.fragments import fragment, places
from relhyg.release.notes.fragments.fragment import Fragment
from relhyg.release.notes.markdown import markup
from relhyg.release.notes.markdown.document import Document
from relhyg.release.notes.markdown.markup import Flaw
from relhyg.repo.release_please import Config
from relhyg.system import files

SLUG = re.compile(r"[^\W_]+(?:[-.][^\W_]+)*")
_VERSION = re.compile(
    r"\W*(?:(?:release|version)\W+)?v?\d+\.\d+\.\d+\S*(?:\s+[-\u2013\u2014(:].*)?", re.I
)
_INVISIBLE = re.compile(
    f"{fragment.UNPRINTABLE.pattern}|[\u200b\u2060-\u2064]"
    "|(?<![\U0001f3f4\U000e0000-\U000e007f])[\U000e0000-\U000e007f]"  # Tags outside a flag.
)
_DIRECTIVE = re.compile(rb"\s*(?:markdownlint|prettier|cspell|vale|textlint|$)", re.I)
_MARKUP = {
    Flaw.COMMENT: ("hidden-text", "readers never see this comment; show the text or remove it"),
    Flaw.OPEN_COMMENT: ("unclosed", "this comment is not closed; end it with -->"),
    Flaw.UNKNOWN: ("markup", "GitHub hides what looks like a tag; put it in backticks"),
    Flaw.UNPAIRED: ("markup", "this tag has no partner, so it is published as text; pair it"),
}
Flagged = tuple[str, str, int | None]  # rule, message, line


def is_slug(slug: str) -> bool:
    return bool(SLUG.fullmatch(slug)) and slug == slug.lower() and not _VERSION.fullmatch(slug)


def lint(note: Fragment, config: Config, types: Mapping[str, str]) -> list[Finding]:
    flagged = list(_location(note.path, config))
    if note.path.startswith(places.PENDING) and places.has_shared_folder(config):
        note = note.addressed(config)
    if note.problem:
        flagged.append((_rule_of(note.problem), note.problem.cause, note.problem.line))
    if note.text:
        flagged += _content(note, types)
    found = [
        Finding(
            rule,
            Severity.WARNING if rule == "markup" else Severity.ERROR,
            text,
            note.path,
            line or 1,
        )
        for rule, text, line in dict.fromkeys(flagged)
    ]
    return sorted(found, key=lambda finding: finding.line or 0)


def _rule_of(problem: FileError) -> str:
    if "front matter" in problem.cause or "package" in problem.cause:
        return "front-matter"
    return "empty" if problem.cause.startswith("empty") else "unreadable"


def _location(path: str, config: Config) -> Iterator[Flagged]:
    folders = [owner.file(places.PENDING) for owner in places.owners(config)]
    if posixpath.dirname(path) not in folders:
        nearest = max(folders, key=lambda folder: len(posixpath.commonprefix([folder, path])))
        yield "place", f"not directly in a package's pending folder; move it to {nearest}/", 1
    if not is_slug(places.slug_of(path)):
        yield "name", "name it after its topic, in lower case with hyphens: faster-start.md", 1


def _content(note: Fragment, types: Mapping[str, str]) -> Iterator[Flagged]:
    if note.type and not fragment.known_type(note.type, types):
        yield (
            "front-matter",
            f"{note.type} is not a type; use {', '.join(types)}",
            note.line_of("type"),
        )
    if (offset := note.text.find(fragment.PLACEHOLDER)) >= 0:
        message = "the template's text is still here; say what changed for users"
        yield "template", message, files.line_at(note.text, offset)
    for number, line in enumerate(note.text.split("\n"), 1):
        if hidden := _INVISIBLE.search(line):
            yield "hidden-text", f"U+{ord(hidden[0][0]):04X} is invisible; remove it", number
    versioned = "the heading is a version, which release-please picks; name the topic"
    if _VERSION.fullmatch(note.title):
        yield "version-heading", versioned, note.line_of("title")
    document = Document(note.body)
    skipped = note.text.count("\n") - note.body.count("\n")
    headings = document.elements("Heading")
    if headings and _VERSION.fullmatch(document.heading_text(headings[0])[:100]):
        yield "version-heading", versioned, skipped + document.line_at(headings[0].start)
    for rule, message, offset in list(_syntax(document))[:100]:
        yield rule, message, skipped + document.line_at(offset)


def _syntax(document: Document) -> Iterator[tuple[str, str, int]]:
    for block, fence in document.unclosed_fences():
        yield (
            "unclosed",
            f"this code block is not closed; end it with {fence.decode()}",
            block.start,
        )
    for flaw, token, _ in markup.faults(document):
        if flaw is not Flaw.COMMENT or not _DIRECTIVE.match(token["comment"]):
            yield *_MARKUP[flaw], token.start()
    used = {e.detail["id"].casefold() for k in ("Link", "Image") for e in document.elements(k)}
    for label, definition in document.definitions().items():
        if label.casefold() not in used:
            yield "hidden-text", "no link uses this definition; remove it", definition.start
    for node in document.walk() if "<!--" in document.text else ():
        starts_comment = document.source.startswith(b"<!--", node.start)
        if node.kind == "Text" and node.detail == "<" and starts_comment:
            yield *_MARKUP[Flaw.OPEN_COMMENT], node.start
