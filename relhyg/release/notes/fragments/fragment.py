"""One fragment's file, read into its front matter and its Markdown."""

import json
import os
import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from relhyg.errors import FileError
from relhyg.formats import yaml
from relhyg.repo.checkout import Checkout
from relhyg.repo.release_please import Config, Package
from relhyg.system import files

if TYPE_CHECKING:
    from relhyg.repo.git import Blob, Git

SIZE_LIMIT = 256 * 1024
FRONT_MATTER_LIMIT = 8 * 1024
TITLE_LIMIT = 300
PLACEHOLDER = "Replace this line with what changed for users, why, and any upgrade step."
# Pasted colour codes, controls, and the characters that reorder text.
UNPRINTABLE = re.compile(
    "\x1b\\[[0-9;]*m|[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufeff]"
)
_OPENING = re.compile(r"\s*?^---[ \t]*\n", re.M)
_CLOSING = re.compile(r"^(?:---|\.\.\.)[ \t]*$", re.M)
_KEY = re.compile(r"""(?:[ \t]*(?:#.*)?\n)*+[ \t]*(?:[\w-]+|"[^"\n]+"|'[^'\n]+')[ \t]*:(?!//)""")
_NUMBERED_TITLE = re.compile(r"""^(title: ++)((?!["'|>]).*#\d.*)""", re.M | re.I)
_TOO_DEEP = re.compile(r"^(?:[ \t]*+(?:>|(?:[-+*]|\d+\.) )){101}", re.M)
_SYNONYMS = {
    "breaking": ("breaking-change", "breaking change", "breaking changes", "major"),
    "feature": ("feat", "features", "added", "minor"),
    "fix": ("bug", "bugfix", "fixes", "fixed", "patch", "security"),
    "other": ("build", "chore", "ci", "docs", "perf", "refactor", "revert", "style", "test"),
}


class Fragment(NamedTuple):
    path: str
    text: str = ""  # the whole file, with LF line ends
    body: str = ""  # the Markdown after the front matter
    title: str = ""
    type: str = ""
    packages: tuple[str, ...] = ()
    problem: FileError | None = None  # why it cannot be used

    def line_of(self, key: str) -> int:
        match = re.search(rf"^{key}\s*:", self.text, re.M | re.I)
        return files.line_at(self.text, match.start()) if match else 1

    def addressed(self, config: Config) -> "Fragment":
        """For a shared fragment. One that names an unknown package goes to all, and is not lost."""
        for name in self.packages:
            if not any(package.is_called(name) for package in config.packages):
                known = ", ".join(package.label for package in config.packages)
                cause = f"there is no package {name}; use {known}"
                problem = FileError(self.path, cause, self.line_of("packages?"))
                return self._replace(packages=(), problem=problem)
        return self

    def is_for(self, package: Package) -> bool:
        return not self.packages or any(map(package.is_called, self.packages))


def known_type(word: str, types: Mapping[str, str]) -> str | None:
    """The configured type that a word means."""
    by_lower = {name.lower(): name for name in types}
    if word.lower() in by_lower:
        return by_lower[word.lower()]
    meant = "breaking" if word.endswith("!") else None
    meant = meant or next((k for k, words in _SYNONYMS.items() if word.lower() in words), "")
    return by_lower.get(meant)


def from_disk(checkout: Checkout, path: str) -> Fragment:
    whole = os.path.join(checkout.root, path)
    try:
        if os.path.islink(whole):
            raise _not_a_file(path)
        return parse(path, files.read_bytes(whole, SIZE_LIMIT) or b"")
    except FileError as error:
        return Fragment(path, problem=error)


def from_git(git: "Git", blobs: Mapping[str, "Blob"]) -> list[Fragment]:
    contents = git.read((blob.id for blob in blobs.values() if blob.is_file), SIZE_LIMIT)
    found = []
    for path, blob in blobs.items():
        if not blob.is_file:
            found.append(Fragment(path, problem=_not_a_file(path)))
        elif blob.id not in contents:
            raise FileError(path, "git does not have its content; run `git fetch`")
        elif (data := contents[blob.id]) is None:
            found.append(Fragment(path, problem=files.too_large(path, SIZE_LIMIT)))
        else:
            found.append(parse(path, data))
    return found


def _not_a_file(path: str) -> FileError:
    return FileError(path, "a link, which is not followed; put the text in a plain file")


def parse(path: str, data: bytes) -> Fragment:
    try:
        if not path.lower().endswith((".md", ".markdown")):
            raise FileError(path, "not a Markdown file; end its name in .md")
        text = files.decode(data, "strict")
        if "\r" in text:
            text = text.replace("\r\n", "\n").replace("\r", "\n")
        clean = text if files.is_plain_ascii(text) else UNPRINTABLE.sub("", text)
        matter, body = _split(clean, path)
        title, kind = (_line(matter, key, path) for key in ("title", "type"))
        if sum(map(body.count, (">", "- ", "* ", "+ ", ". "))) > 100 and _TOO_DEEP.search(body):
            raise FileError(path, "nested deeper than the limit of 100 levels")
        if not title and not body.strip():
            raise FileError(path, "empty; say what changed for users", 1)
        return Fragment(path, text, body, title, kind, _packages(matter, path))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        return Fragment(path, problem=FileError(path, "not UTF-8; save it as UTF-8", line))
    except FileError as error:
        return Fragment(path, problem=error)


def _split(text: str, path: str) -> tuple[dict[str, Any], str]:
    opening = _OPENING.match(text)
    if not opening:
        return {}, text
    closing = _CLOSING.search(text, opening.end())
    inner = text[opening.end() : closing.start() if closing else None]
    if inner.strip() and not _KEY.match(inner):
        return {}, text  # It opens with a rule.
    if not closing:
        raise FileError(path, "the front matter is not closed; end it with a --- line", 1)
    if len(inner) > FRONT_MATTER_LIMIT:
        raise FileError(path, f"the front matter is over {files.size(FRONT_MATTER_LIMIT)}", 1)
    # YAML would take the rest of `title: Fix #12 crash` for a comment.
    inner = _NUMBERED_TITLE.sub(
        lambda m: m[1] + json.dumps(m[2].strip(), ensure_ascii=False), inner
    )
    try:
        matter = yaml.parse(inner, path, files.line_at(text, opening.end()))
    except FileError as error:
        cause = (
            f"bad front matter ({error.cause}); write `key: value`, and quote a value with a colon"
        )
        raise FileError(path, cause, error.line) from None
    return {str(key).lower(): value for key, value in matter.items()}, text[closing.end() + 1 :]


def _line(matter: dict[str, Any], key: str, path: str) -> str:
    value = matter.get(key, "")
    if not isinstance(value, str) or len(value) > TITLE_LIMIT:
        cause = f"the front matter's {key} must be text of at most {TITLE_LIMIT} characters"
        raise FileError(path, cause, 1)
    return one_line(value)


def one_line(text: str) -> str:
    return UNPRINTABLE.sub("", " ".join(text.split()))


def _packages(matter: dict[str, Any], path: str) -> tuple[str, ...]:
    value = matter.get("package") or matter.get("packages") or []
    names = value.split(",") if isinstance(value, str) else value
    if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
        raise FileError(path, "the front matter's package must be a name or a list of names", 1)
    return tuple(name.strip() for name in names if name.strip())
