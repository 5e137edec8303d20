"""Where fragments live, and which files there are fragments."""

import os
import posixpath
import re
from collections.abc import Iterable, KeysView
from pathlib import Path

from relhyg.repo.checkout import Checkout
from relhyg.repo.release_please import Config, Package

RELEASES = "docs/releases"
PENDING = f"{RELEASES}/pending"
ROOT = Package()
_ARCHIVED = re.compile(rf"(?:^|/){RELEASES}/(?:[^/]+/)*?[^/]*\d\.\d+\.\d[^/]*/")
# Folder keepers, what editors and file managers leave behind, and pictures for fragments.
_NO_FRAGMENT = re.compile(
    r"readme\.md|thumbs\.db|desktop\.ini|\.[_#].*|\.(?!.*\.md$).*|#.*#"
    r"|.*(?:~|\.(?:png|jpe?g|gif|svg|webp|avif|mp4|mov|webm))",
    re.I | re.S,
)


def is_fragment(path: str) -> bool:
    return not _NO_FRAGMENT.fullmatch(path.rpartition("/")[2])


def is_pending(path: str) -> bool:
    return f"/{PENDING}/" in f"/{path}"


def is_archived(path: str) -> bool:
    return not is_pending(path) and _ARCHIVED.search(path) is not None


def slug_of(path: str) -> str:
    return posixpath.splitext(posixpath.basename(path))[0]


def has_shared_folder(config: Config) -> bool:
    """With no package at the root, the root's fragments serve the components."""
    return all(package.path != "." for package in config.packages)


def owners(config: Config) -> list[Package]:
    """Whatever has a pending folder."""
    return [*config.packages, ROOT] if has_shared_folder(config) else config.packages


def pending_on_disk(checkout: Checkout, of: Iterable[Package]) -> KeysView[str]:
    paths = (path for owner in of for path in on_disk(checkout, owner.file(PENDING)))
    return dict.fromkeys(paths).keys()


def on_disk(checkout: Checkout, folder: str) -> list[str]:
    """The fragments below a folder. A link counts as one, and is not followed."""
    if checkout.is_behind_link(folder):
        return [folder]
    found = []
    for parent, folders, names in os.walk(checkout.root / folder, onerror=_unless_missing):
        links = [name for name in folders if os.path.islink(os.path.join(parent, name))]
        prefix = Path(parent).relative_to(checkout.root).as_posix()
        found += [f"{prefix}/{name}" for name in (*names, *links) if is_fragment(name)]
    return sorted(found)


def _unless_missing(error: OSError) -> None:
    if not isinstance(error, FileNotFoundError):
        raise error
