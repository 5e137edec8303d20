"""Reads pnpm's settings."""

from pathlib import Path
from typing import Any

from relhyg.formats import parsed, yaml
from relhyg.npm import npmrc
from relhyg.npm.routing.dialects import source
from relhyg.npm.routing.dialects.source import NpmSources, ProjectFiles, SettingsSource
from relhyg.system.machine import Machine

_NPM_NAMES = {
    "registry": "registry",
    "minimumReleaseAge": source.AGE,
    "minimumReleaseAgeExclude": source.AGE_EXEMPTIONS,
    "httpsProxy": "https-proxy",
    "httpProxy": "proxy",
    "noProxy": "noproxy",
    "strictSsl": "strict-ssl",
}


def sources(project: ProjectFiles, machine: Machine, npm: NpmSources) -> list[SettingsSource]:
    folder = _config_folder(machine)
    user_config = folder / "config.yaml"
    return [
        SettingsSource(npmrc.from_env(machine.env, "pnpm_config_")),
        npm.environment,
        source.project_source(project.root, "pnpm-workspace.yaml", _translate(project.pnpm)),
        npm.project,
        source.user_source(user_config, _translate(yaml.read(user_config)), machine.env),
        SettingsSource(npmrc.read(folder / "auth.ini", machine.env)),
        SettingsSource(npmrc.read(folder / "rc", machine.env)),
        *npm.user_files,
    ]


def _config_folder(machine: Machine) -> Path:
    if machine.is_windows and not machine.env.get("XDG_CONFIG_HOME"):
        return machine.folder("LOCALAPPDATA", "AppData/Local") / "pnpm" / "config"
    default = "Library/Preferences" if machine.platform == "darwin" else ".config"
    return machine.folder("XDG_CONFIG_HOME", default) / "pnpm"


def _translate(written: dict[str, Any]) -> dict[str, str]:
    values = source.translate(written, _NPM_NAMES)
    # An entry is either `scope: address`, or `address: {scopes: [...]}`.
    for key, entry in parsed.table(written, "registries").items():
        if isinstance(entry, str):
            values[f"{source.registry_prefix(key)}registry"] = entry
        else:
            for scope in parsed.items(parsed.table(entry).get("scopes")):
                values[f"{source.registry_prefix(scope)}registry"] = str(key)
    return values
