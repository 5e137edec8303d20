"""Reads Yarn's settings: `.yarnrc` of Yarn 1, and `.yarnrc.yml` of later versions."""

import re
from pathlib import Path
from typing import Any

from relhyg.formats import parsed, yaml
from relhyg.npm.routing.dialects import source
from relhyg.npm.routing.dialects.source import NpmSources, ProjectFiles, SettingsSource
from relhyg.system import files
from relhyg.system.machine import Machine

# These can also be set for one scope or one registry.
_REGISTRY_NAMES = {
    "npmRegistryServer": "registry",
    "npmAuthToken": "_authToken",
    "npmAuthIdent": "_login",
    "npmMinimalAgeGate": source.AGE,
}
_NPM_NAMES = _REGISTRY_NAMES | {
    "npmPreapprovedPackages": source.AGE_EXEMPTIONS,
    "httpsProxy": "https-proxy",
    "httpProxy": "proxy",
    "httpsCaFilePath": "cafile",
    "caFilePath": "cafile",
    "enableStrictSsl": "strict-ssl",
}
# A key and a value, each of which may be quoted, and perhaps a comment.
_YARNRC_LINE = re.compile(
    r'\s*"?(?P<key>[^\s"#]+)"?\s+(?:"(?P<quoted>[^"]*)"|(?P<bare>\S+))\s*(?:#.*)?'
)


def sources(project: ProjectFiles, machine: Machine, npm: NpmSources) -> list[SettingsSource]:
    env = machine.env
    user_yml = machine.home / ".yarnrc.yml"
    user_yarnrc = machine.home / ".yarnrc"
    return [
        source.user_source("the environment", source.translate(env, _variable_names()), env),
        source.project_source(project.root, ".yarnrc.yml", _translate_yml(project.yarn)),
        source.user_source(user_yml, _translate_yml(yaml.read(user_yml)), env),
        npm.environment,
        npm.project,
        source.project_source(project.root, ".yarnrc", _read_yarnrc(project.root / ".yarnrc")),
        *npm.user_files,
        source.user_source(user_yarnrc, _read_yarnrc(user_yarnrc), env),
    ]


def _variable_names() -> dict[str, str]:
    """Each setting has a variable: `npmAuthToken` is `YARN_NPM_AUTH_TOKEN`."""
    names = {}
    for name, npm_name in _NPM_NAMES.items():
        words = re.sub("(?=[A-Z])", "_", name)
        names[f"YARN_{words.upper()}"] = npm_name
    names["YARN_REGISTRY"] = "registry"  # Yarn 1
    return names


def _translate_yml(written: dict[str, Any]) -> dict[str, str]:
    values = source.translate(written, _NPM_NAMES)
    for scope, table in parsed.table(written, "npmScopes").items():
        values.update(source.translate(table, _REGISTRY_NAMES, source.scope_prefix(scope)))
    for url, table in parsed.table(written, "npmRegistries").items():
        host_and_path = str(url).rpartition("//")[2].rstrip("/")
        values.update(source.translate(table, _REGISTRY_NAMES, f"//{host_and_path}/:"))
    return values


def _read_yarnrc(path: Path) -> dict[str, str]:
    text = files.read_text(path) or ""
    values = {}
    for line in text.splitlines():
        match = _YARNRC_LINE.fullmatch(line)
        if match:
            values[match["key"]] = match["quoted"] or match["bare"] or ""
    return values
