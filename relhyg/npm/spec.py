"""What a package spec such as `name@^1` or `alias@npm:name` asks for."""

import re
from enum import StrEnum
from typing import NamedTuple

from relhyg.npm import versions

NAME = r"(?:@[\w~-][\w.~-]*/[\w~-][\w.~-]*|[A-Za-z0-9~-][\w.~-]*)"
_NAME = re.compile(NAME, re.ASCII)
_MAX_NAME_LENGTH = 214
_URL = re.compile(r"(?:git\+)?[a-z]+:", re.I)
_SCP_ADDRESS = re.compile(r"[^@/:]+@[^:./]+\.[^:]+:.+")  # git@example.com:user/repo
_GIT_ADDRESS = re.compile(
    # A git protocol, or a shortcut such as github:user/repo
    r"(?:git\+\w+|git|ssh|github|gitlab|bitbucket|gist|sourcehut):.*"
    # A repository's web page on a host that npm knows
    r"|https?://(?:[^/@]+@)?(?:github\.com|gitlab\.com|bitbucket\.org)/[^/]+/[^/#]+/?(?:#.*)?"
    # user/repo, which means GitHub
    r"|[\w-][\w.-]*/[\w.-]+(?:#.*)?",
    re.I,
)
_PATH_OR_URL = re.compile(r"[:/\\]|^\.|\.(?:tgz|tar|tar\.gz)$")
_TAG = re.compile(r"[\w.!~*'()-]+", re.ASCII)
_ALIAS_PREFIX = "npm:"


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
        """Whether it is a name alone, with no `@` after it."""
        return self.raw == self.name


def is_name(text: str) -> bool:
    """Whether npm accepts this as the name of a package."""
    return len(text) <= _MAX_NAME_LENGTH and _NAME.fullmatch(text) is not None


def is_malformed(spec: Spec) -> bool:
    """Whether a package's selector is neither a range nor a tag, and names no place either."""
    if spec.kind is not Kind.ELSEWHERE or not is_name(spec.name or ""):
        return False
    return _PATH_OR_URL.search(spec.selector) is None


def scope_of(package: str) -> str:
    """Returns the `@scope` of `@scope/name`, or an empty string for a name without one."""
    if not package.startswith("@"):
        return ""
    scope, _, _ = package.partition("/")
    return scope


def split(raw: str) -> tuple[str, str]:
    """Splits `@scope/name@1` into `@scope/name` and `1`."""
    at = raw.find("@", 1)  # An `@` at the very start opens a scope.
    if at < 0:
        return raw, ""
    return raw[:at], raw[at + 1 :]


def parse(raw: str) -> Spec:
    """Parses a spec as it is given to `npm install`."""
    name, selector = split(raw)
    is_address = _URL.match(raw) is not None or _SCP_ADDRESS.fullmatch(raw) is not None
    if is_address or not is_name(name) or name.endswith(".tgz"):
        return resolve(None, raw, raw)
    return resolve(name, selector, raw)


def resolve(name: str | None, selector: str, raw: str | None = None) -> Spec:
    """Returns the spec of a dependency that is declared as `"name": "selector"`."""
    if raw is None:
        raw = f"{name}@{selector}"
    package = name
    selector = selector.strip()
    if selector.lower().startswith(_ALIAS_PREFIX):
        package, selector = split(selector[len(_ALIAS_PREFIX) :])
        name = name or package

    kind = _kind_of(package, selector)
    if kind in (Kind.GIT, Kind.ELSEWHERE):
        return Spec(raw, name, None, kind, selector)
    return Spec(raw, name, package, kind, selector or "*")


def _kind_of(package: str | None, selector: str) -> Kind:
    if _GIT_ADDRESS.fullmatch(selector) or _SCP_ADDRESS.fullmatch(selector):
        return Kind.GIT
    if not package or not is_name(package) or _PATH_OR_URL.search(selector):
        return Kind.ELSEWHERE
    if versions.parse(selector):
        return Kind.VERSION
    if versions.is_range(selector):
        return Kind.RANGE
    if _TAG.fullmatch(selector):
        return Kind.TAG
    return Kind.ELSEWHERE
