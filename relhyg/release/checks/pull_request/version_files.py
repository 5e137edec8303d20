"""The files in which release-please writes a package's version, and how to read it from each."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from relhyg.formats import jsonc, parsed, toml, yaml
from relhyg.repo.release_please import Config, Package

# Takes a file's text, and returns what stands in each place where release-please writes.
VersionReader = Callable[[str], Sequence[str | None]]
_Parser = Callable[[str, object], object]

_MARKER = "x-release-please-version"
_MARKED_VERSION = re.compile(r"\d+\.\d+\.\d+\S*")
_MAVEN_OTHER_PROJECTS = re.compile("<(?:dependenc|build|profiles)")


class VersionFile(NamedTuple):
    path: str  # from the repository's root
    read: VersionReader


def _fields(parse: _Parser, *dotted_keys: str) -> VersionReader:
    """Makes a reader for fields of a JSON, TOML or YAML file."""

    def read(text: str) -> list[str | None]:
        content = parse(text, "")
        return [parsed.text_at(content, *key.split(".")) for key in dotted_keys]

    return read


def _first_match(pattern: str) -> VersionReader:
    """Makes a reader for the first match of a pattern, or for its group if it has one."""

    def read(text: str) -> list[str]:
        return re.findall(pattern, text, re.M)[:1]

    return read


def _whole_file(text: str) -> list[str]:
    return [text.strip()]


def _marked_lines(text: str) -> list[str | None]:
    versions = []
    for line in text.split("\n"):
        if _MARKER in line:
            match = _MARKED_VERSION.search(line)
            versions.append(match[0] if match else None)
    return versions


def _maven_project(text: str) -> list[str]:
    """A POM's own version comes after its parent's, and before those of what it uses."""
    _, _, after_parent = text.rpartition("</parent>")
    own_part = _MAVEN_OTHER_PROJECTS.split(after_parent)[0]
    return re.findall("<version>([^<]*)", own_part)[:1]


_JSON_VERSION = _fields(jsonc.parse, "version")
_YAML_VERSION = _fields(yaml.parse, "version")
_ASSIGNED_VERSION = _first_match(r"""\b_*(?i:version)_*\s*[:=]\s*["']?(\d[^\s"',]*)""")
_PYTHON_VERSION = _first_match(r"""^__version__\s*=\s*["']([^"']*)""")
_ANY_VERSION = _first_match(r"\d+\.\d+\.\d+[\w.+-]*")

# NAME stands for the package's name as a Python module.
_BY_RELEASE_TYPE: dict[str, dict[str, VersionReader]] = {
    "node": {"package.json": _JSON_VERSION},
    "expo": {"package.json": _JSON_VERSION, "app.json": _fields(jsonc.parse, "expo.version")},
    "python": {
        "pyproject.toml": _fields(toml.parse, "project.version", "tool.poetry.version"),
        "setup.cfg": _ASSIGNED_VERSION,
        "setup.py": _ASSIGNED_VERSION,
        "NAME/__init__.py": _PYTHON_VERSION,
        "src/NAME/__init__.py": _PYTHON_VERSION,
        "version.py": _PYTHON_VERSION,
    },
    "rust": {"Cargo.toml": _fields(toml.parse, "package.version", "workspace.package.version")},
    "php": {"composer.json": _JSON_VERSION, "VERSION": _whole_file},
    "simple": {"version.txt": _whole_file},
    "maven": {"pom.xml": _maven_project},
    "helm": {"Chart.yaml": _YAML_VERSION},
    "dart": {"pubspec.yaml": _YAML_VERSION},
    "elixir": {"mix.exs": _first_match(r'(?:@version|version:)\s+"([^"]*)')},
    "r": {"DESCRIPTION": _ASSIGNED_VERSION},
}
_EXTRA_FILE_PARSERS = {"json": jsonc.parse, "toml": toml.parse, "yaml": yaml.parse}


def of_package(package: Package, config: Config) -> list[VersionFile]:
    """Returns the files that may hold the package's version. They need not exist."""
    found = []
    module_name = package.name.replace("-", "_")
    for name, reader in _standard_files(package, config).items():
        if module_name:
            name = name.replace("NAME", module_name)
        found.append(VersionFile(package.file(name), reader))

    configured = parsed.text_at(package.options, "version-file")
    if configured:
        found.append(VersionFile(package.file(configured), _ANY_VERSION))

    for entry in parsed.items(package.options.get("extra-files")):
        extra = entry if isinstance(entry, str) else parsed.text_at(entry, "path")
        if extra:
            found.append(VersionFile(package.file(extra), _extra_file_reader(entry)))
    return found


def _standard_files(package: Package, config: Config) -> dict[str, VersionReader]:
    if config.manifest_file is not None:
        return _BY_RELEASE_TYPE.get(package.options["release-type"], {})
    # Without a manifest, the release type is set in a workflow, so it may be any of them.
    readers: dict[str, VersionReader] = {}
    for of_one_type in _BY_RELEASE_TYPE.values():
        readers.update(of_one_type)
    return readers


def _extra_file_reader(entry: object) -> VersionReader:
    """An entry of `extra-files` names a field of a data file, or else a file with marked lines."""
    file_type = parsed.text_at(entry, "type")
    if file_type not in _EXTRA_FILE_PARSERS:
        return _marked_lines
    json_path = parsed.text_at(entry, "jsonpath") or ""
    return _fields(_EXTRA_FILE_PARSERS[file_type], json_path.removeprefix("$."))
