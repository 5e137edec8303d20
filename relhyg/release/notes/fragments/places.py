"""Where fragments live, and which of the files there are fragments."""

import os
import posixpath
import re
from collections.abc import Iterable
from pathlib import Path

from relhyg.repo.checkout import Checkout
from relhyg.repo.release_please import Config, Package

RELEASES = "docs/releases"
PENDING = f"{RELEASES}/pending"
# Stands for the repository's root, where it has a pending folder but is no package.
ROOT = Package()

# A folder below docs/releases with a version in its name. A tag may hold slashes.
_ARCHIVE_FOLDER = re.compile(rf"(?:^|/){RELEASES}/(?:[^/]+/)*?[^/]*\d\.\d+\.\d[^/]*/")
_NOT_A_FRAGMENT = re.compile(
    r"""
      thumbs\.db | desktop\.ini | codeowners | owners
    | (?:readme(?:\.[a-z_-]+)? | _?template)\.md | readme
    # Instructions for people and coding agents. In lower case, these could be a note's topic.
    | (?-i:(?=[A-Z]))
      (?:agents? | claude | gemini | qwen | crush | warp | conventions | contributing | skill)
      (?:\.local | \.override)? \.md
    | copilot-instructions\.md | .*\.instructions\.md
    | \.(?!.*\.md$).*                     # hidden files, such as .gitkeep
    | \.[_\#].* | \#.*\# | .*~            # what macOS and editors leave behind
    | .*\.(?:png|jpe?g|gif|svg|webp|avif|mp4|mov|webm)  # pictures that fragments show
    """,
    re.I | re.S | re.X,
)


def is_fragment(path: str) -> bool:
    name = path.rpartition("/")[2]
    return not _NOT_A_FRAGMENT.fullmatch(name)


def is_pending(path: str) -> bool:
    return f"/{PENDING}/" in f"/{path}"


def is_archived(path: str) -> bool:
    if is_pending(path):
        return False
    return _ARCHIVE_FOLDER.search(path) is not None


def slug_of(path: str) -> str:
    """The file's name without its extension."""
    name = posixpath.basename(path)
    return posixpath.splitext(name)[0]


def has_shared_folder(config: Config) -> bool:
    """If no package lies at the root, all packages share the fragments there."""
    return all(package.path != "." for package in config.packages)


def owners(config: Config) -> list[Package]:
    """Everything that has a pending folder: the packages, and the root if they share one."""
    if has_shared_folder(config):
        return [*config.packages, ROOT]
    return list(config.packages)


def pending_on_disk(checkout: Checkout, packages: Iterable[Package]) -> list[str]:
    """The fragments in these packages' pending folders, each once."""
    paths = []
    for package in packages:
        paths += on_disk(checkout, package.file(PENDING))
    return list(dict.fromkeys(paths))


def on_disk(checkout: Checkout, folder: str) -> list[str]:
    """The fragments below a folder, sorted. A link counts as one, and is not followed."""
    if checkout.is_behind_link(folder):
        return [folder]
    paths = []
    for parent, subfolders, names in os.walk(checkout.root / folder, onerror=_raise_unless_missing):
        links = [name for name in subfolders if os.path.islink(os.path.join(parent, name))]
        prefix = Path(parent).relative_to(checkout.root).as_posix()
        for name in names + links:
            if is_fragment(name):
                paths.append(f"{prefix}/{name}")
    return sorted(paths)


def _raise_unless_missing(error: OSError) -> None:
    if not isinstance(error, FileNotFoundError):
        raise error
