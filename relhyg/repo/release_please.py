"""What release-please's config says, and how its pull requests look."""

import os
import posixpath
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from relhyg.errors import FileError, UsageError
from relhyg.formats import jsonc, parsed, toml, yaml
from relhyg.settings import NotesSettings
from relhyg.system import files

CONFIG_FILE = "release-please-config.json"
MANIFEST_FILE = ".release-please-manifest.json"
_DEFAULT_LABEL = "autorelease: pending"
_DEFAULT_SNAPSHOT_LABEL = "autorelease: snapshot"

# The names of release branches. Each group captures a component.
_BRANCH = re.compile(
    r"release-please--branches--.+?(?:--components--(.+)|--groups--.+)?"
    r"|release-please/branches/[^/]+(?:/components/(.+))?"
)
_OLD_BRANCH = re.compile(r"release-([\w.-]+)-v\d.*")
# A release pull request's body has `<summary>component: 1.2.3</summary>` for each package.
_SUMMARY = re.compile(r"<summary>(?:([^<]*?):? )?(\d+\.\d+\.\d+[^<]*)</summary>")
# If its only package has no component, the body has a version heading instead.
_VERSION_HEADING = re.compile(r"^---\s+##+ \[?(\d[^\s\]]*)", re.M)
_NPM_SCOPE = re.compile(r"^@[\w-]+/")

# The file in which release-please finds a package's name, by release type.
_NAME_FILES = {
    "node": "package.json",
    "expo": "package.json",
    "node-librarian": "package.json",
    "sfdx": "sfdx-project.json",
    "salesforce": "sfdx-project.json",
    "rust": "Cargo.toml",
    "dart": "pubspec.yaml",
    "helm": "Chart.yaml",
}


class Package(NamedTuple):
    """A folder that is released with a version of its own."""

    path: str = "."
    name: str = ""
    component: str = ""  # its name in tags and branches
    tag_prefix: str = "v"  # all that precedes the version in a tag
    options: dict[str, Any] = {}

    @property
    def label(self) -> str:
        """What messages call it."""
        return self.component or self.path

    @property
    def skips_release(self) -> bool:
        """Whether release-please bumps its version, but gives it no tag and no GitHub Release."""
        return bool(self.options.get("skip-github-release"))

    def excludes(self, path: str) -> bool:
        """Whether a file lies under its `exclude-paths`, which start at the repository's root."""
        for folder in parsed.items(self.options.get("exclude-paths")):
            if isinstance(folder, str) and _lies_in(path, folder.strip("/")):
                return True
        return False

    def is_called(self, word: str) -> bool:
        """Whether a word is its path, name or component, in any letter case."""
        names = (self.path.lower(), self.name.lower(), self.component.lower())
        return posixpath.normpath(word).lower() in names

    def file(self, name: str) -> str:
        """Returns the path of one of its files from the repository's root.

        As in release-please's config, a name with a leading slash already starts at the root.
        """
        joined = posixpath.join(self.path, name)
        return posixpath.normpath(joined).lstrip("/")


class Config(NamedTuple):
    packages: list[Package]
    file: str
    manifest_file: str | None  # Without a manifest, releases are known by their tags alone.
    labels: list[str]  # An open release pull request has all of these,
    snapshot_labels: tuple[str, ...] = ()  # or all of these, if it sets a Java SNAPSHOT version.
    last_release_sha: str | None = None  # No release looks further back than this commit.
    bootstrap_sha: str | None = None  # A first release looks no further back than this one.

    @property
    def own_files(self) -> list[str]:
        """The paths of the config and of the manifest."""
        return [path for path in (self.file, self.manifest_file) if path]

    def packages_called(self, name: str) -> list[Package]:
        """Returns the packages that a user means by a name. It is an error if there is none."""
        packages = [package for package in self.packages if package.is_called(name)]
        if not packages:
            known = ", ".join(package.label for package in self.packages)
            raise UsageError(f"there is no package {name}", f"use {known}")
        return packages

    def is_release_pull_request(
        self, labels: Iterable[str], branch: str, *, is_from_fork: bool
    ) -> bool:
        """Whether release-please opened a pull request with these labels and this head branch."""
        present = set(labels)
        for required in (self.labels, self.snapshot_labels):
            if required and present.issuperset(required):
                return True
        # Labelling can be turned off, so the branch's name counts too. Anyone can name a fork's.
        return not is_from_fork and is_release_branch(branch)

    def packages_changed_by(self, path: str) -> list[Package]:
        """Returns the packages for which release-please counts a change to a file.

        Those are the innermost package around it, and then a package at the root.
        """
        around = [package for package in self.packages if _lies_in(path, package.path)]
        nested = [package for package in around if package.path != "."]
        nested.sort(key=lambda package: len(package.path))
        at_root = [package for package in around if package.path == "."]
        return [package for package in nested[-1:] + at_root if not package.excludes(path)]

    def released_by(self, branch: str, body: str) -> list[Package]:
        """Returns the packages that a release pull request releases."""
        if len(self.packages) == 1:
            return self.packages
        component = _component_in_branch(branch)
        if component is not None:
            return [package for package in self.packages if package.component == component]

        listed = [package for package in self.packages if proposed_version(package, body)]
        if not _SUMMARY.search(body):
            # One package is released, and the branch would name it if it had a component.
            listed = [package for package in listed if not package.component]
        return listed or self.packages


