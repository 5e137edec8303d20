"""What a git spec stands for today."""

import re
import tempfile
import time
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from relhyg.errors import RelhygError
from relhyg.formats import jsonc, parsed
from relhyg.npm import versions
from relhyg.npm.tree import Manifest
from relhyg.system import files, process
from relhyg.system.machine import Machine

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
_VERSION_TAG = re.compile(r"refs/tags/.*?(\d+\.\d+\.\d+(?:[-+].+)?)")
_BUILD_SCRIPTS = {"build", "install", "postinstall", "preinstall", "prepack", "prepare"}
Refs = dict[str, str]  # commits by full name; a tag stands for its commit


class Remote(NamedTuple):
    urls: tuple[str, ...]  # tried in turn
    ref: str  # may be empty
    installed: str | None
    is_broken: bool = False


class Head(NamedTuple):
    commit: str | None  # None if there is no such ref
    beyond_pin: str | None = None  # what is published after a fixed commit or version tag
    manifest: Manifest | None = None  # read only if it may be installed

    @property
    def needs_build(self) -> bool:
        scripts = parsed.table(self.manifest, "scripts")
        return bool(_BUILD_SCRIPTS & scripts.keys() or (self.manifest or {}).get("workspaces"))


def of(selector: str, installed: str | None = None, is_broken: bool = False) -> Remote:
    address, _, fragment = selector.partition("#")
    ref = next((p for p in unquote(fragment).split("::") if not p.startswith("path:")), "")
    shortcut, _, path = address.partition(":") if ":" in address else ("github", "", address)
    if host := _HOSTS.get(shortcut.lower()):
        return Remote((f"https://{host}/{path}", f"git@{host}:{path}"), ref, installed, is_broken)
    address = re.sub(r"(?i)^git\+", "", address)
    # npm takes ssh://host:path, which git knows only without the scheme.
    return Remote((re.sub(r"^ssh://(?=[^/:]+:(?!\d+/))", "", address),), ref, installed, is_broken)


def ask(remote: Remote, machine: Machine, deadline: float) -> Head:
    env = {k: v for k, v in machine.env.items() if k not in ("GIT_DIR", "GIT_WORK_TREE")}
    env |= _NO_PROMPTS | {"GIT_ALLOW_PROTOCOL": _PROTOCOLS}
    if machine.is_windows and "GIT_SSH" not in env:  # Elsewhere ssh has no terminal to ask on.
        env.setdefault("GIT_SSH_COMMAND", "ssh -oBatchMode=yes")

    def git(*arguments: str) -> bytes:
        away = Path(machine.home.anchor)  # from any project's git settings
        timeout = max(deadline - time.monotonic(), 0)
        done = process.run(["git", *arguments], cwd=away, env=env, timeout=timeout)
        if done.code:
            cause = done.stderr.partition("\n")[0].removeprefix("fatal: ")
            raise RelhygError(f"its repository could not be read ({cause})")
        return done.stdout

    failures = []
    for url in remote.urls:
        try:
            listing = git("ls-remote", "--", url).decode(errors="replace")
            break
        except RelhygError as failure:
            failures.append(failure)
    else:
        raise failures[0]
    rows = (row.partition("\t") for row in listing.splitlines())
    refs = {name.removesuffix("^{}"): commit for commit, _, name in rows}
    name = _name_of(remote, refs)
    commit = name and refs.get(name, name)
    if not name or not commit or (commit == remote.installed and not remote.is_broken):
        return Head(commit, commit and _beyond_pin(remote.ref, commit, refs))
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        git("init", "--quiet", "--bare", "--template=", scratch)
        git("--git-dir", scratch, "fetch", "--quiet", "--depth=1", "--no-tags", "--", url, name)
        text = files.decode(
            git("--git-dir", scratch, "cat-file", "blob", "FETCH_HEAD:package.json")
        )
    return Head(commit, manifest=jsonc.parse(text, "the new package.json"))


def _name_of(remote: Remote, refs: Refs) -> str | None:
    """The ref, or else the commit, that npm would fetch."""
    ref = remote.ref
    if ref.startswith("semver:"):
        fitting = [name for v, name in _version_tags(refs) if versions.is_within(v, ref[7:])]
        # To npm, the version at HEAD is the `latest` one, which it prefers.
        latest = {refs.get(name) for name in ("HEAD", "refs/tags/latest", "refs/heads/latest")}
        return max(reversed(fitting), key=lambda name: refs[name] in latest, default=None)
    names = (ref or "HEAD", f"refs/{ref}", f"refs/tags/{ref}", f"refs/heads/{ref}")
    if found := next(filter(refs.__contains__, names), None):
        return found
    if len(ref) >= 4 and remote.installed and remote.installed.startswith(ref.lower()):
        return remote.installed
    return ref.lower() if re.fullmatch(r"[0-9a-fA-F]{40}", ref) else None


def _beyond_pin(ref: str, commit: str, refs: Refs) -> str | None:
    if ref and commit.startswith(ref.lower()):
        head = refs.get("HEAD", commit)
        return None if head == commit else head[:7]
    pinned = versions.parse(ref)
    newer = [name for v, name in _version_tags(refs) if pinned and v.is_release and v > pinned]
    return newer[-1].removeprefix("refs/tags/") if newer else None


def _version_tags(refs: Refs) -> list[tuple[versions.Version, str]]:
    matches = filter(None, map(_VERSION_TAG.fullmatch, refs))
    return sorted((version, match[0]) for match in matches if (version := versions.parse(match[1])))
