"""Reads Bun's settings."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from relhyg.formats import parsed, toml
from relhyg.npm import npmrc
from relhyg.npm.routing.dialects import dotenv, source
from relhyg.npm.routing.dialects.source import NpmSources, ProjectFiles, SettingsSource
from relhyg.system import files
from relhyg.system.machine import Machine

# The only ones that Bun reads, strongest first.
_VARIABLES = {
    "BUN_CONFIG_REGISTRY": "registry",
    "NPM_CONFIG_REGISTRY": "registry",
    "npm_config_registry": "registry",
    "BUN_CONFIG_TOKEN": "_authToken",
    "NPM_CONFIG_TOKEN": "_authToken",
    "npm_config_token": "_authToken",
}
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
    variables = dotenv.read(_dotenv_files(project.root, env), env, overrides_env=False)
    in_dotenv = {name: f"${{{name}}}" for name in variables.values}
    user_folder = machine.folder("XDG_CONFIG_HOME", "")
    user_bunfig = user_folder / ".bunfig.toml"
    user_npmrc = npm.user
    if "userconfig" not in npm.environment.layer.values and os.path.exists(user_folder / ".npmrc"):
        user_npmrc = SettingsSource(npmrc.read(user_folder / ".npmrc", env))

    in_project = _read_bunfig(project.root / "bunfig.toml")
    ranked = []
    for variable, key in _VARIABLES.items():
        names = {variable: key}
        ranked.append(source.user_source("the environment", source.translate(env, names), env))
        ranked.append(
            source.project_source(project.root, ".env", source.translate(in_dotenv, names))
        )
    ranked += [
        source.project_source(project.root, "bunfig.toml", in_project),
        source.user_source(user_bunfig, _read_bunfig(user_bunfig), env),
        npm.project,
        user_npmrc,
    ]
    return source.with_variables(ranked, variables)


def _dotenv_files(root: Path, env: Mapping[str, str]) -> list[Path]:
    """Returns the files that `bun install` reads, weakest first."""
    mode = env.get("BUN_ENV") or env.get("NODE_ENV")
    if mode not in ("development", "test"):
        mode = "production"
    names = [".env", f".env.{mode}", ".env.local", f".env.{mode}.local"]
    if mode == "test":
        names.remove(".env.local")
    return [root / name for name in names]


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
