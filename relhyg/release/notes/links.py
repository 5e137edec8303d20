"""Addresses in the repository's web pages; without a known server, as near as can be."""

import posixpath
from typing import NamedTuple
from urllib.parse import quote


class Links(NamedTuple):
    web: str | None  # the repository's page
    commit: str = "HEAD"

    def file(self, path: str, route: str = "blob") -> str:
        quoted = quote(path, errors="surrogateescape")
        return f"{self.web}/{route}/{self.commit[:12]}/{quoted}" if self.web else quoted

    def beside(self, path: str, target: str, raw: bool) -> str:
        """Where a relative link in the file at `path` leads."""
        folder = quote(posixpath.dirname(path), errors="surrogateescape")
        whole = posixpath.normpath(posixpath.join("/", folder, target))
        return self.file("", "raw" if raw else "blob") + whole.lstrip("/")

    def origin(self, pr: int | None, commit: str) -> str:
        label, route = (f"#{pr}", f"pull/{pr}") if pr else (commit[:7], f"commit/{commit}")
        return f"[{label}]({self.web}/{route})" if self.web else label
