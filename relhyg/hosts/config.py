"""Reads the plugins from a host's local configs: all that any of its versions would read."""

import json
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from relhyg.errors import FileError
from relhyg.formats import jsonc, parsed, toml
from relhyg.hosts.host import Host
from relhyg.npm import spec
from relhyg.npm.spec import Spec
from relhyg.system import files, known_secrets
from relhyg.system.machine import Machine

_LEGACY_TOML = "config"
_PLUGIN_KEYS = ("plugin", "plugins")
# Local paths, and OpenCode 2's `-id`, `*` and `prefix.*`, which select plugins already loaded.
_NOT_A_PACKAGE = re.compile(r"file://|[-./\\~]|[A-Za-z]:[\\/]|\*$|[^@]*\.\*$|$")
_LOCAL_PATH = re.compile(r"file://|[./\\~]|[A-Za-z]:[\\/]")
_ENV_REFERENCE = re.compile(r"\{env:([^}\n]+)\}")
_FILE_REFERENCE = re.compile(r"\{file:([^}]+)\}")
_FILE_REFERENCE_IN_JSON = re.compile(r'\{file:([^}"]+)\}')


class Request(NamedTuple):
    """One item of a config's plugin list."""

    spec: Spec
    source: str  # the file or variable that holds the config
    options: object = None  # what the host hands to the plugin
    key: str = "plugin"  # of the list that it stands in

    @property
    def aliases(self) -> set[str]:
        """What a user may call it on the command line."""
        raw = self.spec.raw
        return {raw, self.spec.name or raw, self.spec.package or raw}


class Configured(NamedTuple):
    """What a host's configs say, taken together."""

    plugins: tuple[Request, ...] = ()
    providers: frozenset[str] = frozenset()
    problems: tuple[FileError, ...] = ()
    doubts: tuple[str, ...] = ()  # why the host, in another environment, may read other plugins
    local: tuple[Request, ...] = ()  # plugins that are given by a path, and so never cached

    def joined_with(self, other: "Configured") -> "Configured":
        return Configured(
            self.plugins + other.plugins,
            self.providers | other.providers,
            self.problems + other.problems,
            self.doubts + other.doubts,
            self.local + other.local,
        )


def read(host: Host, machine: Machine, projects: Iterable[Path] = ()) -> Configured:
    """Reads the global configs, and those of the current folder and of `projects`."""
    sources: list[Path | str] = []
    sources += _config_files(host, machine, [machine.cwd, *projects])
    sources += _variables_set(host, machine, "CONFIG_CONTENT", "CLI_CONFIG_CONTENT")
    configured = Configured()
    for source in dict.fromkeys(sources):
        try:
            found = _read_source(source, host, machine)
        except FileError as problem:
            found = Configured(problems=(problem,))
        configured = configured.joined_with(found)
    return configured


def global_folders(host: Host, machine: Machine) -> list[Path]:
    folders = [host.config_folder(machine)]
    for variable in _variables_set(host, machine, "CONFIG_DIR"):
        folders.append(machine.cwd / machine.env[variable])
    return folders


def _variables_set(host: Host, machine: Machine, *suffixes: str) -> list[str]:
    variables = map(host.variable, suffixes)
    return [variable for variable in variables if machine.env.get(variable)]


def _config_files(host: Host, machine: Machine, projects: list[Path]) -> list[Path]:
    """Lists every path at which the host may find a config, the weakest first."""
    paths = []
    legacy = host.config_folder(machine) / _LEGACY_TOML
    if os.path.isfile(legacy):
        paths.append(legacy)
    for folder in global_folders(host, machine):
        paths += [folder / name for name in host.global_config_files]
    for variable in _variables_set(host, machine, "CONFIG", "TUI_CONFIG"):
        paths.append(machine.cwd / machine.env[variable])
    for folder in _project_folders(host, machine, projects) + _managed_folders(host, machine):
        paths += [folder / name for name in host.config_files]
    if machine.platform == "darwin" and host.managed_preferences:
        profiles = Path("/Library/Managed Preferences")
        profile = f"{host.managed_preferences}.plist"
        paths += [profiles / machine.home.name / profile, profiles / profile]
    return paths


def _project_folders(host: Host, machine: Machine, projects: list[Path]) -> list[Path]:
    """OpenCode 2 reads the configs in every folder above a project too."""
    on_the_way: list[Path] = []
    for project in projects:
        on_the_way += [*reversed(project.parents), project]
    folders = [machine.home / name for name in host.dot_folders]
    for folder in dict.fromkeys(on_the_way):
        folders.append(folder)
        folders += [folder / name for name in host.dot_folders]
    return folders


def _managed_folders(host: Host, machine: Machine) -> list[Path]:
    if machine.is_windows:
        parent = machine.env.get("PROGRAMDATA", "C:\\ProgramData")
    elif machine.platform == "darwin":
        parent = "/Library/Application Support"
    else:
        parent = "/etc"
    folders = [Path(parent, host.name)]
    for variable in _variables_set(host, machine, "TEST_MANAGED_CONFIG_DIR"):
        folders.append(Path(machine.env[variable]))
    return folders


