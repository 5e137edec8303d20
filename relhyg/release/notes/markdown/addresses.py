"""Makes relative addresses absolute: they are written for a folder, and break on another page."""

import re
from collections.abc import Iterator
from urllib.parse import quote

from relhyg.formats import markdown
from relhyg.release.notes.links import Links
from relhyg.release.notes.markdown import markup
from relhyg.release.notes.markdown.document import Document, Edit, LinkStyle, Node, NodeKind
from relhyg.release.notes.text import one_line

# An address with a scheme or a host, a place on the same page, or no address at all.
_NOT_RELATIVE = re.compile(r"[a-z][a-z0-9+.-]*:|//|#|$", re.I)
_ADDRESS_ATTRIBUTES = (b"href", b"src", b"srcset", b"poster")


def destination(address: str, title: str) -> bytes:
    """Writes the `(address "title")` that follows a link's text."""
    address = _quoted(address) or "<>"
    title = markdown.escape(one_line(title)).replace('"', '\\"')
    if title:
        return f'({address} "{title}")'.encode()
    return f"({address})".encode()


def _quoted(address: str) -> str:
    return quote(address, safe="%/:=&?~#+!$,;@*")


def made_absolute(document: Document, path: str, links: Links) -> list[Edit]:
    """Returns the edits for the Markdown and the HTML of the fragment at `path`."""
    edits: list[Edit] = []
    if any(map(_is_relative, document.links_and_images())):
        edits += _in_markdown(document, path, links)
    if document.has_html():
        for node in document.html():
            for tag in markup.TOKEN.finditer(document.source, node.start, node.end):
                edits += _in_tag(tag, path, links)
    return edits


def _is_relative(link: Node) -> bool:
    return link.link_style == LinkStyle.INLINE and not _NOT_RELATIVE.match(link.link_address)


def _in_markdown(document: Document, path: str, links: Links) -> Iterator[Edit]:
    """Replaces all that follows a link's text, so that it does not matter how that was spelt."""
    open_links = []
    position = 0  # how far the walk has come
    for node in document.walk():
        is_link = node.kind in (NodeKind.LINK, NodeKind.IMAGE)
        if is_link and node.opens:
            open_links.append(node)
        elif is_link:
            link = open_links.pop()
            if _is_relative(link):
                start = document.source.index(b"](", position) + len("]")
                address = links.resolve(path, link.link_address, raw=link.kind == NodeKind.IMAGE)
                yield start, link.end, destination(address, link.link_title)
        position = node.start if node.opens else node.end


def _in_tag(tag: re.Match[bytes], path: str, links: Links) -> Iterator[Edit]:
    import html  # It loads a large table, and few fragments have tags.

    if not markup.tag_name(tag):
        return
    for attribute in markup.ATTRIBUTE.finditer(tag.string, tag.end("name"), tag.end()):
        name = attribute["attribute"].lower()
        if name not in _ADDRESS_ATTRIBUTES or attribute["value"] is None:
            continue
        written = html.unescape(attribute["value"].decode().strip("\"'")).strip()
        if name == b"srcset":
            value = _absolute_pictures(written, path, links)
        else:
            value = _absolute(written, path, links, raw=name != b"href")
        if value != written:
            quoted = f'"{html.escape(one_line(value))}"'
            yield attribute.start("value"), attribute.end("value"), quoted.encode()


def _absolute_pictures(srcset: str, path: str, links: Links) -> str:
    """The value is a list such as `small.png 1x, large.png 2x`."""
    pictures = []
    for picture in re.split(r",\s+", srcset):
        address, space, size = picture.partition(" ")
        pictures.append(_absolute(address, path, links, raw=True) + space + size)
    return ", ".join(pictures)


def _absolute(address: str, path: str, links: Links, raw: bool) -> str:
    if _NOT_RELATIVE.match(address):
        return address
    return _quoted(links.resolve(path, address, raw))
