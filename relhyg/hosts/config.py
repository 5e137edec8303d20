"""The plugins that OpenCode's local configs name: all that any version would read."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from relhyg.errors import FileError
from relhyg.formats import jsonc, parsed, toml
from relhyg.hosts.layouts import HOST, xdg_config
from relhyg.npm import spec
from relhyg.npm.spec import Spec
from relhyg.system import files
from relhyg.system.machine import Machine

FILES = ("opencode.json", "opencode.jsonc", "tui.json", "tui.jsonc")
_GLOBAL_FILES = ("config.json", *FILES, "cli.json")
_LEGACY_TOML = "config"
_FILE_VARIABLES = ("OPENCODE_CONFIG", "OPENCODE_TUI_CONFIG")
_TEXT_VARIABLES = ("OPENCODE_CONFIG_CONTENT", "OPENCODE_CLI_CONFIG_CONTENT")
# Local paths, and OpenCode 2's `-id`, `*` and `prefix.*`, which select plugins already loaded.
_NOT_A_PACKAGE = re.compile(r"file://|[-./\\~]|[A-Za-z]:[\\/]|\*$|[^@]*\.\*$|$")


class Request(NamedTuple):
    spec: Spec
    source: str


class Config(NamedTuple):
    plugins: list[Request]
    providers: set[str]
    problems: list[FileError]
    doubts: list[str]  # why OpenCode, in another environment, may read other plugins


def read(machine: Machine, projects: Iterable[Path] = ()) -> Config:
    config = Config([], set(), [], [])
    paths = dict.fromkeys(_paths(machine, (machine.cwd, *projects)))
    sources: list[Path | str] = [*paths, *filter(machine.env.get, _TEXT_VARIABLES)]
    for source in sources:
        try:
            _add(config, source, machine)
        except FileError as problem:
            config.problems.append(problem)
    return config


def folders(machine: Machine) -> list[Path]:
    """The global config folders."""
    extra = machine.env.get("OPENCODE_CONFIG_DIR")
    return [xdg_config(machine) / HOST, *([machine.cwd / extra] if extra else [])]


def _paths(machine: Machine, projects: Iterable[Path]) -> Iterator[Path]:
    if os.path.isfile(legacy := folders(machine)[0] / _LEGACY_TOML):
        yield legacy
    for folder in folders(machine):
        yield from (folder / name for name in _GLOBAL_FILES)
    yield from (
        machine.cwd / machine.env[name] for name in filter(machine.env.get, _FILE_VARIABLES)
    )
    places = [machine.home / ".opencode"]
    for project in projects:
        for folder in (*reversed(project.parents), project):
            places += [folder, folder / ".opencode"]
    yield from (folder / name for folder in (*places, *_managed(machine)) for name in FILES)
    if machine.platform == "darwin":
        for user in (machine.home.name, ""):
            yield Path("/Library/Managed Preferences", user, "ai.opencode.managed.plist")


def _managed(machine: Machine) -> Iterator[Path]:
    if machine.is_windows:
        yield Path(machine.env.get("PROGRAMDATA", "C:\\ProgramData"), HOST)
    else:
        yield Path("/Library/Application Support" if machine.platform == "darwin" else "/etc", HOST)
    if folder := machine.env.get("OPENCODE_TEST_MANAGED_CONFIG_DIR"):
        yield Path(folder)


def _add(config: Config, source: Path | str, machine: Machine) -> None:
    """`source` is a file, or the name of a variable that holds a config."""
    data = (
        files.read_bytes(source) if isinstance(source, Path) else os.fsencode(machine.env[source])
    )
    if data is None:
        return
    text = files.decode(data)
    folder = source.parent if isinstance(source, Path) else machine.cwd
    document = _parse(source, data, text, machine)
    if_set = _parse(source, data, text, machine, unset="0") if "{env:" in text else document
    for key in ("plugin", "plugins"):
        written = list(_specs(document.get(key), key, source, text))
        if if_set is not document and written != list(_specs(if_set.get(key), key, source, text)):
            config.doubts.append(f"{source} names a plugin with a variable that is not set")
        for raw in written:
            raw = re.sub(r"\{file:([^}]+)\}", lambda m: _included(m[1], folder, machine), raw)
            if not _NOT_A_PACKAGE.match(raw.strip()):
                config.plugins.append(Request(spec.parse(raw.strip()), str(source)))
    for key in ("provider", "providers"):
        for provider in parsed.table(document, key).values():
            if package := parsed.text_at(provider, "npm") or parsed.text_at(provider, "package"):
                config.providers.add(spec.split(package)[0])


def _parse(
    source: Path | str, data: bytes, text: str, machine: Machine, unset: str = ""
) -> dict[str, Any]:
    if isinstance(source, Path) and source.suffix == ".plist":
        import plistlib

        try:
            return parsed.table(plistlib.loads(data))
        except Exception:  # plistlib passes on the errors of several parsers.
            raise FileError(source, "not a valid property list") from None
    if source == folders(machine)[0] / _LEGACY_TOML:
        return toml.parse(text, source)

    def value_of(match: re.Match[str]) -> str:
        value = machine.env.get(match[1], unset)
        # A Windows path or a key with line breaks must not make the whole file unreadable.
        return re.sub(r"[\r\n]", " ", value).replace("\\", "/")

    return jsonc.parse(re.sub(r"\{env:([^}\n]+)\}", value_of, text), source)


def _specs(listed: object, key: str, source: Path | str, text: str) -> Iterator[str]:
    for item in listed if isinstance(listed, list) else [] if listed is None else [None]:
        if isinstance(item, list) and item:
            item = item[0]
        elif isinstance(item, dict):
            item = item.get("package")
        if not isinstance(item, str):
            written = re.search(rf"\b{key}[\"']?\s*[:=]", text)
            line = files.line_at(text, written.start()) if written else None
            shapes = '"name", ["name", {...}] or {"package": "name"}'
            raise FileError(source, f'"{key}" must be a list of {shapes}', line)
        yield item


def _included(reference: str, folder: Path, machine: Machine) -> str:
    path = machine._replace(cwd=folder).expand(reference)
    text = files.read_text(path)
    if text is None:
        raise FileError(path, "a config refers to this file, which does not exist")
    return text.strip()