def _read_source(source: Path | str, host: Host, machine: Machine) -> Configured:
    """`source` is a file, or the name of a variable that holds a config."""
    if isinstance(source, Path):
        data = files.read_bytes(source)
        folder = source.parent
    else:
        data = os.fsencode(machine.env[source])
        folder = machine.cwd
    if data is None:
        return Configured()
    text = files.decode(data)
    document = _parse(source, data, host, machine)
    written = _written_plugins(document, source, text)

    doubts = []
    if "{env:" in text:
        with_all_set = _parse(source, data, host, machine, unset_value="0")
        if_all_set = _written_plugins(with_all_set, source, text)
        if [raw for raw, *_ in written] != [raw for raw, *_ in if_all_set]:
            doubts.append(f"{source} names a plugin with a variable that is not set")

    plugins = []
    local = []
    for raw, options, key in written:
        expanded = _with_files_included(raw, folder, machine).strip()
        known_secrets.remember_spec(expanded)
        if not _NOT_A_PACKAGE.match(expanded):
            whole_options = _options_with_files_included(options, folder, machine)
            plugins.append(Request(spec.parse(expanded), str(source), whole_options, key))
        elif _LOCAL_PATH.match(expanded):
            local.append(Request(spec.resolve(None, expanded, expanded), str(source), key=key))
    providers = _providers(document)
    return Configured(tuple(plugins), providers, doubts=tuple(doubts), local=tuple(local))


def _parse(
    source: Path | str, data: bytes, host: Host, machine: Machine, unset_value: str = ""
) -> dict[str, Any]:
    if isinstance(source, Path) and source.suffix == ".plist":
        return _parse_property_list(data, source)
    text = files.decode(data)
    if source == host.config_folder(machine) / _LEGACY_TOML:
        return toml.parse(text, source)

    def value_of(reference: re.Match[str]) -> str:
        value = machine.env.get(reference[1], unset_value)
        # A Windows path or a key with line breaks must not make the whole file unreadable.
        return re.sub(r"[\r\n]", " ", value).replace("\\", "/")

    return jsonc.parse(_ENV_REFERENCE.sub(value_of, text), source)


def _parse_property_list(data: bytes, source: Path) -> dict[str, Any]:
    import plistlib  # It loads an XML parser, which only a managed Mac needs.

    try:
        return parsed.table(plistlib.loads(data))
    except Exception:  # plistlib passes on the errors of several parsers.
        raise FileError(source, "not a valid property list") from None


def _written_plugins(
    document: dict[str, Any], source: Path | str, text: str
) -> list[tuple[str, object, str]]:
    """Returns each plugin's spec, its options and the key of its list."""
    plugins = []
    for key in _PLUGIN_KEYS:
        listed = document.get(key)
        if listed is None:
            continue
        if not isinstance(listed, list):
            raise _wrong_shape(key, source, text)
        for item in listed:
            written, options = _spec_and_options(item)
            if not isinstance(written, str):
                raise _wrong_shape(key, source, text)
            plugins.append((written, options, key))
    return plugins


def _spec_and_options(item: object) -> tuple[object, object]:
    if isinstance(item, list) and item:
        return item[0], item[1] if len(item) > 1 else None
    if isinstance(item, dict):
        return item.get("package"), item.get("options")
    return item, None


def _wrong_shape(key: str, source: Path | str, text: str) -> FileError:
    written = re.search(rf"\b{key}[\"']?\s*[:=]", text)
    line = files.line_at(text, written.start()) if written else None
    shapes = '"name", ["name", {...}] or {"package": "name"}'
    return FileError(source, f'"{key}" must be a list of {shapes}', line)


def _with_files_included(raw: str, folder: Path, machine: Machine) -> str:
    return _FILE_REFERENCE.sub(lambda reference: _content_of(reference[1], folder, machine), raw)


def _options_with_files_included(options: object, folder: Path, machine: Machine) -> object:
    """A trial has a config of its own, from which a relative `{file:...}` would lead nowhere."""

    def as_json_text(reference: re.Match[str]) -> str:
        try:
            content = _content_of(reference[1], folder, machine)
        except FileError:
            return ""  # Which plugins are in use is clear even so.
        return json.dumps(content)[1:-1]

    try:
        text = json.dumps(options, default=str)
        return json.loads(_FILE_REFERENCE_IN_JSON.sub(as_json_text, text))
    except (RecursionError, ValueError):
        return None


def _content_of(reference: str, folder: Path, machine: Machine) -> str:
    path = machine._replace(cwd=folder).expand(reference)
    text = files.read_text(path)
    if text is None:
        raise FileError(path, "a config refers to this file, which does not exist")
    return text.strip()


def _providers(document: dict[str, Any]) -> frozenset[str]:
    """Returns the packages of model providers, which share the cache with plugins."""
    names = set()
    for key in ("provider", "providers"):
        for provider in parsed.table(document, key).values():
            package = parsed.text_at(provider, "npm") or parsed.text_at(provider, "package")
            if package:
                name, _ = spec.split(package)
                names.add(name)
    return frozenset(names)
