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

CONFIG_FILE = "release-please-config.json"
MANIFEST_FILE = ".release-please-manifest.json"
_DEFAULT_LABEL = "autorelease: pending"

# The names of release branches. Each group captures a component.
_BRANCH = re.compile(
    r"release-please--branches--.+?(?:--components--(.+)|--groups--.+)?"
    r"|release-please/branches/[^/]+(?:/components/(.+))?"
)
_OLD_BRANCH = re.compile(r"release-([\w.-]+)-v\d.*")
# A release pull request's body has `<summary>component: 1.2.3</summary>` for each package.
_SUMMARY = re.compile(r"<summary>(?:([^<]*?):? )?\d+\.\d+\.\d+[^<]*</summary>")
# If its only package has no component, the body has a version heading instead.
_VERSION_HEADING = re.compile(r"^---\s+##+ \[?\d", re.M)
_NPM_SCOPE = re.compile(r"^@[\w-]+/")

# The file in which release-please finds a package's name, by release type.
_NAME_FILES = {
    "node": "package.json",
    "expo": "package.json",
    "sfdx": "sfdx-project.json",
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
    labels: list[str]  # those of an open release pull request

    @property
    def own_files(self) -> list[str]:
        """The paths of the config and of the manifest."""
        return [path for path in (self.file, self.manifest_file) if path]

    def released_by(self, branch: str, body: str) -> list[Package]:
        """Returns the packages that a release pull request releases."""
        if len(self.packages) == 1:
            return self.packages
        component = _component_in_branch(branch)
        if component is not None:
            return [package for package in self.packages if package.component == component]

        components = _components_in_body(body)
        listed = [package for package in self.packages if _is_listed(package, components)]
        return listed or self.packages


def is_release_branch(branch: str) -> bool:
    return _BRANCH.fullmatch(branch) is not None


def _component_in_branch(branch: str) -> str | None:
    match = _BRANCH.fullmatch(branch) or _OLD_BRANCH.fullmatch(branch)
    if match is None or match.lastindex is None:
        return None
    return match[match.lastindex]


def _components_in_body(body: str) -> set[str]:
    """Returns the components that a body lists. A release that names none is the empty string."""
    components = set(_SUMMARY.findall(body))
    if not components and _VERSION_HEADING.search(body):
        return {""}
    return components


def _is_listed(package: Package, components: set[str]) -> bool:
    if package.component in components:
        return True
    # A package whose tags leave out its component is listed without it too.
    return "" in components and package.tag_prefix in ("v", "")


def load(root: Path, settings: NotesSettings) -> Config:
    """Reads release-please's files. A repository without them has one package, at its root."""
    config_file = _locate(root, settings.config_file, CONFIG_FILE)
    manifest_file = _locate(root, settings.manifest_file, MANIFEST_FILE)
    try:
        options = jsonc.read(root / config_file) or {}
        packages = _read_packages(root, options, manifest_file)
    except FileError as error:
        raise UsageError(str(error)) from None

    labels = parsed.text_at(options, "label") or _DEFAULT_LABEL
    has_manifest = os.path.exists(root / manifest_file)
    return Config(
        packages=packages,
        file=config_file,
        manifest_file=manifest_file if has_manifest else None,
        labels=[label.strip() for label in labels.split(",")],
    )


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
        options = shared_options | parsed.table(own_options)
        packages.append(_read_package(root, path, options))
    return packages


def _read_package(root: Path, written_path: str, options: dict[str, Any]) -> Package:
    path = posixpath.normpath(written_path.strip("/"))
    if _leaves_repository(path):
        raise UsageError(f"release-please's package {path} lies outside the repository")

    release_type = parsed.text_at(options, "release-type") or "node"
    name = parsed.text_at(options, "package-name") or _read_name(root / path, release_type)
    component = parsed.text_at(options, "component") or _default_component(name, release_type)
    return Package(
        path=path,
        name=name,
        component=component,
        tag_prefix=_tag_prefix(component, options),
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


def _tag_prefix(component: str, options: dict[str, Any]) -> str:
    v = "" if options.get("include-v-in-tag") is False else "v"
    if not component or options.get("include-component-in-tag") is False:
        return v
    separator = parsed.text_at(options, "tag-separator")
    if separator is None:
        separator = "-"
    return f"{component}{separator}{v}"
