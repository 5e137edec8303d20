"""Gives the host in a trial the user's settings for installing packages."""

import json
import os
import re
from pathlib import Path

from relhyg.hosts.trial.sandbox import Sandbox
from relhyg.npm import npmrc
from relhyg.npm.settings import NpmSettings
from relhyg.system import files
from relhyg.system.machine import Machine

# These would lead the installer to the real home, or back to the real settings.
_LEFT_OUT = {"cache", "prefix", "userconfig", "globalconfig", "logs-dir", "tmp"}
_OVERRIDDEN = {
    # npm heeds prefer-offline first, and would then take remembered metadata for true.
    "prefer-online": "true",
    "prefer-offline": "false",
    # By default a registry that is down costs over a minute.
    "fetch-retries": "2",
    "fetch-retry-mintimeout": "250",
    "fetch-retry-maxtimeout": "1000",
    "fetch-timeout": "30000",
    "audit": "false",
    "logs-max": "0",
}
_FILE_SETTING = re.compile(r"cafile|.*:(?:certfile|keyfile)")
_PASSED = re.compile(r"BUN_CONFIG_\w+|GIT_SSH\w*|GIT_SSL_\w+|GIT_CONFIG_\w+|SSH_AUTH_SOCK")
_NO_REGISTRY = {"NPM_CONFIG_REGISTRY": "http://127.0.0.1:1/", "NPM_CONFIG_FETCH_RETRIES": "0"}


def without_registry(box: Sandbox) -> Sandbox:
    """A host that is handed copies has nothing to install, and must not mend or update one."""
    return box.with_env(_NO_REGISTRY)


def with_users_settings(
    box: Sandbox, machine: Machine, registry: str | None, shares_npm_cache: bool
) -> Sandbox:
    settings = NpmSettings(npmrc.user_layers(machine), machine, registry)
    values = _merged(settings, machine) | _OVERRIDDEN
    if shares_npm_cache:
        values["cache"] = str(machine.cwd / settings.cache_folder())
    lines = [f"{key}={_as_written(value)}\n" for key, value in values.items()]
    user_file = box.machine.home / ".npmrc"
    config_home = box.machine.folder("XDG_CONFIG_HOME", "")
    config_home.mkdir(exist_ok=True)
    for file in (user_file, config_home / ".npmrc"):  # Bun looks only in the second place.
        file.write_text("".join(lines), "utf-8", errors="replace")

    env = {name: value for name, value in machine.env.items() if _PASSED.fullmatch(name)}
    env["NPM_CONFIG_USERCONFIG"] = str(user_file)
    env["BUN_INSTALL_CACHE_DIR"] = str(box.folder / "bun-cache")
    env["GIT_TERMINAL_PROMPT"] = "0"
    if from_environment := registry or npmrc.from_env(machine.env).values.get("registry"):
        env["NPM_CONFIG_REGISTRY"] = from_environment  # To Bun this outranks a bunfig.
    env |= _copy_bunfig(box, machine)
    if git_config := _git_config(machine):
        env.setdefault("GIT_CONFIG_GLOBAL", str(git_config))
    return box.with_env(env)


def _merged(settings: NpmSettings, machine: Machine) -> dict[str, str]:
    """Returns all layers as one, with variables and `~` spelled out."""
    values = {}
    for layer in reversed(settings.layers):
        for key, value in layer.values.items():
            if _FILE_SETTING.fullmatch(key) and value not in ("", "null"):
                value = str(machine.expand(value))
            if key not in _LEFT_OUT:
                values[key] = value
    return values


def _as_written(value: str) -> str:
    """In quotes a value can hold line breaks and comment signs, but Bun then reads no boolean."""
    return value if re.fullmatch(r"[\w.:/@+-]*", value) else json.dumps(value)


def _copy_bunfig(box: Sandbox, machine: Machine) -> dict[str, str]:
    """Returns the variables that the file refers to."""
    for folder in (machine.folder("XDG_CONFIG_HOME", ""), machine.home):
        text = files.read_text(folder / ".bunfig.toml")
        if text is not None:
            config_home = box.machine.folder("XDG_CONFIG_HOME", "")
            (config_home / ".bunfig.toml").write_text(text, "utf-8")
            names = set(re.findall(r"\$\{?(\w+)", text)) - box.machine.env.keys()
            return {name: machine.env[name] for name in names if name in machine.env}
    return {}


def _git_config(machine: Machine) -> Path | None:
    usual = (
        machine.home / ".gitconfig",
        machine.folder("XDG_CONFIG_HOME", ".config") / "git/config",
    )
    return next(filter(os.path.isfile, usual), None)
