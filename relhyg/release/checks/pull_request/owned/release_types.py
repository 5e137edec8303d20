"""The files that release-please writes for a package, by its release type and its options."""

import posixpath
import re
from collections.abc import Callable, Collection, Iterator
from typing import Any, NamedTuple

from relhyg.formats import globs, parsed
from relhyg.release.checks.pull_request.owned import readers
from relhyg.release.checks.pull_request.owned.readers import VERSION, Reader, every, fields, first
from relhyg.repo.release_please import Config, Package

# Takes the path of a JSON or TOML file, and returns its content, or nothing if it has none.
Describe = Callable[[str], dict[str, Any]]
# A name is relative to the package, or to the repository's root if it starts with a slash.
# `**/name` is that file in any folder, and `**/*.end` any file whose name ends so.
_Files = dict[str, Reader]


class VersionFile(NamedTuple):
    path: str  # from the repository's root
    package: Package
    read: Reader


_JSON = fields("json", "$.version")
_NPM_LOCK = fields("json", "$.version", "$.packages[''].version")
_PYTHON = first(r"""__version__ ?= ?["'](\d[^"'\n]*)""")
_CARGO = readers.required(fields("toml", "$.package.version"))
_GO = first(r'const Version = "(\d[^"\n]*)')
_RUBY = first(r"""["'](\d+\.\d+\.\d[^"'\n]*)""")
_OPAM = first(r'^version: "(.*)"$')
_TERRAFORM = every(f"v({VERSION})")
_RELEASED_MARKS = readers.marked(marker="x-release-please-released")

_NODE: _Files = {
    "package.json": readers.required(_JSON),
    "package-lock.json": _NPM_LOCK,
    "npm-shrinkwrap.json": _NPM_LOCK,
}
_EXPO = fields("json", "$.expo.version", "$.expo.ios.buildNumber", "$.expo.android.versionCode")
_GOOGLE_JAVA: _Files = {
    "versions.txt": every(r"^[\w-]+:(.*:.*)"),
    "**/pom.xml": readers.marked_for_java,
    "**/build.gradle": readers.marked_for_java,
    "**/dependencies.properties": readers.marked_for_java,
}
_FIXED_FILES: dict[str, _Files] = {
    "node": _NODE,
    "expo": _NODE | {"app.json": _EXPO},
    "python": {
        "pyproject.toml": readers.pyproject,
        "setup.cfg": first(r"version ?= ?(\d+\.\d+\.\d\S*)"),
        "setup.py": first(r"""version ?= ?["'](\d+\.\d+\.\d[^"'\n]*)"""),
        "**/version.py": _PYTHON,
    },
    "rust": {"Cargo.toml": _CARGO},
    "php": {"composer.json": _JSON, "VERSION": readers.whole_file},
    "maven": {"**/pom.xml": readers.together(readers.pom, readers.marked(), _RELEASED_MARKS)},
    "helm": {"Chart.yaml": readers.required(fields("yaml", "$.version"))},
    # The build number after a plus is the author's: release-please only counts on from it.
    "dart": {"pubspec.yaml": first(r"""^version: +["']?([^\s+"']*)""")},
    "elixir": {"mix.exs": readers.mix},
    "r": {"DESCRIPTION": first(r"^Version:\s*(\S+)")},
    "sfdx": {
        "sfdx-project.json": readers.versions_in(
            fields("json", "$.packageDirectories[?(@.default)].versionNumber")
        )
    },
    "ocaml": {
        "**/*.json": _JSON,
        "**/*.opam": _OPAM,
        "dune-project": first(r"^\(version (.*)\)$"),
    },
    "terraform-module": {
        "**/README.md": readers.terraform_readme,
        "**/readme.md": readers.terraform_readme,
        "**/versions.tf": _TERRAFORM,
        "**/versions.tf.tmpl": _TERRAFORM,
        "**/metadata.yaml": every(f"version: ({VERSION})"),
    },
    "krm-blueprint": {"**/*.yaml": every(f"cnrm/.*/v({VERSION})")},
    "go-yoshi": {"internal/version.go": _GO},
    "php-yoshi": {"**/composer.json": _JSON, "**/VERSION": readers.whole_file},
    "java-yoshi": _GOOGLE_JAVA,
    "java-yoshi-mono-repo": _GOOGLE_JAVA
    | {"**/README.md": readers.marked_for_java, "**/Version.java": readers.marked_for_java},
}
# The types that heed the option `version-file`, each with its default.
_VERSION_FILE: dict[str, tuple[str, Reader]] = {
    "simple": ("version.txt", readers.whole_file),
    "go": ("", _GO),
    "go-librarian": ("internal/version.go", _GO),
    "bazel": ("MODULE.bazel", first(r"""module\s*\([^)]*?version\s*=\s*["']([^"']*)""")),
    "ruby": ("lib/{component}/version.rb", _RUBY),
    "ruby-yoshi": ("lib/{component}/version.rb", _RUBY),
}
_WRITES_LIKE = {
    "node-librarian": "node",
    "python-librarian": "python",
    "salesforce": "sfdx",
    "java-backport": "java-yoshi",
    "java-bom": "java-yoshi",
    "java-lts": "java-yoshi",
}
# Without a manifest, the release type is set in a workflow. The files of these types are guarded.
_USUAL_TYPES = ("expo", "python", "rust", "php", "simple", "maven", "helm", "dart", "elixir", "r")
_CHANGELOGS = {
    "r": "NEWS.md",
    "go-yoshi": "CHANGES.md",
    "go-librarian": "CHANGES.md",
    "dotnet-yoshi": "docs/history.md",
}
_JSON_CHANGELOG = "changelog.json"
_TYPES_WITH_JSON_CHANGELOG = ("node", "expo", "python", "java-yoshi-mono-repo")


