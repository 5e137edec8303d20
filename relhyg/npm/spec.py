"""What a package spec such as `name@^1` or `alias@npm:name` asks for."""

import re
from enum import StrEnum
from typing import NamedTuple

from relhyg.npm import versions

NAME = r"(?:@[\w~-][\w.~-]*/[\w~-][\w.~-]*|[A-Za-z0-9~-][\w.~-]*)"
_NAME = re.compile(NAME, re.ASCII)
_URL = re.compile(r"(?:git\+)?[a-z]+:", re.I)
_SCP = re.compile(r"[^@/:]+@[^:./]+\.[^:]+:.+")
_GIT = re.compile(
    r"(?:git\+\w+|git|ssh|github|gitlab|bitbucket|gist|sourcehut):.*"
    r"|https?://(?:[^/@]+@)?(?:github\.com|gitlab\.com|bitbucket\.org)/[^/]+/[^/#]+/?(?:#.*)?"
    r"|[\w-][\w.-]*/[\w.-]+(?:#.*)?",
    re.I,
)
_TAG = re.compile(r"[\w.!~*'()-]+", re.ASCII)


class Kind(StrEnum):
    VERSION = "version"
    RANGE = "range"
    TAG = "tag"
    GIT = "git"
    ELSEWHERE = "elsewhere"  # a tarball, a folder, a workspace, or nothing that npm knows


class Spec(NamedTuple):
    raw: str
    name: str | None  # the folder under node_modules, where the spec gives it
    package: str | None  # the name to ask the registry for; None if it is not from a registry
    kind: Kind
    selector: str  # a version, range, tag or address

    @property
    def is_bare(self) -> bool:
        return self.raw == self.name


def is_name(text: str) -> bool:
    return len(text) <= 214 and _NAME.fullmatch(text) is not None


def scope_of(package: str) -> str:
    """With its `@`; empty if it has none."""
    return package.partition("/")[0] if package.startswith("@") else ""


def split(raw: str) -> tuple[str, str]:
    """`@scope/name@1` as its name and the rest."""
    at = raw.find("@", 1)
    return (raw, "") if at < 0 else (raw[:at], raw[at + 1 :])


def parse(raw: str) -> Spec:
    name, selector = split(raw)
    if _URL.match(raw) or _SCP.fullmatch(raw) or not is_name(name) or name.endswith(".tgz"):
        return resolve(None, raw, raw)
    return resolve(name, selector, raw)


def resolve(name: str | None, selector: str, raw: str | None = None) -> Spec:
    """The spec of a dependency that is declared as `"name": "selector"`."""
    raw = f"{name}@{selector}" if raw is None else raw
    package, selector = name, selector.strip()
    if selector.lower().startswith("npm:"):
        package, selector = split(selector[4:])
        name = name or package
    if _GIT.fullmatch(selector) or _SCP.fullmatch(selector):
        return Spec(raw, name, None, Kind.GIT, selector)
    kind = _registry_kind(selector) if package and is_name(package) else None
    if kind is None:
        return Spec(raw, name, None, Kind.ELSEWHERE, selector)
    return Spec(raw, name, package, kind, selector or "*")


def _registry_kind(selector: str) -> Kind | None:
    if re.search(r"[:/\\]|^\.|\.(?:tgz|tar|tar\.gz)$", selector):
        return None
    if versions.parse(selector):
        return Kind.VERSION
    if versions.is_range(selector):
        return Kind.RANGE
    return Kind.TAG if _TAG.fullmatch(selector) else None
