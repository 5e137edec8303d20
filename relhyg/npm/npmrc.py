"""Reads npm's settings from `.npmrc` files and the environment, as layers of keys and values."""

import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from relhyg.npm import programs
from relhyg.system import files
from relhyg.system.machine import Machine

# `${NAME}` or `${NAME?}`, with any backslashes before it.
_VARIABLE = re.compile(r"(?<!\\)(\\*)\$\{([^${}?]+)(\?)?\}")
_NAME_WITH_FALLBACK = re.compile(r"(\w+)(:?)-(.*)")
_UNTIL_COMMENT = re.compile(r"(?:\\.|[^;#])*+")
_ESCAPED_CHARACTER = re.compile(r"\\([\\;#])")
_CREDENTIAL_BY_UPPER_CASE = {
    name.upper(): name
    for name in ("_authToken", "_auth", "username", "_password", "certfile", "keyfile")
}


class Layer(NamedTuple):
    """One source of settings, under npm's names. A list's items are joined by line breaks."""

    source: str
    values: dict[str, str]

    def __repr__(self) -> str:
        # The values may be tokens.
        return f"Layer({self.source})"


def user_layers(machine: Machine) -> list[Layer]:
    """Returns the settings of the environment, the user, the machine and npm, strongest first."""
    env = machine.env
    environment = from_env(env)
    built_in = _built_in_layers(machine)
    defaults = built_in[0].values if built_in else {}

    user_file = (defaults | environment.values).get("userconfig", "~/.npmrc")
    user = read(machine.expand(user_file), env)
    global_file = _global_file(defaults | user.values | environment.values, machine)
    return [environment, user, *_if_readable(global_file, env), *built_in]


def _built_in_layers(machine: Machine) -> list[Layer]:
    """Debian, Homebrew and Node's Windows installer move the global file with this one."""
    npm = programs.package_folder("npm", machine)
    if npm is None:
        return []
    return _if_readable(npm / "npmrc", machine.env)


def _global_file(values: Mapping[str, str], machine: Machine) -> Path | None:
    if values.get("globalconfig"):
        return machine.expand(values["globalconfig"])
    configured = values.get("prefix") or machine.env.get("PREFIX")
    prefix = machine.expand(configured) if configured else programs.node_prefix(machine)
    if prefix is None:
        return None
    return prefix / "etc" / "npmrc"


def _if_readable(path: Path | None, env: Mapping[str, str]) -> list[Layer]:
    """npm passes over a file that only the machine's administrator may read."""
    if path is None or not os.access(path, os.R_OK):
        return []
    return [read(path, env)]


def from_env(env: Mapping[str, str], prefix: str = "npm_config_") -> Layer:
    """Returns the settings in the variables that start with `prefix`, in any letter case."""
    values = {}
    for variable, value in env.items():
        if value and variable.lower().startswith(prefix):
            key = _key_from_variable(variable[len(prefix) :])
            values[key] = expand(value.strip(), env)
    return Layer("the environment", values)


def _key_from_variable(name: str) -> str:
    """Turns `STRICT_SSL` into `strict-ssl`, but keeps a registry's key and the `_` of `_auth`."""
    if name.startswith("//"):
        return name
    key = name[:1] + name[1:].replace("_", "-")
    return key.lower()


def respelled(key: str, place: str) -> str:
    """Restores the letter case of a credential's key, if it is for the `//host/path/` in `place`.

    On Windows, Python has the name of every variable in upper case.
    """
    owner, _, name = key.rpartition(":")
    if name not in _CREDENTIAL_BY_UPPER_CASE:
        return key
    if place.upper().startswith(owner):
        owner = place[: len(owner)]
    return f"{owner}:{_CREDENTIAL_BY_UPPER_CASE[name]}"


def read(path: Path, env: Mapping[str, str]) -> Layer:
    """Returns the settings of an `.npmrc` with variables expanded. A missing file has none."""
    written = parse(files.read_text(path) or "")
    values = {expand(key, env): expand(value, env) for key, value in written.items()}
    return Layer(str(path), values)


def parse(text: str) -> dict[str, str]:
    """Returns the keys and values of an `.npmrc`, with variables as written."""
    values: dict[str, str] = {}
    for raw_line in re.split(r"[\r\n]+", text):
        line = raw_line.strip()
        if line.startswith("[") and line.endswith("]"):
            break  # npm reads nothing under a section heading.
        raw_key, equals_sign, raw_value = line.partition("=")
        key = _unquote(raw_key)
        if not key:
            continue
        value = _unquote(raw_value) if equals_sign else "true"
        is_list_item = key.endswith("[]")
        key = key.removesuffix("[]")
        if is_list_item and key in values:
            values[key] += f"\n{value}"
        else:
            values[key] = value
    return values


def expand(text: str, env: Mapping[str, str]) -> str:
    """Replaces each `${NAME}`. One that is unset stays as written, unless it is `${NAME?}`."""

    def replace(match: re.Match[str]) -> str:
        backslashes, name, question_mark = match.groups()
        written = match[0].removeprefix(backslashes)
        # Two backslashes stand for one, and an odd one escapes the variable.
        pairs, is_escaped = divmod(len(backslashes), 2)
        kept = "\\" * pairs
        if is_escaped:
            return kept + written
        if name in env:
            return kept + env[name]
        if question_mark:
            return kept
        return kept + _fallback_value(name, written, env)

    return _VARIABLE.sub(replace, text)


def uses_environment(text: str, env: Mapping[str, str]) -> bool:
    """Whether expanding the text takes anything from the environment."""
    return expand(text, env) != expand(text, {})


def _fallback_value(expression: str, written: str, env: Mapping[str, str]) -> str:
    """pnpm and Yarn also take `${NAME-fallback}`, and `${NAME:-fallback}` for an empty NAME."""
    match = _NAME_WITH_FALLBACK.fullmatch(expression)
    if not match:
        return written
    name, colon, fallback = match.groups()
    value = env.get(name, fallback)
    if colon and not value:
        return fallback
    return value


def _unquote(text: str) -> str:
    """Returns what is between quotes, or else the text without its comment and escapes."""
    text = text.strip()
    if _is_between(text, "'"):
        return text[1:-1]
    if _is_between(text, '"'):
        try:
            return str(json.loads(text))
        except ValueError:
            return text
    match = _UNTIL_COMMENT.match(text)
    without_comment = match[0] if match else ""
    return _ESCAPED_CHARACTER.sub(r"\1", without_comment).strip()


def _is_between(text: str, quote: str) -> bool:
    return len(text) > 1 and text.startswith(quote) and text.endswith(quote)
