"""Finds what is wrong with a fragment, by rule and line."""

import os
import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from relhyg.errors import FileError, UsageError
from relhyg.findings import Finding, Severity
from relhyg.release.notes.fragments import (
    change_types,
    fragment,
    front_matter,
    parts,
    places,
    reach,
    titles,
)
from relhyg.release.notes.fragments.fragment import EmptyFragment, Fragment
from relhyg.release.notes.fragments.front_matter import BadFrontMatter
from relhyg.release.notes.markdown import markup
from relhyg.release.notes.markdown.document import Document, NodeKind, TooIntricate
from relhyg.release.notes.markdown.markup import Flaw
from relhyg.release.notes.text import UNPRINTABLE
from relhyg.repo import release_please
from relhyg.repo.checkout import Checkout
from relhyg.repo.release_please import Config
from relhyg.settings import Settings
from relhyg.system import files

_MAX_SYNTAX_FINDINGS = 100
_MAX_VERSION_HEADING = 100  # characters of a heading that are compared with a version

_SLUG = re.compile(r"[^\W_]+(?:[-.][^\W_]+)*")
# Such as "v1.2.3", "Release 1.2.3" or "[1.2.3] - 2024-05-01".
_VERSION = re.compile(
    r"\W*(?:(?:release|version)\W+)?v?\d+\.\d+\.\d+\S*(?:\s+[-\u2013\u2014(:].*)?", re.I
)
_ZERO_WIDTH = "[\u200b\u2060-\u2064]"
# Unicode's tag characters spell the flag of a region after U+1F3F4. Elsewhere they hide text.
_TAG_OUTSIDE_FLAG = "(?<![\U0001f3f4\U000e0000-\U000e007f])[\U000e0000-\U000e007f]"
_INVISIBLE = re.compile(f"{UNPRINTABLE.pattern}|{_ZERO_WIDTH}|{_TAG_OUTSIDE_FLAG}")
# A comment that is empty, or is meant for a linter or a formatter.
_HARMLESS_COMMENT = re.compile(rb"\s*(?:markdownlint|prettier|cspell|vale|textlint|$)", re.I)

# Any other problem with reading a fragment falls under the rule `unreadable`.
_RULE_OF_PROBLEM: dict[type[FileError], str] = {
    BadFrontMatter: "front-matter",
    EmptyFragment: "empty",
}
_RULE_AND_MESSAGE_OF_FLAW = {
    Flaw.COMMENT: ("hidden-text", "readers never see this comment; show the text or remove it"),
    Flaw.OPEN_COMMENT: ("unclosed", "this comment is not closed; end it with -->"),
    Flaw.UNKNOWN: ("markup", "GitHub hides what looks like a tag; put it in backticks"),
    Flaw.UNPAIRED: ("markup", "this tag has no partner, so it is published as text; pair it"),
}
# Any other rule gives an error.
_WARNING_RULES = {"markup", "package", "title"}


class _Violation(NamedTuple):
    rule: str
    message: str
    line: int = 1


def is_slug(slug: str) -> bool:
    """Tells whether a file's name is words in lower case with hyphens, and not a version."""
    if slug != slug.lower() or _VERSION.fullmatch(slug):
        return False
    return _SLUG.fullmatch(slug) is not None


def lint_files(checkout: Checkout, named: Sequence[Path]) -> dict[str, list[Finding]]:
    """Lints the named files and folders, or else all pending fragments. Returns them by path."""
    config = release_please.load(checkout.root, checkout.settings.notes)
    if named:
        paths = _named_fragments(checkout, named)
    else:
        paths = places.pending_on_disk(checkout, places.owners(config))
    findings = {}
    for path in paths:
        note = fragment.from_disk(checkout, path)
        findings[path] = lint(note, config, checkout.settings, wants_title=True)
    return findings


def _named_fragments(checkout: Checkout, named: Iterable[Path]) -> list[str]:
    """The fragments that the user means by these files and folders, each once."""
    paths = []
    for path in named:
        if not os.path.lexists(path):
            raise UsageError(f"{path} does not exist")
        if path.is_dir() and not path.is_symlink():
            below = places.on_disk(checkout, checkout.relative(path.resolve()))
            paths += [each for each in below if places.is_pending(each)]
        elif places.is_fragment(path.name):
            paths.append(checkout.relative(path))
    return list(dict.fromkeys(paths))


def lint(
    note: Fragment, config: Config, settings: Settings, *, wants_title: bool = False
) -> list[Finding]:
    """Returns the findings in the order of their lines.

    In a pull request a missing title is no finding, as the pull request's own stands in.
    """
    if reach.is_shared(note.path, config):
        note = note.with_packages_checked(config)
    violations = list(_check_path(note.path, config))
    if note.problem:
        rule = _RULE_OF_PROBLEM.get(type(note.problem), "unreadable")
        violations.append(_Violation(rule, note.problem.cause, note.problem.line or 1))
    if note.text:
        violations += _check_front_matter(note, config, settings)
        violations += _check_reach(note, config)
        violations += _check_text(note.text)
        violations += _check_markdown(note, settings.notes.omit_sections)

    if not wants_title:
        violations = [violation for violation in violations if violation.rule != "title"]

    distinct = dict.fromkeys(violations)
    findings = []
    for rule, message, line in sorted(distinct, key=lambda violation: violation.line):
        severity = Severity.WARNING if rule in _WARNING_RULES else Severity.ERROR
        findings.append(Finding(rule, severity, message, note.path, line))
    return findings


