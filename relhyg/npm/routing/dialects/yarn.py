"""Reads Yarn's settings: `.yarnrc` of Yarn 1, and `.yarnrc.yml` of later versions."""

import os
import re
from pathlib import Path
from typing import Any

from relhyg.formats import parsed, yaml
from relhyg.npm import npmrc, programs
from relhyg.npm.manager_version import Manager
from relhyg.npm.npmrc import Layer
from relhyg.npm.routing.dialects import dotenv, source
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


def sources(
    project: ProjectFiles, manager: Manager, machine: Machine, npm: NpmSources
) -> list[SettingsSource]:
    if manager.is_at_least(2):
        return _since_2(project, machine, is_certain=True)
    if manager.is_below(2):
        return _of_yarn_1(project.root, machine, npm)
    # With both, a private registry is found whichever release the project uses.
    since_2 = _since_2(project, machine, is_certain=False)
    return [*since_2, *_of_yarn_1(project.root, machine, npm)]


def _since_2(project: ProjectFiles, machine: Machine, *, is_certain: bool) -> list[SettingsSource]:
    env = machine.env
    root = project.root
    file = env.get("YARN_RC_FILENAME") or ".yarnrc.yml"
    lower_case = {name.lower(): value for name, value in env.items()}
    in_env = source.translate(lower_case, _variable_names())
    ranked = [source.user_source("the environment", _with_shared_credentials(in_env), env)]

    paths = [folder / file for folder in (root, *root.parents)]
    scopes: set[str] = set()
    for path in dict.fromkeys([*paths, machine.home / ".yarnrc.yml"]):
        written = project.yarn if path == root / ".yarnrc.yml" else yaml.read(path)
        if written:
            ranked.append(_file_source(path, _translate_yml(written), root, machine))
            scopes.update(parsed.table(written, "npmScopes"))
    if is_certain:
        # A scope that has settings but no registry does not inherit npmRegistryServer.
        keys = [f"{source.scope_prefix(scope)}registry" for scope in scopes]
        ranked.append(SettingsSource(Layer("Yarn", dict.fromkeys(keys, source.BUILT_IN))))

    listed = parsed.items(project.yarn.get("injectEnvironmentFiles", [".env.yarn"]))
    dotenv_files = [root / str(name).removesuffix("?") for name in listed]
    return source.with_variables(ranked, dotenv.read(dotenv_files, env, overrides_env=True))


def _of_yarn_1(root: Path, machine: Machine, npm: NpmSources) -> list[SettingsSource]:
    """Every .npmrc outranks every .yarnrc, and the home folder's outranks those above the root."""
    ranked = [npm.environment, SettingsSource(npmrc.from_env(machine.env, "yarn_"))]
    ranked += [npm.project, npm.user, *npm.machine_wide]
    above = [folder for folder in root.parents if folder != machine.home]
    for path in filter(os.path.isfile, (folder / ".npmrc" for folder in above)):
        values = npmrc.parse(files.read_text(path) or "")
        ranked.append(_file_source(path, values, root, machine))

    yarnrc_files = [root / ".yarnrc", machine.home / ".yarnrc"]
    prefix = machine.env.get("PREFIX") or programs.node_prefix(machine)
    if prefix:
        yarnrc_files.append(Path(prefix, "etc", "yarnrc"))
    yarnrc_files += [folder / ".yarnrc" for folder in above]
    for path in filter(os.path.isfile, yarnrc_files):
        ranked.append(_file_source(path, _read_yarnrc(path), root, machine))
    return ranked


def _file_source(
    path: Path, values: dict[str, str], root: Path, machine: Machine
) -> SettingsSource:
    """A file above the project is the user's own only if it is also above the repository."""
    if path.parent == root:
        return source.project_source(root, path.name, values)
    top = _top_of_checkout(root, machine)
    if path.parent in root.parents and path.is_relative_to(top):
        return source.project_source(top, path.relative_to(top).as_posix(), values)
    return source.user_source(path, values, machine.env)


def _top_of_checkout(root: Path, machine: Machine) -> Path:
    """The outermost repository counts, as the project may be a submodule."""
    top = root
    for folder in root.parents:
        if machine.home.is_relative_to(folder):
            break
        if os.path.lexists(folder / ".git") or str(folder) == machine.env.get("GITHUB_WORKSPACE"):
            top = folder
    return top


def _variable_names() -> dict[str, str]:
    """Each setting has a variable, in any letter case: `npmAuthToken` is `yarn_npm_auth_token`."""
    names = {}
    for name, npm_name in _NPM_NAMES.items():
        words = re.sub("(?=[A-Z])", "_", name)
        names[f"yarn_{words.lower()}"] = npm_name
    return names


def _with_shared_credentials(values: dict[str, str]) -> dict[str, str]:
    """Yarn sends its top-level credential to any registry that has none of its own."""
    renamed = {name: f"{source.EVERY_REGISTRY}:{name}" for name in ("_authToken", "_login")}
    return {renamed.get(key, key): value for key, value in values.items()}


def _translate_yml(written: dict[str, Any]) -> dict[str, str]:
    values = _with_shared_credentials(source.translate(written, _NPM_NAMES))
    for scope, table in parsed.table(written, "npmScopes").items():
        values.update(source.translate(table, _REGISTRY_NAMES, source.scope_prefix(scope)))
    for url, table in parsed.table(written, "npmRegistries").items():
        values.update(source.translate(table, _REGISTRY_NAMES, source.address_prefix(url)))
    return values


def _read_yarnrc(path: Path) -> dict[str, str]:
    text = files.read_text(path) or ""
    values = {}
    for line in text.splitlines():
        match = _YARNRC_LINE.fullmatch(line)
        if match:
            values[match["key"]] = match["quoted"] or match["bare"] or ""
    return values
