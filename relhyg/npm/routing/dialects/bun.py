"""Reads Bun's settings."""

import re
from pathlib import Path

from relhyg.formats import parsed, toml
from relhyg.npm.routing.dialects import source
from relhyg.npm.routing.dialects.source import NpmSources, ProjectFiles, SettingsSource
from relhyg.system import files
from relhyg.system.machine import Machine

_VARIABLES = {"BUN_CONFIG_REGISTRY": "registry", "BUN_CONFIG_TOKEN": "_authToken"}
_INSTALL_NAMES = {
    "minimumReleaseAgeExcludes": source.AGE_EXEMPTIONS,
    "ca": "ca",
    "cafile": "cafile",
}
_REGISTRY_NAMES = {"url": "registry", "token": "_authToken", "login": "_login"}
# Bun writes `$NAME` for a whole value, which in a login is either side of the colon.
_BARE_VARIABLE = re.compile(r"(^|:)\$(\w+)(?=:|$)")


def sources(project: ProjectFiles, machine: Machine, npm: NpmSources) -> list[SettingsSource]:
    env = machine.env
    in_project = _read_bunfig(project.root / "bunfig.toml")
    in_config = machine.folder("XDG_CONFIG_HOME", ".config") / ".bunfig.toml"
    in_home = machine.home / ".bunfig.toml"
    return [
        source.user_source("the environment", source.translate(env, _VARIABLES), env),
        npm.environment,
        source.project_source(project.root, "bunfig.toml", in_project),
        npm.project,
        source.user_source(in_config, _read_bunfig(in_config), env),
        source.user_source(in_home, _read_bunfig(in_home), env),
        *npm.user_files,
    ]


def _read_bunfig(path: Path) -> dict[str, str]:
    text = files.read_text(path) or ""
    install = parsed.table(toml.parse(text, path), "install")
    values = source.translate(install, _INSTALL_NAMES)
    if "minimumReleaseAge" in install:
        values[source.AGE] = f"{install['minimumReleaseAge']}s"
    registries = {"default": install.get("registry"), **parsed.table(install, "scopes")}
    for scope, registry in registries.items():
        values.update(_translate_registry(scope, registry))
    return values


def _translate_registry(scope: str, registry: object) -> dict[str, str]:
    """A registry is an address, or a table of an address and its credential."""
    table = dict(parsed.table(registry))
    if isinstance(registry, str):
        table["url"] = registry
    if table.get("username"):
        table["login"] = f"{table['username']}:{table.get('password', '')}"
    values = source.translate(table, _REGISTRY_NAMES, source.registry_prefix(scope))
    return {key: _BARE_VARIABLE.sub(r"\1${\2}", value) for key, value in values.items()}