def changelogs(package: Package) -> dict[str, bool]:
    """Returns the paths of a package's changelogs, and whether release-please creates each."""
    release_type = _release_type(package)
    if package.options.get("skip-changelog") and release_type != "r":
        return {}
    default = _CHANGELOGS.get(release_type, "CHANGELOG.md")
    name = parsed.text_at(package.options, "changelog-path") or default
    found = {package.file(name): True}
    if release_type in _TYPES_WITH_JSON_CHANGELOG:
        found[_JSON_CHANGELOG] = False
    return found


def version_files(config: Config, paths: Collection[str], describe: Describe) -> list[VersionFile]:
    """Returns those of the paths in which release-please writes a package's version."""
    found = []
    for package in config.packages:
        for name, read in _named_files(package, config, describe):
            found += [VersionFile(path, package, read) for path in _find(name, package, paths)]
        for entry in parsed.items(package.options.get("extra-files")):
            read = _extra_file_reader(entry, package)
            found += [VersionFile(path, package, read) for path in _extra(entry, package, paths)]
    return found


def _release_type(package: Package) -> str:
    written: str = package.options["release-type"]
    return _WRITES_LIKE.get(written, written)


def _find(name: str, package: Package, paths: Collection[str]) -> list[str]:
    if "**/" not in name:
        path = package.file(name)
        return [path] if path in paths else []
    folder, _, last = package.file(name).rpartition("**/")
    ending = last.removeprefix("*") if last.startswith("*") else f"/{last}"
    return [path for path in paths if path.startswith(folder) and f"/{path}".endswith(ending)]


def _named_files(
    package: Package, config: Config, describe: Describe
) -> Iterator[tuple[str, Reader]]:
    release_types = _USUAL_TYPES if config.manifest_file is None else (_release_type(package),)
    for release_type in release_types:
        yield from _FIXED_FILES.get(release_type, {}).items()
        if release_type in _VERSION_FILE:
            default, read = _VERSION_FILE[release_type]
            default = default.format(component=package.component.replace("-", "/"))
            yield parsed.text_at(package.options, "version-file") or default, read

        if release_type in ("node", "expo"):
            yield from _node_files(package)
        elif release_type == "python":
            yield from _python_files(package, describe)
        elif release_type == "rust":
            yield from _rust_files(package, describe)
        elif release_type == "ruby":
            yield "Gemfile.lock", first(rf" {re.escape(package.component)} \((\d.*)\)")
        elif release_type == "dotnet-yoshi":
            path = f"$.apis[?(@.id=='{package.component}')].version"
            yield "/apis/apis.json", fields("json", path)

    if package.options["release-type"].endswith("-librarian"):
        names = (package.path, package.component, package.path.removeprefix("packages/"))
        conditions = [f"@.name=='{name}'" for name in names] + [f"@.output=='{package.path}'"]
        yield "/librarian.yaml", fields("yaml", f"$.libraries[?({'||'.join(conditions)})].version")


