"""Finds what the registry's metadata shows to stand in the way of installing a release."""

import platform
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, NamedTuple

from relhyg.errors import RelhygError
from relhyg.formats import parsed
from relhyg.npm import integrity, spec, versions
from relhyg.npm.packument import Rules, pick
from relhyg.npm.spec import Spec
from relhyg.npm.tree import Manifest
from relhyg.system import http

if TYPE_CHECKING:
    from relhyg.npm.published import Published

MAX_PACKAGES = 5000
# These work only inside the author's monorepo, and should have been replaced on publishing.
_UNPUBLISHABLE = ("workspace:", "catalog:", "link:", "portal:")
_NODES_NAMES = {"x86_64": "x64", "amd64": "x64", "aarch64": "arm64", "i686": "ia32", "x86": "ia32"}

# Fetches several packages at once.
FetchAll = Callable[[Iterable[str]], Mapping[str, "Published | RelhygError"]]


class Installer(NamedTuple):
    """The machine that would install the release, and its settings."""

    system: str  # as Node's process.platform
    processor: str
    libc: str | None  # on Linux
    rules: Rules
    is_engine_strict: bool = False
    installs_peers: bool = True


class Obstacle(NamedTuple):
    text: str
    is_lasting: bool = True  # False if time alone may remove it
    is_certain: bool = True  # False if a registry gave no answer


class Prospect(NamedTuple):
    """What an install would meet."""

    obstacle: Obstacle | None
    packages: frozenset[str]  # all whose metadata the installer reads


class _Wanted(NamedTuple):
    spec: Spec
    by: str  # the package that needs it


def this_processor() -> str:
    name = platform.machine().lower()
    return _NODES_NAMES.get(name, name)


def this_libc(system: str) -> str | None:
    if system != "linux":
        return None
    name, _ = platform.libc_ver()
    return "glibc" if name == "glibc" else "musl"


def foresee(package: str, version: str, installer: Installer, fetch_all: FetchAll) -> Prospect:
    """Follows a release's required dependencies to any depth, one level at a time."""
    level = [_Wanted(spec.resolve(package, version), package)]
    packages: set[str] = set()
    seen: set[tuple[str | None, str]] = set()
    while level and len(seen) < MAX_PACKAGES:
        answers = fetch_all(each.spec.package for each in level if each.spec.package)
        packages.update(answers)
        next_level = []
        for wanted in level:
            found = _resolve(wanted, answers.get(wanted.spec.package or ""), installer)
            if isinstance(found, Obstacle):
                return Prospect(found, frozenset(packages))
            packages.update(parsed.table(found, "optionalDependencies"))
            for needed in _required_by(found, installer):
                if (needed.package, needed.selector) not in seen:
                    seen.add((needed.package, needed.selector))
                    next_level.append(_Wanted(needed, wanted.spec.package or package))
        level = next_level
    return Prospect(None, frozenset(packages))


def _resolve(
    wanted: _Wanted, answer: "Published | RelhygError | None", installer: Installer
) -> Manifest | Obstacle:
    needs = f"{wanted.by} needs {wanted.spec.raw}"
    if wanted.spec.selector.startswith(_UNPUBLISHABLE):
        return Obstacle(f"{needs}, which works only in its author's repository")
    if answer is None:
        return {}  # The registry knows nothing of a git address or a tarball.
    if isinstance(answer, http.Missing):
        return Obstacle(f"{needs}, which the registry does not have")
    if isinstance(answer, RelhygError):
        cause = f"{wanted.spec.package} could not be looked up ({answer})"
        return Obstacle(cause, is_lasting=False, is_certain=False)

    kind, selector = wanted.spec.kind, wanted.spec.selector
    version = pick(answer.packument, kind, selector, installer.rules)
    if version is None:
        if pick(answer.packument, kind, selector, Rules()):
            return Obstacle(f"{needs}, which is too young for npm's age limit", is_lasting=False)
        return Obstacle(f"{needs}, which is not published")
    manifest = answer.manifest(version)
    if mismatch := _why_not_here(manifest, installer):
        return Obstacle(f"{wanted.spec.package} {version} {mismatch}")
    return manifest


def _why_not_here(manifest: Manifest, installer: Installer) -> str | None:
    fields = {"os": installer.system, "cpu": installer.processor, "libc": installer.libc}
    for field, ours in fields.items():
        listed = manifest.get(field)
        names = [listed] if isinstance(listed, str) else list(map(str, parsed.items(listed)))
        if ours and not _allows(names, ours):
            return f"is for another {field} ({', '.join(names)})"
    wanted = parsed.text_at(manifest, "engines", "node")
    node = installer.rules.node
    if installer.is_engine_strict and wanted and node and not versions.satisfies(node, wanted):
        return f"needs Node {wanted}, and npm's engine-strict is set"
    return None


def _allows(names: list[str], ours: str) -> bool:
    """A list such as `["linux", "darwin"]` or `["!win32"]`."""
    if f"!{ours}" in names:
        return False
    allowed = [name for name in names if not name.startswith("!")]
    return not allowed or ours in allowed or allowed == ["any"]


def _required_by(manifest: Manifest, installer: Installer) -> list[Spec]:
    declared: dict[str, object] = {}
    if installer.installs_peers:
        for name, selector in parsed.table(manifest, "peerDependencies").items():
            if not parsed.table(manifest, "peerDependenciesMeta", name).get("optional"):
                declared[name] = selector
    declared |= parsed.table(manifest, "dependencies")
    optional = parsed.table(manifest, "optionalDependencies")
    required = []
    for name, selector in declared.items():
        if name not in optional and not integrity.is_bundled(manifest, name):
            required.append(spec.resolve(name, str(selector)))
    return required