def _check_path(path: str, config: Config) -> Iterator[_Violation]:
    folders = [owner.file(places.PENDING) for owner in places.owners(config)]
    if posixpath.dirname(path) not in folders:
        nearest = max(folders, key=lambda folder: len(posixpath.commonprefix([folder, path])))
        message = f"not directly in a package's pending folder; move it to {nearest}/"
        yield _Violation("place", message)
    if not is_slug(places.slug_of(path)):
        message = "name it after its topic, in lower case with hyphens: faster-start.md"
        yield _Violation("name", message)


def _check_front_matter(note: Fragment, config: Config, settings: Settings) -> Iterator[_Violation]:
    if note.type and not change_types.is_accepted(note.type, settings, config):
        message = f"{note.type} is not a type; use {', '.join(settings.notes.types)}"
        yield _Violation("front-matter", message, note.line_of("type"))
    for key in note.other_keys:
        intended = front_matter.intended_key(key)
        if intended:
            message = f"{key} is not a key; did you mean {intended}?"
            yield _Violation("front-matter", message, note.line_of(re.escape(key)))


def _check_reach(note: Fragment, config: Config) -> Iterator[_Violation]:
    """Warns of a note that will not appear where its author expects it."""
    if len(config.packages) == 1:
        return
    home = reach.home(note.path, config)
    for name in note.packages:
        if home and not home.is_called(name):
            message = (
                f"this names {name}, but a note in this folder is for {home.label};"
                " move it to that package's pending folder, or remove the name"
            )
            yield _Violation("package", message, note.line_of(f"packages?|{re.escape(name)}"))

    # If no package gets a release, something other than release-please makes them all.
    if all(package.skips_release for package in config.packages):
        return
    reached = reach.packages_reached(note, config)
    if reached and all(package.skips_release for package in reached):
        message = (
            f"{reached[0].label} has skip-github-release, so only the release PR shows this note;"
            " put it in a package that is released, unless you publish that release yourself"
        )
        yield _Violation("package", message)


def _check_text(text: str) -> Iterator[_Violation]:
    placeholder = text.find(fragment.PLACEHOLDER)
    if placeholder >= 0:
        message = "the template's text is still here; say what changed for users"
        yield _Violation("template", message, files.line_at(text, placeholder))
    for number, line in enumerate(text.split("\n"), start=1):
        invisible = _INVISIBLE.search(line)
        if invisible:
            code_point = ord(line[invisible.start()])
            yield _Violation("hidden-text", f"U+{code_point:04X} is invisible; remove it", number)


def _check_markdown(note: Fragment, omitted: tuple[str, ...]) -> Iterator[_Violation]:
    try:
        document = Document(note.body)
    except TooIntricate as error:
        yield _Violation("unreadable", error.message)
        return
    lines_before_body = note.text.count("\n") - note.body.count("\n")

    is_a_version = "the heading is a version, which release-please picks; name the topic"
    if _VERSION.fullmatch(note.title):
        yield _Violation("version-heading", is_a_version, note.line_of("title"))
    headings = parts.headings_of(document)
    if headings and _VERSION.fullmatch(headings[0].text[:_MAX_VERSION_HEADING]):
        line = lines_before_body + document.line_at(headings[0].node.start)
        yield _Violation("version-heading", is_a_version, line)
    if not note.title and not titles.from_heading(document, headings, omitted):
        message = "it has no title, so its commit's subject is used; start it with `# A title`"
        yield _Violation("title", message)

    for violation in islice(_check_syntax(document), _MAX_SYNTAX_FINDINGS):
        yield violation._replace(line=lines_before_body + violation.line)


def _check_syntax(document: Document) -> Iterator[_Violation]:
    """This and the checks below count lines from the start of the body."""
    yield from _check_fences(document)
    yield from _check_html(document)
    yield from _check_definitions(document)
    yield from _check_comments_in_text(document)


def _check_fences(document: Document) -> Iterator[_Violation]:
    for block, fence in document.unclosed_fences():
        message = f"this code block is not closed; end it with {fence.decode()}"
        yield _Violation("unclosed", message, document.line_at(block.start))


def _check_html(document: Document) -> Iterator[_Violation]:
    for fault in markup.faults(document):
        if fault.flaw is Flaw.COMMENT and _HARMLESS_COMMENT.match(fault.token["comment"]):
            continue
        rule, message = _RULE_AND_MESSAGE_OF_FLAW[fault.flaw]
        yield _Violation(rule, message, document.line_at(fault.token.start()))


def _check_definitions(document: Document) -> Iterator[_Violation]:
    used = {link.link_label.casefold() for link in document.links_and_images()}
    for label, definition in document.definitions().items():
        if label.casefold() not in used:
            message = "no link uses this definition; remove it"
            yield _Violation("hidden-text", message, document.line_at(definition.start))


def _check_comments_in_text(document: Document) -> Iterator[_Violation]:
    """In a paragraph, the parser takes a comment that is never closed for plain text."""
    if "<!--" not in document.text:
        return
    rule, message = _RULE_AND_MESSAGE_OF_FLAW[Flaw.OPEN_COMMENT]
    for node in document.walk():
        is_bracket = node.kind == NodeKind.TEXT and node.text == "<"
        if is_bracket and document.source.startswith(b"<!--", node.start):
            yield _Violation(rule, message, document.line_at(node.start))
