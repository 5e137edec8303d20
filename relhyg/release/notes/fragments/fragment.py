"""Reads one fragment's file, from the disk or from git."""

import os
import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

from relhyg.errors import FileError
from relhyg.release.notes.fragments import front_matter
from relhyg.release.notes.fragments.front_matter import BadFrontMatter
from relhyg.release.notes.text import UNPRINTABLE
from relhyg.repo.checkout import Checkout
from relhyg.repo.release_please import Config, Package
from relhyg.system import files

if TYPE_CHECKING:
    from relhyg.repo.git import Blob, Git

SIZE_LIMIT = 256 * 1024
NESTING_LIMIT = 100
PLACEHOLDER = "Replace this line with what changed for users, why, and any upgrade step."
# A line that opens more quotes and lists than the limit. `\n` is quicker to find than `^`.
# The look ahead rules out an ordinary line at its first letter.
_TOO_DEEP = re.compile(
    rf"\n(?=[-+*>\d. \t]{{{NESTING_LIMIT}}})"
    rf"(?:[ \t]*+(?:>|(?:[-+*]|\d+\.) )){{{NESTING_LIMIT + 1}}}"
)


class EmptyFragment(FileError):
    """A fragment has neither a title nor any text."""


class Fragment(NamedTuple):
    """A file that cannot be used is a fragment too, with a `problem`, so that it is not lost."""

    path: str
    text: str = ""  # the whole file, with LF line ends
    body: str = ""  # the Markdown after the front matter
    title: str = ""
    type: str = ""
    packages: tuple[str, ...] = ()  # the packages that a shared fragment is for; none means all
    problem: FileError | None = None
    bumps: tuple[tuple[str, str], ...] = ()  # each package and its bump, as changesets has them
    other_keys: tuple[str, ...] = ()  # those in the front matter that mean nothing to relhyg

    def line_of(self, key: str) -> int:
        """The line of a front matter key, which is given as a regular expression."""
        match = re.search(rf"""^["']?(?:{key})["']?\s*:""", self.text, re.M | re.I)
        if not match:
            return 1
        return files.line_at(self.text, match.start())

    def with_packages_checked(self, config: Config) -> "Fragment":
        """If it names an unknown package, it gets a problem and goes to every package."""
        for name in self.packages:
            if any(package.is_called(name) for package in config.packages):
                continue
            known = ", ".join(package.label for package in config.packages)
            cause = f"there is no package {name}; use {known}"
            problem = BadFrontMatter(self.path, cause, self.line_of(f"packages?|{re.escape(name)}"))
            return self._replace(packages=(), problem=problem)
        return self

    def stated_type(self, package: Package | None = None) -> str:
        """Its `type`, or else the bump that it gives the package, or else its largest bump."""
        if self.type or not self.bumps:
            return self.type
        bumps = [bump for name, bump in self.bumps if package and package.is_called(name)]
        if not bumps:
            bumps = [bump for _, bump in self.bumps]
        largest = min(bumps, key=front_matter.BUMPS.index)
        return "other" if largest == "none" else largest

    def is_for(self, package: Package) -> bool:
        if not self.packages:
            return True
        return any(package.is_called(name) for name in self.packages)


def from_disk(checkout: Checkout, path: str) -> Fragment:
    full_path = os.path.join(checkout.root, path)
    if os.path.islink(full_path):
        return _link(path)
    try:
        data = files.read_bytes(full_path, SIZE_LIMIT)
    except FileError as error:
        return Fragment(path, problem=error)
    return parse(path, data or b"")


def from_git(git: "Git", blobs: Mapping[str, "Blob"]) -> list[Fragment]:
    """Reads the blob of each path, all in one go."""
    file_ids = [blob.id for blob in blobs.values() if blob.is_file]
    contents = git.read(file_ids, SIZE_LIMIT)
    fragments = []
    for path, blob in blobs.items():
        if not blob.is_file:
            fragments.append(_link(path))
            continue
        if blob.id not in contents:
            raise FileError(path, "git does not have its content; run `git fetch`")
        data = contents[blob.id]
        if data is None:
            fragments.append(Fragment(path, problem=files.too_large(path, SIZE_LIMIT)))
        else:
            fragments.append(parse(path, data))
    return fragments


def _link(path: str) -> Fragment:
    """A link could publish any file on the machine, so it is never followed."""
    problem = FileError(path, "a link, which is not followed; put the text in a plain file")
    return Fragment(path, problem=problem)


def parse(path: str, data: bytes) -> Fragment:
    try:
        return _parse_or_raise(path, data)
    except FileError as error:
        return Fragment(path, problem=error)


def _parse_or_raise(path: str, data: bytes) -> Fragment:
    if not path.lower().endswith((".md", ".markdown")):
        raise FileError(path, "not a Markdown file; end its name in .md")
    text = _decode(path, data)
    printable = text
    if not files.is_plain_ascii(text):
        printable = UNPRINTABLE.sub("", text)

    fields, body = front_matter.split(printable, path)
    title = front_matter.text_field(fields, "title", path)
    change_type = front_matter.text_field(fields, "type", path)
    if _is_nested_too_deep(body):
        raise FileError(path, f"nested deeper than the limit of {NESTING_LIMIT} levels")
    if not title and not body.strip():
        raise EmptyFragment(path, "empty; say what changed for users", 1)
    packages = front_matter.package_names(fields, path)
    other_keys = front_matter.other_keys(fields)
    if not other_keys:
        return Fragment(path, text, body, title, change_type, packages)

    bumps = front_matter.bumps(fields, printable)
    bumped = tuple(name for name, _ in bumps)
    unread = tuple(key for key in other_keys if key not in bumped)
    return Fragment(
        path, text, body, title, change_type, packages or bumped, bumps=bumps, other_keys=unread
    )


def _decode(path: str, data: bytes) -> str:
    """Returns the text with LF line ends."""
    try:
        text = files.decode(data, "strict")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise FileError(path, "not UTF-8; save it as UTF-8", line) from None
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text


def _is_nested_too_deep(body: str) -> bool:
    return _TOO_DEEP.search(f"\n{body}") is not None
