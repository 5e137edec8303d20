"""The project that a command runs in: its root, its settings and, if it has one, its repository."""

import os
import re
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from relhyg import settings
from relhyg.errors import UsageError
from relhyg.repo import release_please
from relhyg.repo.git import Git
from relhyg.system.machine import Machine

GITHUB_COM = "https://github.com"
_ENTERPRISE_API_PATH = "/api/v3"
_REMOTE_URL = re.compile(
    r"""
    (?:\w+://)?                 # The scheme, which `git@host:owner/name` lacks
    (?:[^/]*@)?                 # The user
    (?P<host>[\w.-]+) (?::\d+)?
    [:/]
    (?P<name>[\w.-]+/[\w.-]+?) (?:\.git)? /?
    """,
    re.VERBOSE,
)


class RepoAddress(NamedTuple):
    """Where a repository is hosted."""

    server: str  # such as https://github.com
    name: str  # owner/name


class Checkout:
    def __init__(self, machine: Machine, folder: Path | None = None) -> None:
        self.machine = machine
        self.git: Git | None = None

        start = folder or machine.cwd
        git_root = _nearest_folder_with(start, ".git")
        if git_root is not None:
            self.root = git_root
            self.git = Git(git_root, machine.env)
        else:
            configured_root = _nearest_folder_with(start, settings.FILE, release_please.CONFIG_FILE)
            self.root = configured_root or start
        self.settings = settings.load(self.root)

    @property
    def repository(self) -> Git:
        """The same as `git`, for commands that cannot work outside a repository."""
        if self.git is None:
            raise UsageError(f"{self.root} is not in a git repository", "run this in a clone")
        return self.git

    @cached_property
    def home(self) -> RepoAddress | None:
        """Where the repository is hosted, according to GitHub Actions or else to its remote."""
        name = self.machine.env.get("GITHUB_REPOSITORY")
        if name:
            return RepoAddress(_server_from_env(self.machine.env), name)
        if self.git is None:
            return None
        return _parse_remote(self.git.remote_url() or "")

    def relative(self, path: Path) -> str:
        """Returns the path from the root, as git writes it. One outside the root stays absolute."""
        absolute = self.machine.cwd / path
        # Only the folder is resolved, so that a file that is a link keeps its own name.
        resolved = Path(os.path.realpath(absolute.parent), absolute.name)
        root = self.root.resolve()
        if resolved.is_relative_to(root):
            return resolved.relative_to(root).as_posix()
        return resolved.as_posix()

    def is_behind_link(self, path: str) -> bool:
        """Whether any part of a path below the root is a symbolic link."""
        resolved = Path(os.path.realpath(self.root / path))
        return resolved != self.root.resolve() / path


def _nearest_folder_with(start: Path, *names: str) -> Path | None:
    """Searches upwards for a folder that holds one of the names."""
    for folder in (start, *start.parents):
        for name in names:
            if os.path.exists(folder / name):
                return folder
    return None


def _server_from_env(env: Mapping[str, str]) -> str:
    server = env.get("GITHUB_SERVER_URL")
    if not server:
        api = env.get("GITHUB_API_URL", "").rstrip("/")
        if api.endswith(_ENTERPRISE_API_PATH):
            server = api.removesuffix(_ENTERPRISE_API_PATH)
    return (server or GITHUB_COM).rstrip("/")


def _parse_remote(url: str) -> RepoAddress | None:
    match = _REMOTE_URL.fullmatch(url)
    if match is None:
        return None
    host = match["host"]
    # Without a dot inside it, this is an SSH alias or the start of a path, such as `..`.
    if "." not in host[1:-1]:
        return None
    return RepoAddress(f"https://{host}", match["name"])
