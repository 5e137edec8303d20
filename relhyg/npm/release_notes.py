"""Finds the web page that has a package's release notes, from its metadata alone."""

import re
from urllib.parse import quote, urlsplit

from relhyg.formats import parsed

SHORTCUTS = {
    "github": "github.com",
    "gitlab": "gitlab.com",
    "bitbucket": "bitbucket.org",
    "gist": "gist.github.com",
    "sourcehut": "git.sr.ht",
}
_RELEASE_PAGES = {
    "github.com": "/releases",
    "gitlab.com": "/-/releases",
    "codeberg.org": "/releases",
}
_MAX_LENGTH = 300
_SERVER = re.compile(r"[a-z0-9.-]+")
_WITHOUT_SCHEME = re.compile(r"(?:git\+ssh://|ssh://)?[^@/:]+@([^:/]+):(?!\d+/)(.+)")


def link(repository: object, homepage: object = None) -> str | None:
    """Takes the two fields of a manifest. No password, query or unquoted character survives.

    Projects name their tags in many ways, so the link is to the list of releases. On a server
    that has none it is to the repository, and with no repository to the home page.
    """
    address = repository if isinstance(repository, str) else parsed.text_at(repository, "url")
    if address and (page := _repository_page(address.strip())):
        return page
    if isinstance(homepage, str) and homepage.startswith(("https://", "http://")):
        return _web_page(homepage)
    return None


def _repository_page(address: str) -> str | None:
    page = _web_page(_as_url(address))
    if page is None:
        return None
    page = page.removesuffix(".git")
    server, _, path = page.removeprefix("https://").partition("/")
    if server not in _RELEASE_PAGES or "/" not in path:
        return page
    # A package in a monorepo often gives the address of its own folder.
    repository = re.sub(r"(?<=.)(?:/-)?/(?:tree|blob|src)/.*", "", path)
    return f"https://{server}/{repository}{_RELEASE_PAGES[server]}"


def _as_url(address: str) -> str:
    """Spells out `owner/name`, `github:owner/name` and `git@server:owner/name`."""
    if ":" not in address:
        address = f"github:{address}"
    shortcut, _, path = address.partition(":")
    if shortcut in SHORTCUTS:
        return f"https://{SHORTCUTS[shortcut]}/{path}"
    if match := _WITHOUT_SCHEME.fullmatch(address):
        return f"https://{match[1]}/{match[2]}"
    return address


def _web_page(url: str) -> str | None:
    if len(url) > _MAX_LENGTH:
        return None
    try:
        parts = urlsplit(url)
        port = parts.port
    except ValueError:
        return None
    server = (parts.hostname or "").removeprefix("www.")
    if not _SERVER.fullmatch(server):
        return None
    if server not in _RELEASE_PAGES:
        server = parts.hostname or server
    if port and parts.scheme.endswith("https"):
        server = f"{server}:{port}"
    path = quote(parts.path.rstrip("/"), safe="/%@", errors="replace")
    return f"https://{server}{path}"
