"""Writes links to a repository's web pages."""

import posixpath
from typing import NamedTuple
from urllib.parse import quote


class Links(NamedTuple):
    """If the server is not known, files get their path, and commits are named without a link."""

    web: str | None  # the address of the repository's page
    commit: str = "HEAD"  # files are shown as they are at this commit

    def file(self, path: str, route: str = "blob") -> str:
        """The route is GitHub's: `blob` for a file, `tree` for a folder, `raw` for content."""
        quoted = quote(path, errors="surrogateescape")
        if not self.web:
            return quoted
        return f"{self.web}/{route}/{self.commit[:12]}/{quoted}"

    def resolve(self, path: str, target: str, raw: bool) -> str:
        """The address that a relative link in the file at `path` leads to."""
        folder = quote(posixpath.dirname(path), errors="surrogateescape")
        from_root = posixpath.normpath(posixpath.join("/", folder, target))
        root = self.file("", "raw" if raw else "blob")
        return root + from_root.lstrip("/")

    def origin(self, pr: int | None, commit: str) -> str:
        """A Markdown link to the pull request that added a note, or else to its commit."""
        if pr:
            label = f"#{pr}"
            route = f"pull/{pr}"
        else:
            label = commit[:7]
            route = f"commit/{commit}"
        if not self.web:
            return label
        return f"[{label}]({self.web}/{route})"
