"""Reads npm's settings from `.npmrc` files and the environment, as layers of keys and values."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from relhyg.system import files
from relhyg.system.machine import Machine

# `${NAME}` or `${NAME?}`, with any backslashes before it.
_VARIABLE = re.compile(r"(?<!\\)(\\*)\$\{([^${}?]+)(\?)?\}")
_NAME_WITH_FALLBACK = re.compile(r"(\w+)(:?)-(.*)")
_UNTIL_COMMENT = re.compile(r"(?:\\.|[^;#])*+")
_ESCAPED_CHARACTER = re.compile(r"\\([\\;#])")


class Layer(NamedTuple):
    """One source of settings, under npm's names. A list's items are joined by line breaks."""

    source: str
    values: dict[str, str]

    def __repr__(self) -> str:
        # The values may be tokens.
        return f"Layer({self.source})"


def user_layers(machine: Machine) -> list[Layer]:
    """Returns the environment's settings, the user's and the global ones, strongest first."""
    environment = from_env(machine.env)
    user_file = environment.values.get("userconfig", "~/.npmrc")
    user = read(machine.expand(user_file), machine.env)
    layers = [environment, user]
    global_file = _global_file(user.values | environment.values, machine.env)
    if global_file:
        layers.append(read(machine.expand(global_file), machine.env))
    return layers


def _global_file(values: Mapping[str, str], env: Mapping[str, str]) -> str | None:
    if values.get("globalconfig"):
        return values["globalconfig"]
    prefix = values.get("prefix") or env.get("PREFIX")
    if prefix:
        return f"{prefix}/etc/npmrc"
    return None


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
