"""What the two layouts with a folder for each spec have in common."""

import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import msgspec

from relhyg.formats import parsed
from relhyg.hosts.config import Request
from relhyg.hosts.layouts.kind import Copy, Site
from relhyg.npm import spec
from relhyg.npm.packument import Rules
from relhyg.npm.spec import NAME, Kind, Spec
from relhyg.npm.tree import Tree, place_of
from relhyg.system import disk
from relhyg.system.machine import Machine

MAX_NESTING = 32
# A name with or without a selector, an address (`:` is `_` on Windows), or `user/repository`.
KEYS = re.compile(
    rf"(?!node_modules(?:/|$))(?:{NAME}(?:@.*)?|[A-Za-z+]+[:_].+|[\w-][\w.-]*/[\w.-]+(?:#.*)?)",
    re.ASCII,
)
SUBPATHS = ("./server", "./tui")
# The Node versions that a host's runtime reports to its installer, and the release of OpenCode
# from which it is known to be the newer.
OLD_NODE = "24.3.0"
NEW_NODE = "26.3.0"
NEW_NODE_SINCE = "1.19.5"


def on_node(rules: Rules, node: str) -> Rules:
    return msgspec.structs.replace(rules, node=node)


def as_key(raw: str, machine: Machine) -> str:
    """Returns the folder that a host makes for a spec. Its slashes become nested folders."""
    if machine.is_windows:
        raw = re.sub(r'[<>:"|?*\x00-\x1f]', "_", raw).replace("\\", "/")
    return "/".join(part for part in raw.split("/") if part not in ("", "."))


def walk(
    site: Site, requests: Sequence[Request], machine: Machine, is_install: Callable[[Path], bool]
) -> Iterator[Copy]:
    """Yields each entry, with the name and spec that its key and the configs suggest."""
    by_key: dict[str, list[Request]] = {}
    for request in requests:
        for key in site.kind.keys_for(request.spec, machine):
            by_key.setdefault(_comparable(key, machine), []).append(request)

    pending = [name for name in reversed(disk.names(site.folder)) if name != "node_modules"]
    while pending:
        key = pending.pop()
        path = site.folder / key
        if path.name.startswith("."):
            continue
        own_requests = tuple(by_key.get(_comparable(key, machine), ()))
        if _stands_in_for_an_entry(path, is_configured=bool(own_requests)):
            install_root = path
        elif is_install(path):
            install_root = site.kind.install_root(site.root.real, path)
        else:
            if disk.is_folder(path) and key.count("/") < MAX_NESTING:
                pending += [f"{key}/{name}" for name in reversed(disk.names(path))]
            continue
        chosen = _spec_of(key, own_requests, machine)
        yield Copy(site, key, chosen.name or key, chosen, install_root, own_requests)


def identified(copy: Copy, *, key_is_a_hash: bool = False) -> Copy | None:
    """Fills in what the key cannot tell from the entry's package.json.

    Returns None if there is no package folder, as the host then installs afresh by itself.
    """
    if not _is_safe_to_read(copy):
        return copy
    tree = Tree(copy.install_root)
    if key_is_a_hash or copy.spec.name is None:
        declared_names = filter(spec.is_name, tree.declared_if_readable())
        copy = copy._replace(name=next(declared_names, copy.name))
    # An address loses characters in a folder's name, but package.json has it whole.
    is_unconfigured_address = not copy.spec.package and not copy.requests
    if key_is_a_hash or is_unconfigured_address:
        copy = copy._replace(spec=_declared_spec(copy, tree))
    if disk.is_absent(copy.package_folder):
        return None
    return copy


def why_not_replaceable(
    entry: Path, install_roots: Sequence[Path], name: str, flaw: str | None
) -> str | None:
    """`flaw` says why the entry is not a usual one, which an empty folder need not be."""
    if not disk.is_folder(entry):
        return flaw
    if (entry / ".npmrc").exists():
        return f"{entry} now has an .npmrc of its own"
    if all(each.startswith(".") for each in disk.names(entry)):
        return None  # A failed install leaves an empty entry.
    for folder in install_roots:
        if disk.is_link(folder / place_of(name)):
            return f"{entry} now links to someone's source"
    return flaw


def _comparable(key: str, machine: Machine) -> str:
    ignores_case = machine.platform in ("win32", "darwin")
    return key.lower() if ignores_case else key


def _stands_in_for_an_entry(path: Path, *, is_configured: bool) -> bool:
    """Links and checkouts are reported and never entered. So is a file in an entry's place."""
    if disk.is_link(path) or disk.is_checkout(path):
        return True
    return is_configured and not disk.is_folder(path)


def _is_safe_to_read(copy: Copy) -> bool:
    on_the_way = disk.steps(copy.site.folder, copy.install_root)
    if not all(map(disk.is_folder, on_the_way)):
        return False
    return not disk.is_checkout(copy.path) and not disk.is_link(copy.install_root / "node_modules")


def _spec_of(key: str, requests: Sequence[Request], machine: Machine) -> Spec:
    if requests and not requests[-1].spec.is_bare:
        return requests[-1].spec
    if machine.is_windows:
        # Only these two rewrites can be undone without the config.
        key = key.replace("@npm_", "@npm:", 1)
        key = re.sub(r"@_$", "@*", key)
    return spec.parse(key)


def _declared_spec(copy: Copy, tree: Tree) -> Spec:
    selector = parsed.text_at(tree.declared_if_readable(), copy.name) or ""
    declared = spec.resolve(copy.name, selector, copy.key)
    if declared.kind is Kind.GIT:
        return declared
    return Spec(copy.key, copy.name, None, Kind.ELSEWHERE, copy.spec.selector)
