"""Markdown as GitHub's own parser and a browser would read it."""

import cmarkgfm
import html5lib
from cmarkgfm.cmark import Options

from relhyg.release.notes import compose
from relhyg.release.notes.fragments import fragment
from relhyg.release.notes.fragments.outline import outline
from relhyg.release.notes.links import Links
from relhyg.release.notes.selection import Note
from relhyg.settings import NotesSettings
from tests.support.repo import note

LINKS = Links("https://example.invalid/team/demo", "c" * 40)


def html(markdown):
    options = Options.CMARK_OPT_UNSAFE | Options.CMARK_OPT_FOOTNOTES
    extensions = ["table", "autolink", "strikethrough", "tasklist"]
    return cmarkgfm.markdown_to_html_with_extensions(markdown, options, extensions)


def dom(markdown):
    return html5lib.parseFragment(html(markdown), namespaceHTMLElements=False)


def texts(markdown, *tags):
    return ["".join(each.itertext()) for each in dom(markdown).iter() if each.tag in tags]


def prose(element):
    """The runs of text outside code."""
    if isinstance(element.tag, str) and element.tag not in ("code", "pre"):
        yield element.text or ""
        for child in element:
            yield from prose(child)
            yield child.tail or ""


def sections(*contents):
    encoded = (text if isinstance(text, bytes) else text.encode() for text in contents)
    parsed = [fragment.parse(note(f"n{number}"), data) for number, data in enumerate(encoded)]
    notes = [Note(each, outline(each, LINKS, NotesSettings().omit_sections)) for each in parsed]
    return compose.sections(notes, NotesSettings().types, LINKS, by_component=False)


def composed(*contents):
    return compose.join(sections(*contents))
