"""Reads npm's settings from `.npmrc` files and the environment, as layers of keys and values."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from relhyg.system import files
from relhyg.system.machine import Machine

_VARIABLE = re.compile(r"(?<!\\)(\\*)\$\{([^${}?]+)(\?)?\}")
_UNTIL_COMMENT = re.compile(r"(?:\\.|[^;#])*+")


class Layer(NamedTuple):
    """One source of settings, under npm's names. A list's items are joined by line breaks."""

    source: str
    values: dict[str, str]

    def __repr__(self) -> str:
        return f"Layer({self.source})"


def user_layers(machine: Machine) -> list[Layer]:
    """The environment's settings, the user's and the global ones, strongest first."""
    layers = [from_env(machine.env)]
    user = layers[0].values.get("userconfig", "~/.npmrc")
    layers.append(read(machine.expand(user), machine.env))
    known = layers[1].values | layers[0].values
    prefix = known.get("prefix") or machine.env.get("PREFIX")
    if shared := known.get("globalconfig") or (prefix and f"{prefix}/etc/npmrc"):
        layers.append(read(machine.expand(shared), machine.env))
    return layers


def from_env(env: Mapping[str, str], prefix: str = "npm_config_") -> Layer:
    values = {}
    for variable, value in env.items():
        if value and variable.lower().startswith(prefix):
            key = variable[len(prefix) :]
            if not key.startswith("//"):
                key = (key[:1] + key[1:].replace("_", "-")).lower()
            values[key] = expand(value.strip(), env)
    return Layer("the environment", values)


def read(path: Path, env: Mapping[str, str]) -> Layer:
    values = parse(files.read_text(path) or "")
    return Layer(str(path), {expand(k, env): expand(v, env) for k, v in values.items()})


def parse(text: str) -> dict[str, str]:
    """The keys and values of an `.npmrc`, with variables as written."""
    values: dict[str, str] = {}
    for line in map(str.strip, re.split(r"[\r\n]+", text)):
        if line.startswith("[") and line.endswith("]"):
            break  # npm reads nothing under a section heading.
        raw_key, assigned, raw_value = line.partition("=")
        key, value = _unquote(raw_key), _unquote(raw_value) if assigned else "true"
        if key.endswith("[]") and key[:-2] in values:
            values[key[:-2]] += f"\n{value}"
        elif key:
            values[key.removesuffix("[]")] = value
    return values


def expand(text: str, env: Mapping[str, str]) -> str:
    def replace(match: re.Match[str]) -> str:
        slashes, name, optional = match.groups()
        written = match[0][len(slashes) :]
        kept = slashes[: len(slashes) // 2]
        if len(slashes) % 2:
            return f"{kept}{written}"
        value = env.get(name, "" if optional else written)
        # pnpm and Yarn also take ${NAME-fallback} and ${NAME:-fallback}.
        if value == written and (parts := re.fullmatch(r"(\w+)(:?)-(.*)", name)):
            value = env.get(parts[1], parts[3]) or (parts[3] if parts[2] else "")
        return f"{kept}{value}"

    return _VARIABLE.sub(replace, text)


def _unquote(text: str) -> str:
    text = text.strip()
    if len(text) > 1 and text[0] == text[-1] == "'":
        return text[1:-1]
    if len(text) > 1 and text[0] == text[-1] == '"':
        try:
            return str(json.loads(text))
        except ValueError:
            return text
    kept = _UNTIL_COMMENT.match(text)
    return re.sub(r"\\([\\;#])", r"\1", kept[0] if kept else "").strip()
