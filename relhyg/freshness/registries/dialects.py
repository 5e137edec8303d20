"""Reads the settings of pnpm, Bun and Yarn as layers under npm's names.

Three kinds of key are not npm's: a credential with a scope, or with nothing, in place of its
registry; `_login`, which holds `user:password`; and `minimum-release-age`, a duration.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from relhyg.formats import parsed, toml, yaml
from relhyg.freshness.project.workspaces import Project
from relhyg.npm import npmrc
from relhyg.npm.npmrc import Layer
from relhyg.system import files
from relhyg.system.machine import Machine

AGE, EXEMPT = "minimum-release-age", "minimum-release-age-exclude"
_PNPM = {
    "registry": "registry",
    "minimumReleaseAge": AGE,
    "minimumReleaseAgeExclude": EXEMPT,
    "httpsProxy": "https-proxy",
    "httpProxy": "proxy",
    "noProxy": "noproxy",
    "strictSsl": "strict-ssl",
}
_BERRY_SCOPED = {
    "npmRegistryServer": "registry",
    "npmAuthToken": "_authToken",
    "npmAuthIdent": "_login",
    "npmMinimalAgeGate": AGE,
}
_BERRY = _BERRY_SCOPED | {
    "npmPreapprovedPackages": EXEMPT,
    "httpsProxy": "https-proxy",
    "httpProxy": "proxy",
    "httpsCaFilePath": "cafile",
    "caFilePath": "cafile",
    "enableStrictSsl": "strict-ssl",
}
_BUN = {"minimumReleaseAgeExcludes": EXEMPT, "ca": "ca", "cafile": "cafile"}
Pairs = Iterator[tuple[str, str]]


class Source(NamedTuple):
    layer: Layer
    is_project: bool  # If so, its variables are still as written.
    is_borrowed: bool = False  # a project's link to a file outside it, whose tokens are not its own


def sources(project: Project, manager: str, machine: Machine) -> list[Source]:
    """Strongest first."""
    root, env = project.root, machine.env
    npm_env, *npm_user = (Source(layer, False) for layer in npmrc.user_layers(machine))

    def own(name: str, pairs: Pairs) -> Source:
        return Source(
            Layer(name, dict(pairs)), True, not (root / name).resolve().is_relative_to(root)
        )

    def users(place: object, pairs: Pairs) -> Source:
        return Source(Layer(str(place), {key: npmrc.expand(v, env) for key, v in pairs}), False)

    npm = own(".npmrc", iter(npmrc.parse(files.read_text(root / ".npmrc") or "").items()))
    config = machine.folder("XDG_CONFIG_HOME", ".config")
    if manager == "pnpm":
        folder = _pnpm_folder(machine)
        return [
            *(Source(npmrc.from_env(env, "pnpm_config_"), False), npm_env),
            *(own("pnpm-workspace.yaml", _pnpm(project.pnpm)), npm),
            users(folder / "config.yaml", _pnpm(yaml.read(folder / "config.yaml"))),
            *(Source(npmrc.read(folder / name, env), False) for name in ("auth.ini", "rc")),
            *npm_user,
        ]
    if manager == "bun":
        names = {"BUN_CONFIG_REGISTRY": "registry", "BUN_CONFIG_TOKEN": "_authToken"}
        homes = (config / ".bunfig.toml", machine.home / ".bunfig.toml")
        return [
            *(users("the environment", _renamed(env, names)), npm_env),
            *(own("bunfig.toml", _bun(root / "bunfig.toml")), npm),
            *(users(path, _bun(path)) for path in homes),
            *npm_user,
        ]
    if manager == "yarn":
        names = {"YARN_" + re.sub("(?=[A-Z])", "_", k).upper(): v for k, v in _BERRY.items()}
        berry, classic = machine.home / ".yarnrc.yml", machine.home / ".yarnrc"
        return [
            users("the environment", _renamed(env, names | {"YARN_REGISTRY": "registry"})),
            *(own(".yarnrc.yml", _berry(project.yarn)), users(berry, _berry(yaml.read(berry)))),
            *(npm_env, npm, own(".yarnrc", _classic(root / ".yarnrc"))),
            *(*npm_user, users(classic, _classic(classic))),
        ]
    return [npm_env, npm, *npm_user]


def _pnpm_folder(machine: Machine) -> Path:
    if not machine.env.get("XDG_CONFIG_HOME") and machine.is_windows:
        return machine.folder("LOCALAPPDATA", "AppData/Local") / "pnpm" / "config"
    default = "Library/Preferences" if machine.platform == "darwin" else ".config"
    return machine.folder("XDG_CONFIG_HOME", default) / "pnpm"


def _renamed(table: Any, names: dict[str, str], prefix: str = "") -> Pairs:
    for theirs, ours in names.items():
        if value := parsed.table(table).get(theirs):
            yield prefix + ours, "\n".join(map(str, value if isinstance(value, list) else [value]))


def _registry_key(scope: object) -> str:
    return "registry" if scope in ("default", "@") else f"@{str(scope).lstrip('@')}:registry"


def _pnpm(written: dict[str, Any]) -> Pairs:
    yield from _renamed(written, _PNPM)
    for key, value in parsed.table(written, "registries").items():
        if isinstance(value, str):
            yield _registry_key(key), value
        else:
            scopes = parsed.items(parsed.table(value).get("scopes"))
            yield from ((_registry_key(scope), str(key)) for scope in scopes)


def _berry(written: dict[str, Any]) -> Pairs:
    yield from _renamed(written, _BERRY)
    for scope, table in parsed.table(written, "npmScopes").items():
        yield from _renamed(table, _BERRY_SCOPED, f"@{str(scope).lstrip('@')}:")
    for url, table in parsed.table(written, "npmRegistries").items():
        yield from _renamed(table, _BERRY_SCOPED, f"//{str(url).rpartition('//')[2].rstrip('/')}/:")


def _classic(path: Path) -> Pairs:
    for line in (files.read_text(path) or "").splitlines():
        if match := re.fullmatch(r'\s*"?([^\s"#]+)"?\s+(?:"([^"]*)"|(\S+))\s*(?:#.*)?', line):
            yield match[1], match[2] or match[3] or ""


def _bun(path: Path) -> Pairs:
    install = parsed.table(toml.parse(files.read_text(path) or "", path), "install")
    yield from _renamed(install, _BUN)
    if "minimumReleaseAge" in install:
        yield AGE, f"{install['minimumReleaseAge']}s"
    for scope, value in {
        "default": install.get("registry"),
        **parsed.table(install, "scopes"),
    }.items():
        table = {"url": value} if isinstance(value, str) else parsed.table(value)
        if table.get("username"):
            table["login"] = f"{table['username']}:{table.get('password', '')}"
        names = {"url": "registry", "token": "_authToken", "login": "_login"}
        for key, text in _renamed(table, names, _registry_key(scope).removesuffix("registry")):
            yield key, re.sub(r"(^|:)\$(\w+)(?=:|$)", r"\1${\2}", text)
