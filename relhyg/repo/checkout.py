"""The project that a command runs in: its root, its settings and, if it has one, its repository."""

import os
import re
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from relhyg import settings
from relhyg.errors import UsageError
from relhyg.system.machine import Machine

if TYPE_CHECKING:
    from relhyg.repo.git import Git

_REMOTE = re.compile(r"(?:\w+://)?(?:[^/]*@)?([\w.-]+)(?::\d+)?[:/]([\w.-]+/[\w.-]+?)(?:\.git)?/?")


class Checkout:
    def __init__(self, machine: Machine, folder: Path | None = None) -> None:
        self.machine = machine
        folder = folder or machine.cwd
        repository = _nearest(folder, ".git")
        self._is_repository = repository is not None
        marks = (settings.FILE, "release-please-config.json")
        self.root = repository or _nearest(folder, *marks) or folder
        self.settings = settings.load(self.root)

    @cached_property
    def git(self) -> "Git | None":
        from relhyg.repo.git import Git

        return Git(self.root, self.machine.env) if self._is_repository else None

    @property
    def repository(self) -> "Git":
        """For what cannot be done without git."""
        if self.git is None:
            raise UsageError(f"{self.root} is not in a git repository", "run this in a clone")
        return self.git

    @cached_property
    def home(self) -> tuple[str, str] | None:
        """The web server's address, and `owner/name` there."""
        env = self.machine.env
        if name := env.get("GITHUB_REPOSITORY"):
            api = env.get("GITHUB_API_URL", "").rstrip("/")
            enterprise = api.endswith("/api/v3") and api.removesuffix("/api/v3")
            server = env.get("GITHUB_SERVER_URL") or enterprise or "https://github.com"
            return server.rstrip("/"), name
        remote = _REMOTE.fullmatch((self.git and self.git.remote_url()) or "")
        return (f"https://{remote[1]}", remote[2]) if remote and "." in remote[1][1:-1] else None

    def relative(self, path: Path) -> str:
        """As git names it, or in full if it lies outside."""
        path = self.machine.cwd / path
        whole = Path(os.path.realpath(path.parent), path.name)
        root = self.root.resolve()
        return (whole.relative_to(root) if whole.is_relative_to(root) else whole).as_posix()

    def is_behind_link(self, path: str) -> bool:
        return Path(os.path.realpath(self.root / path)) != self.root.resolve() / path


def _nearest(folder: Path, *names: str) -> Path | None:
    above = (folder, *folder.parents)
    return next((f for f in above if any(os.path.exists(f / name) for name in names)), None)