def _lies_in(path: str, folder: str) -> bool:
    return folder == "." or path.startswith(f"{folder}/")


def is_release_branch(branch: str) -> bool:
    return _BRANCH.fullmatch(branch) is not None


def _component_in_branch(branch: str) -> str | None:
    match = _BRANCH.fullmatch(branch) or _OLD_BRANCH.fullmatch(branch)
    if match is None or match.lastindex is None:
        return None
    return match[match.lastindex]


def proposed_version(package: Package, body: str) -> str | None:
    """Returns the version that a release pull request's body gives a package, if it lists it."""
    by_component: dict[str, str] = dict(_SUMMARY.findall(body))
    heading = _VERSION_HEADING.search(body)
    if heading and not by_component:
        return heading[1]
    if package.component in by_component:
        return by_component[package.component]
    if package.tag_prefix in ("v", ""):
        # A package whose tags leave out its component is listed without it too.
        return by_component.get("")
    return None


def load(root: Path, settings: NotesSettings) -> Config:
    """Reads release-please's files. A repository without them has one package, at its root."""
    config_file = _locate(root, settings.config_file, CONFIG_FILE)
    manifest_file = _locate(root, settings.manifest_file, MANIFEST_FILE)
    try:
        options = jsonc.read(root / config_file) or {}
        packages = _read_packages(root, options, manifest_file)
    except FileError as error:
        raise UsageError(str(error)) from None

    has_manifest = os.path.exists(root / manifest_file)
    return Config(
        packages=packages,
        file=config_file,
        manifest_file=manifest_file if has_manifest else None,
        labels=_labels(options, "label", _DEFAULT_LABEL),
        snapshot_labels=tuple(_labels(options, "snapshot-label", _DEFAULT_SNAPSHOT_LABEL)),
        last_release_sha=parsed.text_at(options, "last-release-sha"),
        bootstrap_sha=parsed.text_at(options, "bootstrap-sha"),
    )


def _labels(options: dict[str, Any], key: str, default: str) -> list[str]:
    written = parsed.text_at(options, key) or default
    return [label.strip() for label in written.split(",") if label.strip()]


def _locate(root: Path, configured: str | None, usual_name: str) -> str:
    """Returns the path of the config or the manifest. It need not exist unless it is configured."""
    if configured:
        if not os.path.isfile(root / configured):
            raise UsageError(f"relhyg.toml names {configured}, which does not exist")
        return posixpath.normpath(configured)
    for path in (usual_name, f".github/{usual_name}"):
        if os.path.exists(root / path):
            return path
    return usual_name


def _read_packages(root: Path, shared_options: dict[str, Any], manifest_file: str) -> list[Package]:
    by_path = parsed.table(shared_options, "packages")
    if not by_path:
        by_path = jsonc.read(root / manifest_file) or {".": {}}
    packages = []
    for path, own_options in by_path.items():
        options = dict(shared_options)
        for key, value in parsed.table(own_options).items():
            if value is not None:  # As in release-please, null leaves the shared value.
                options[key] = value
        packages.append(_read_package(root, path, options))
    return packages


def _read_package(root: Path, written_path: str, options: dict[str, Any]) -> Package:
    path = posixpath.normpath(written_path.strip("/"))
    if _leaves_repository(path):
        raise UsageError(f"release-please's package {path} lies outside the repository")

    release_type = parsed.text_at(options, "release-type") or "node"
    name = parsed.text_at(options, "package-name")
    # An empty name counts too: it is the usual way to get tags without a component.
    if name is None:
        name = _read_name(root / path, release_type)
    component = parsed.text_at(options, "component") or _default_component(name, release_type)
    if not component and release_type == "dotnet-yoshi":
        component = posixpath.basename(path)
    return Package(
        path=path,
        name=name,
        component=component,
        tag_prefix=_tag_prefix(component, release_type, options),
        options=options | {"release-type": release_type},
    )


def _leaves_repository(path: str) -> bool:
    """A backslash or a drive's colon would lead outside on Windows, and no path can hold NUL."""
    parts = re.split(r"[/\\]", path)
    return ".." in parts or ":" in path or "\0" in path


def _read_name(folder: Path, release_type: str) -> str:
    if release_type not in _NAME_FILES:
        return ""
    path = folder / _NAME_FILES[release_type]
    parse = {".json": jsonc.parse, ".toml": toml.parse}.get(path.suffix, yaml.parse)
    content = parse(files.read_text(path) or "", path)
    # Cargo.toml has the name under [package].
    return parsed.text_at(content, "name") or parsed.text_at(content, "package", "name") or ""


def _default_component(name: str, release_type: str) -> str:
    if _NAME_FILES.get(release_type) == "package.json":
        return _NPM_SCOPE.sub("", name)
    return name


def _tag_prefix(component: str, release_type: str, options: dict[str, Any]) -> str:
    has_v = options.get("include-v-in-tag")
    if has_v is None:
        has_v = release_type != "dotnet-yoshi"
    v = "v" if has_v else ""
    if not component or options.get("include-component-in-tag") is False:
        return v
    separator = parsed.text_at(options, "tag-separator")
    if release_type in ("ruby", "ruby-yoshi"):
        separator = "/"  # These two ignore the setting.
    elif separator is None:
        separator = "-"
    return f"{component}{separator}{v}"