def plugins(package: Package) -> dict[str, dict[str, Any]]:
    """Returns the options of each of release-please's plugins, by its type."""
    by_type: dict[str, dict[str, Any]] = {}
    for plugin in parsed.items(package.options.get("plugins")):
        name = plugin if isinstance(plugin, str) else parsed.text_at(plugin, "type")
        by_type[name or ""] = parsed.table(plugin)
    return by_type


def _node_files(package: Package) -> Iterator[tuple[str, Reader]]:
    sample = fields("json", f"$.dependencies['{package.name}']")
    yield "samples/package.json", readers.versions_in(sample)
    if "node-workspace" in plugins(package):
        yield "/package-lock.json", fields("json", f"$.packages['{package.path}'].version")
        for path in parsed.table(package.options, "packages"):
            yield posixpath.join("/", path, "package.json"), readers.node_dependency(package.name)


def _python_files(package: Package, describe: Describe) -> Iterator[tuple[str, Reader]]:
    content = describe(package.file("pyproject.toml"))
    project = parsed.table(content, "project") or parsed.table(content, "tool", "poetry")
    name = parsed.text_at(project, "name") or package.component
    if name:
        for module in {name, name.replace("-", "_")}:
            yield f"{module}/__init__.py", _PYTHON
            yield f"src/{module}/__init__.py", _PYTHON


def _rust_files(package: Package, describe: Describe) -> Iterator[tuple[str, Reader]]:
    """The members of a workspace are all released at the package's version."""
    workspace = parsed.table(describe(package.file("Cargo.toml")), "workspace")
    members = [f"{member}/Cargo.toml" for member in parsed.items(workspace.get("members"))]
    manifests = ["Cargo.toml", *members]
    locks = ["Cargo.lock"]
    dependents = list(manifests)
    if "cargo-workspace" in plugins(package):
        locks.append("/Cargo.lock")
        dependents.append("/**/Cargo.toml")

    for manifest in manifests:
        crate = parsed.text_at(describe(package.file(manifest)), "package", "name")
        if crate:
            yield manifest, _CARGO
            yield from ((lock, readers.cargo_lock(crate)) for lock in locks)
            yield from ((other, readers.cargo_dependency(crate)) for other in dependents)


def _extra(entry: object, package: Package, paths: Collection[str]) -> list[str]:
    """Returns those of the paths that an entry of `extra-files` names."""
    name = entry if isinstance(entry, str) else parsed.text_at(entry, "path")
    if not name:
        return []
    if not parsed.table(entry).get("glob"):
        return [package.file(name)] if package.file(name) in paths else []
    # Inside a package's folder, release-please also matches a pattern against the whole path.
    matches = globs.paths([package.file(name), name])
    folder = "" if name.startswith("/") or package.path == "." else f"{package.path}/"
    return [path for path in paths if path.startswith(folder) and matches(path)]


def _extra_file_reader(entry: object, package: Package) -> Reader:
    marks = readers.marked(parsed.text_at(package.options, "date-format") or "%Y-%m-%d")
    if isinstance(entry, str):
        # A plain name stands for the marked lines, and for the top `version` of a data file.
        java_marks = (_RELEASED_MARKS, readers.marked_for_java)
        file_type = posixpath.splitext(entry)[1].removeprefix(".").replace("yml", "yaml")
        field = _field_reader(file_type, "$.version", "/*/version")
        return readers.together(marks, *java_marks, readers.unless_invalid(field))

    file_type = parsed.text_at(entry, "type") or ""
    if file_type == "generic":
        return marks
    if file_type == "pom":
        return readers.pom
    json_path = parsed.text_at(entry, "jsonpath") or ""
    return _field_reader(file_type, json_path, parsed.text_at(entry, "xpath") or "")


def _field_reader(file_type: str, json_path: str, xpath: str) -> Reader:
    if file_type == "xml":
        return readers.elements(xpath)
    if file_type == "json":
        # Only in JSON does release-please keep the text around a version.
        return readers.versions_in(fields(file_type, json_path))
    if file_type in ("toml", "yaml"):
        return fields(file_type, json_path)
    return readers.together()
