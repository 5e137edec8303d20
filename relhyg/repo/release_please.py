"""What release-please's config says, and how its pull requests look."""

import os
import posixpath
import re
from pathlib import Path
from typing import Any, NamedTuple

from relhyg.errors import FileError, UsageError
from relhyg.formats import jsonc, parsed, toml, yaml
from relhyg.settings import NotesSettings
from relhyg.system import files

_BRANCH = re.compile(
    r"release-please--branches--.+?(?:--components--(.+)|--groups--.+)?"
    r"|release-please/branches/[^/]+(?:/components/(.+))?"
)
_OLD_BRANCH = re.compile(r"release-([\w.-]+)-v\d.*")
_SUMMARY = re.compile(r"<summary>(?:([^<]*?):? )?\d+\.\d+\.\d+[^<]*</summary>")
_NAMED_IN = {
    "node": "package.json",
    "expo": "package.json",
    "sfdx": "sfdx-project.json",
    "rust": "Cargo.toml",
    "dart": "pubspec.yaml",
    "helm": "Chart.yaml",
}


class Package(NamedTuple):
    path: str = "."
    name: str = ""
    component: str = ""
    tag_prefix: str = "v"
    options: dict[str, Any] = {}  # noqa: RUF012

    @property
    def label(self) -> str:
        return self.component or self.path

    def is_called(self, word: str) -> bool:
        names = (self.path, self.name, self.component)
        return posixpath.normpath(word).lower() in (name.lower() for name in names)

    def file(self, name: str) -> str:
        """As in the config, a leading slash means the repository's root."""
        return posixpath.normpath(posixpath.join(self.path, name)).lstrip("/")


class Config(NamedTuple):
    packages: list[Package]
    file: str
    manifest_file: str | None  # None: releases are known by their tags alone
    labels: list[str]

    @property
    def own_files(self) -> list[str]:
        return [path for path in (self.file, self.manifest_file) if path]

    def released_by(self, branch: str, body: str) -> list[Package]:
        """The packages of one release pull request."""
        if len(self.packages) == 1:
            return self.packages
        match = _BRANCH.fullmatch(branch) or _OLD_BRANCH.fullmatch(branch)
        if match and match.lastindex:
            return [p for p in self.packages if p.component == match[match.lastindex]]
        named = set(_SUMMARY.findall(body))
        if not named and re.search(r"^---\s+##+ \[?\d", body, re.M):
            named = {""}
        bare = [p for p in self.packages if "" in named and p.tag_prefix in ("v", "")]
        found = [p for p in self.packages if p.component in named or p in bare]
        return found or self.packages


def is_release_branch(branch: str) -> bool:
    return _BRANCH.fullmatch(branch) is not None


def load(root: Path, settings: NotesSettings) -> Config:
    file = _locate(root, settings.config_file, "release-please-config.json")
    manifest = _locate(root, settings.manifest_file, ".release-please-manifest.json")
    try:
        written = jsonc.read(root / file) or {}
        paths = parsed.table(written, "packages") or jsonc.read(root / manifest) or {".": {}}
        packages = [
            _package(root, path, written | parsed.table(own)) for path, own in paths.items()
        ]
    except FileError as error:
        raise UsageError(str(error)) from None
    listed = (parsed.text_at(written, "label") or "autorelease: pending").split(",")
    labels = [label.strip() for label in listed]
    return Config(packages, file, manifest if os.path.exists(root / manifest) else None, labels)


def _locate(root: Path, chosen: str | None, name: str) -> str:
    if chosen and not os.path.isfile(root / chosen):
        raise UsageError(f"relhyg.toml names {chosen}, which does not exist")
    usual = (path for path in (name, f".github/{name}") if os.path.exists(root / path))
    return posixpath.normpath(chosen) if chosen else next(usual, name)


def _package(root: Path, path: str, options: dict[str, Any]) -> Package:
    path = posixpath.normpath(path.strip("/"))
    if ".." in re.split(r"[/\\]", path) or re.search(r"[:\0]", path):
        raise UsageError(f"release-please's package {path} lies outside the repository")
    kind = parsed.text_at(options, "release-type") or "node"
    name = parsed.text_at(options, "package-name") or _own_name(root / path, kind)
    unscoped = re.sub(r"^@[\w-]+/", "", name) if _NAMED_IN.get(kind) == "package.json" else name
    component = parsed.text_at(options, "component") or unscoped
    prefix = "" if options.get("include-v-in-tag") is False else "v"
    if component and options.get("include-component-in-tag") is not False:
        separator = parsed.text_at(options, "tag-separator")
        prefix = f"{component}{'-' if separator is None else separator}{prefix}"
    return Package(path, name, component, prefix, options | {"release-type": kind})


def _own_name(folder: Path, kind: str) -> str:
    if kind not in _NAMED_IN:
        return ""
    path = folder / _NAMED_IN[kind]
    parse = {".json": jsonc.parse, ".toml": toml.parse}.get(path.suffix, yaml.parse)
    described = parse(files.read_text(path) or "", path)
    return parsed.text_at(described, "name") or parsed.text_at(described, "package", "name") or ""
