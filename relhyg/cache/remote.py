"""The commit that a git spec stands for today."""

import re
import time
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from relhyg import process
from relhyg.errors import RelhygError
from relhyg.machine import Machine
from relhyg.npm import versions

_HOSTS = {
    "github": "github.com",
    "gitlab": "gitlab.com",
    "bitbucket": "bitbucket.org",
    "gist": "gist.github.com",
    "sourcehut": "git.sr.ht",
}
_PROTOCOLS = "https:http:ssh:git:file"  # Others, such as ext, run programs.
_NO_PROMPTS = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
}


class Remote(NamedTuple):
    urls: tuple[str, ...]  # tried in turn


class Refs(NamedTuple):
    commits: dict[str, str]  # by full name; a tag stands for its commit

    def commit_for(self, ref: str, installed: str | None) -> str | None:
        if ref.startswith("semver:"):
            wanted = ref.removeprefix("semver:")
            fitting = [tag for tag in self._version_tags() if versions.satisfies(tag, wanted)]
            ref = fitting[-1] if fitting else ref
        names = (ref or "HEAD", f"refs/{ref}", f"refs/tags/{ref}", f"refs/heads/{ref}")
        if found := next(filter(None, map(self.commits.get, names)), None):
            return found
        if re.fullmatch(r"[0-9a-f]{7,64}", ref.lower()):
            return installed if installed and installed.startswith(ref.lower()) else ref.lower()
        return None

    def newer_than_pin(self, ref: str, commit: str) -> str | None:
        """What is published beyond a fixed commit or version tag."""
        if ref and commit.startswith(ref.lower()):
            head = self.commits.get("HEAD", commit)
            return None if head == commit else head[:7]
        releases = [tag for tag in self._version_tags() if versions.satisfies(tag, "*")]
        return releases[-1] if releases and versions.is_above(releases[-1], ref) else None

    def _version_tags(self) -> list[str]:
        tags = (name.removeprefix("refs/tags/") for name in self.commits)
        ordered = sorted((key, tag) for tag in tags if (key := versions.parse(tag)))
        return [tag for _, tag in ordered]


def split(selector: str) -> tuple[Remote, str]:
    """The repository of a git spec, and its ref, which may be empty."""
    address, _, fragment = selector.partition("#")
    ref = next((p for p in unquote(fragment).split("::") if not p.startswith("path:")), "")
    shortcut, _, path = address.partition(":") if ":" in address else ("github", "", address)
    if host := _HOSTS.get(shortcut.lower()):
        return Remote((f"https://{host}/{path}", f"git@{host}:{path}")), ref
    address = re.sub(r"(?i)^git\+", "", address)
    # npm takes ssh://host:path, which git knows only without the scheme.
    return Remote((re.sub(r"^ssh://(?=[^/:]+:(?!\d+/))", "", address),)), ref


def ask(remote: Remote, machine: Machine, deadline: float) -> Refs:
    env = {k: v for k, v in machine.env.items() if k not in ("GIT_DIR", "GIT_WORK_TREE")}
    env |= _NO_PROMPTS | {"GIT_ALLOW_PROTOCOL": _PROTOCOLS}
    if machine.is_windows and "GIT_SSH" not in env:  # Elsewhere ssh has no terminal to ask on.
        env.setdefault("GIT_SSH_COMMAND", "ssh -oBatchMode=yes")
    causes = []
    for url in remote.urls:
        done = process.run(
            ["git", "ls-remote", "--", url],
            cwd=Path(machine.home.anchor),  # away from any project's git settings
            env=env,
            timeout=max(deadline - time.monotonic(), 0),
        )
        if done.code == 0:
            rows = (
                row.partition("\t") for row in done.stdout.decode(errors="replace").splitlines()
            )
            return Refs({name.removesuffix("^{}"): commit for commit, _, name in rows})
        causes.append(done.stderr.partition("\n")[0].removeprefix("fatal: "))
    raise RelhygError(f"its repository did not answer ({causes[0]})")
