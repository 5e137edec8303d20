"""Reads pnpm's settings."""

from pathlib import Path
from typing import Any

from relhyg.formats import jsonc, parsed, yaml
from relhyg.npm import npmrc, settings
from relhyg.npm.manager_version import Manager
from relhyg.npm.routing.dialects import pnpm_logins, source
from relhyg.npm.routing.dialects.source import NpmSources, ProjectFiles, SettingsSource
from relhyg.system.machine import Machine

_AUTH_VARIABLE = "pnpm_config__auth"
_NPM_NAMES = {
    "registry": "registry",
    "minimumReleaseAge": source.AGE,
    "minimumReleaseAgeExclude": source.AGE_EXEMPTIONS,
    "httpsProxy": "https-proxy",
    "httpProxy": "proxy",
    "noProxy": "noproxy",
    "strictSsl": "strict-ssl",
}


def sources(
    project: ProjectFiles, manager: Manager, machine: Machine, npm: NpmSources
) -> list[SettingsSource]:
    """pnpm 11 gave up most of npm's settings for its own."""
    workspace = source.project_source(project.root, "pnpm-workspace.yaml", _translate(project.pnpm))
    if manager.is_at_least(11):
        return _since_11(workspace, machine, npm)

    own = SettingsSource(npmrc.read(_config_folder(machine) / "rc", machine.env))
    from_npm = [npm.environment, npm.project, npm.user, *npm.machine_wide, own]
    if manager.version is None:
        # With both, a private registry is found whichever release the project uses.
        return [*_since_11(workspace, machine, npm), *from_npm]
    if manager.is_below(10):
        return from_npm
    # In pnpm 10 the workspace's `registries` replaces all others, and its `registry` is unread.
    if "registries" in project.pnpm:
        return [workspace, *(source.only(each, _is_no_registry) for each in from_npm)]
    return [source.only(workspace, _is_no_registry), *from_npm]


def _since_11(workspace: SettingsSource, machine: Machine, npm: NpmSources) -> list[SettingsSource]:
    env = machine.env
    folder = Path(env.get("PNPM_CONFIG_HOME") or _config_folder(machine))
    config_file = folder / "config.yaml"
    config = yaml.read(config_file)
    environment = SettingsSource(npmrc.from_env(env, "pnpm_config_"))
    variables = environment.layer.values

    user_npmrc = npm.user
    user_file = variables.get("npmrc-auth-file") or parsed.text_at(config, "npmrcAuthFile")
    user_file = user_file or variables.get("userconfig")
    if user_file:
        user_npmrc = SettingsSource(npmrc.read(machine.expand(user_file), env))
    ini_files = [npm.project, SettingsSource(npmrc.read(folder / "auth.ini", env)), user_npmrc]

    declared = [
        workspace,
        source.user_source(config_file, _translate(config), env),
        *(source.only(each, lambda key: not key.startswith(source.AGE)) for each in ini_files),
    ]
    routes = settings.merge([each.layer for each in declared])
    auth_in_env = jsonc.parse(variables.get("_auth", ""), _AUTH_VARIABLE)
    auth_in_config = parsed.table(config, "_auth")
    from_env = pnpm_logins.tokens(auth_in_env) | pnpm_logins.routes(auth_in_env, routes)
    return [
        source.only(environment, lambda key: key != "_auth" and not key.startswith("@")),
        source.user_source(_AUTH_VARIABLE, from_env, env),
        source.only(npm.environment, lambda key: key.startswith("//")),
        # A stored login outranks other tokens, but its registry counts only if no other is set.
        source.user_source(config_file, pnpm_logins.tokens(auth_in_config), env),
        *declared,
        source.user_source(config_file, pnpm_logins.routes(auth_in_config, routes), env),
    ]


def _is_no_registry(key: str) -> bool:
    return not key.endswith("registry")


def _config_folder(machine: Machine) -> Path:
    if machine.is_windows and not machine.env.get("XDG_CONFIG_HOME"):
        return machine.folder("LOCALAPPDATA", "AppData/Local") / "pnpm" / "config"
    default = "Library/Preferences" if machine.platform == "darwin" else ".config"
    return machine.folder("XDG_CONFIG_HOME", default) / "pnpm"


def _translate(written: dict[str, Any]) -> dict[str, str]:
    values = {}
    for name, url in parsed.table(written, "namedRegistries").items():
        values[f"{name}:registry"] = str(url)
    # An entry is either `scope: address`, or `address: {scopes: [...], prefix: name}`.
    for key, entry in parsed.table(written, "registries").items():
        if isinstance(entry, str):
            values[f"{source.registry_prefix(key)}registry"] = entry
            continue
        for scope in parsed.items(parsed.table(entry).get("scopes")):
            values[f"{source.registry_prefix(scope)}registry"] = str(key)
        prefix = parsed.table(entry).get("prefix")
        for name in [prefix] if isinstance(prefix, str) else parsed.items(prefix):
            values[f"{name}:registry"] = str(key)
    return values | source.translate(written, _NPM_NAMES)
