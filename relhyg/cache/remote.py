"""Asks a git repository which commit a spec stands for today."""

import re
import tempfile
import time
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from relhyg.errors import RelhygError
from relhyg.formats import jsonc, parsed
from relhyg.npm import versions
from relhyg.npm.release_notes import SHORTCUTS
from relhyg.npm.tree import Manifest
from relhyg.system import files, process
from relhyg.system.machine import Machine

_PROTOCOLS = "https:http:ssh:git:file"  # Others, such as ext, run programs.
_NO_PROMPTS = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
}
_VERSION_TAG = re.compile(r"refs/tags/.*?(\d+\.\d+\.\d+(?:[-+].+)?)")
_BUILD_SCRIPTS = {"build", "install", "postinstall", "preinstall", "prepack", "prepare"}
Refs = dict[str, str]  # commits by their ref's full name


class Remote(NamedTuple):
    urls: tuple[str, ...]  # tried in turn
    ref: str  # empty for the default branch
    installed: str | None  # the commit in the cache
    is_broken: bool = False


class Head(NamedTuple):
    commit: str | None  # None if there is no such ref
    beyond_pin: str | None = None  # what is published after a fixed commit or version tag
    manifest: Manifest | None = None  # read only if the commit may be installed

    @property
    def needs_build(self) -> bool:
        manifest = parsed.table(self.manifest)
        has_build_script = not _BUILD_SCRIPTS.isdisjoint(parsed.table(manifest, "scripts"))
        return has_build_script or bool(manifest.get("workspaces"))


def of(selector: str, installed: str | None = None, is_broken: bool = False) -> Remote:
    address, _, fragment = selector.partition("#")
    return Remote(_urls_of(address), _ref_in(fragment), installed, is_broken)


def ask(remote: Remote, machine: Machine, deadline: float) -> Head:
    git = _RemoteGit(machine, deadline)
    url, refs = git.list_refs(remote.urls)
    name = _what_npm_fetches(remote, refs)
    if name is None:
        return Head(None)
    commit = refs.get(name, name)
    if commit == remote.installed and not remote.is_broken:
        return Head(commit, _beyond_pin(remote.ref, commit, refs))
    return Head(commit, manifest=git.read_manifest(url, name))


class _RemoteGit:
    """Runs git with no prompts, and away from any project's settings."""

    def __init__(self, machine: Machine, deadline: float) -> None:
        self._deadline = deadline
        self._folder = Path(machine.home.anchor)
        self._env = {**machine.env, **_NO_PROMPTS, "GIT_ALLOW_PROTOCOL": _PROTOCOLS}
        self._env.pop("GIT_DIR", None)
        self._env.pop("GIT_WORK_TREE", None)
        # On other systems ssh has no terminal to ask on.
        if machine.is_windows and "GIT_SSH" not in self._env:
            self._env.setdefault("GIT_SSH_COMMAND", "ssh -oBatchMode=yes")

    def list_refs(self, urls: tuple[str, ...]) -> tuple[str, Refs]:
        """Returns the first address that answers, and its refs."""
        failures = []
        for url in urls:
            try:
                listing = self._run("ls-remote", "--", url)
            except RelhygError as failure:
                failures.append(failure)
                continue
            refs = {}
            for row in listing.decode(errors="replace").splitlines():
                commit, _, name = row.partition("\t")
                # An annotated tag has a second row, ending in ^{}, which gives its commit.
                refs[name.removesuffix("^{}")] = commit
            return url, refs
        raise failures[0]

    def read_manifest(self, url: str, name: str) -> Manifest:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            there = ("--git-dir", scratch)
            self._run("init", "--quiet", "--bare", "--template=", scratch)
            self._run(*there, "fetch", "--quiet", "--depth=1", "--no-tags", "--", url, name)
            data = self._run(*there, "cat-file", "blob", "FETCH_HEAD:package.json")
        return jsonc.parse(files.decode(data), "the new package.json")

    def _run(self, *arguments: str) -> bytes:
        timeout = max(self._deadline - time.monotonic(), 0)
        done = process.run(["git", *arguments], cwd=self._folder, env=self._env, timeout=timeout)
        if done.code:
            first_line, _, _ = done.stderr.partition("\n")
            cause = first_line.removeprefix("fatal: ")
            raise RelhygError(f"its repository could not be read ({cause})")
        return done.stdout


def _urls_of(address: str) -> tuple[str, ...]:
    if ":" not in address:
        address = f"github:{address}"
    shortcut, _, path = address.partition(":")
    if server := SHORTCUTS.get(shortcut.lower()):
        return f"https://{server}/{path}", f"git@{server}:{path}"
    address = re.sub(r"(?i)^git\+", "", address)
    # npm takes ssh://host:path, which git knows only without the scheme.
    return (re.sub(r"^ssh://(?=[^/:]+:(?!\d+/))", "", address),)


def _ref_in(fragment: str) -> str:
    """After its `#` a spec may have several parts, such as `main::path:packages/a`."""
    for part in unquote(fragment).split("::"):
        if not part.startswith("path:"):
            return part
    return ""


def _what_npm_fetches(remote: Remote, refs: Refs) -> str | None:
    """Returns a ref's full name, or else a commit."""
    ref = remote.ref
    if ref.startswith("semver:"):
        return _tag_in_range(ref.removeprefix("semver:"), refs)
    for name in (ref or "HEAD", f"refs/{ref}", f"refs/tags/{ref}", f"refs/heads/{ref}"):
        if name in refs:
            return name
    if len(ref) >= 4 and remote.installed and remote.installed.startswith(ref.lower()):
        return remote.installed
    if re.fullmatch(r"[0-9a-fA-F]{40}", ref):
        return ref.lower()
    return None


def _tag_in_range(wanted: str, refs: Refs) -> str | None:
    fitting = [name for version, name in _version_tags(refs) if versions.is_within(version, wanted)]
    # To npm, the version at HEAD is the `latest` one, which it prefers to a higher one.
    latest = {refs.get("HEAD"), refs.get("refs/tags/latest"), refs.get("refs/heads/latest")}
    for name in reversed(fitting):
        if refs[name] in latest:
            return name
    return fitting[-1] if fitting else None


def _beyond_pin(ref: str, commit: str, refs: Refs) -> str | None:
    is_pinned_to_commit = ref != "" and commit.startswith(ref.lower())
    if is_pinned_to_commit:
        head = refs.get("HEAD", commit)
        return None if head == commit else head[:7]
    pinned = versions.parse(ref)
    if pinned is None:
        return None
    for version, name in reversed(_version_tags(refs)):
        if version.is_release and version > pinned:
            return name.removeprefix("refs/tags/")
    return None


def _version_tags(refs: Refs) -> list[tuple[versions.Version, str]]:
    """Returns the tags that end in a version, lowest first."""
    tags = []
    for name in refs:
        match = _VERSION_TAG.fullmatch(name)
        if match and (version := versions.parse(match[1])):
            tags.append((version, name))
    return sorted(tags)
