"""A source of settings, and the helpers that translate a manager's settings into one.

The keys are npm's, with some additions. A credential may have a scope, nothing, or `*` for every
registry in place of its registry; `_login` holds `user:password`; `minimum-release-age` is a
duration; and `work:registry` is the registry that pnpm calls `work`.
"""

from collections import ChainMap
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol, cast

from relhyg.npm import npmrc
from relhyg.npm.npmrc import Layer
from relhyg.npm.routing.dialects.dotenv import FileVariables

AGE = "minimum-release-age"
AGE_EXEMPTIONS = "minimum-release-age-exclude"
BUILT_IN = "(built in)"  # as a registry: the manager's own default, whatever else is set
EVERY_REGISTRY = "*"


class ProjectFiles(Protocol):
    """A project's root, and the two files of settings there that are slow to parse twice."""

    @property
    def root(self) -> Path: ...

    @property
    def pnpm(self) -> dict[str, Any]: ...  # pnpm-workspace.yaml

    @property
    def yarn(self) -> dict[str, Any]: ...  # .yarnrc.yml


class SettingsSource(NamedTuple):
    layer: Layer
    # A pull request can change a project's file, so its variables are kept as written until
    # it is known where their values would go.
    is_project: bool = False
    # A project's file may be a link to a file elsewhere, whose tokens are not the project's.
    links_outside: bool = False
    file_variables: FileVariables = FileVariables()

    def variables(self, env: Mapping[str, str]) -> Mapping[str, str]:
        """Returns all the variables that this source can use."""
        if not self.file_variables.values:
            return env
        return ChainMap(dict(self.file_variables.values), cast("dict[str, str]", env))


class NpmSources(NamedTuple):
    environment: SettingsSource
    project: SettingsSource
    user: SettingsSource
    machine_wide: Sequence[SettingsSource]


def project_source(root: Path, file: str, values: dict[str, str]) -> SettingsSource:
    is_inside = (root / file).resolve().is_relative_to(root)
    return SettingsSource(Layer(file, values), is_project=True, links_outside=not is_inside)


def user_source(
    place: Path | str, values: dict[str, str], env: Mapping[str, str]
) -> SettingsSource:
    expanded = {key: npmrc.expand(value, env) for key, value in values.items()}
    return SettingsSource(Layer(str(place), expanded))


def only(source: SettingsSource, keeps: Callable[[str], bool]) -> SettingsSource:
    """Returns the source with only the keys that a manager reads from it."""
    values = {key: value for key, value in source.layer.values.items() if keeps(key)}
    return source._replace(layer=Layer(source.layer.source, values))


def with_variables(
    sources: Sequence[SettingsSource], variables: FileVariables
) -> list[SettingsSource]:
    return [each._replace(file_variables=variables) for each in sources]


def translate(table: object, npm_names: Mapping[str, str], prefix: str = "") -> dict[str, str]:
    """Returns the settings of `table` that `npm_names` lists, each under its npm name."""
    written = table if isinstance(table, Mapping) else {}
    values = {}
    for name, npm_name in npm_names.items():
        value = written.get(name)
        if not value:
            continue
        if isinstance(value, list):
            values[prefix + npm_name] = "\n".join(map(str, value))
        else:
            values[prefix + npm_name] = str(value)
    return values


def scope_prefix(scope: object) -> str:
    """Returns `@scope:` for a scope written with or without its `@`."""
    return f"@{str(scope).lstrip('@')}:"


def address_prefix(url: object) -> str:
    """Returns `//host/path/:`, which starts the keys of a registry's credential."""
    host_and_path = str(url).partition("//")[2] or str(url)
    return f"//{host_and_path.rstrip('/')}/:"


def registry_prefix(scope: object) -> str:
    """Like `scope_prefix`, but empty for the names that pnpm and Bun give the default registry."""
    if scope in ("default", "@"):
        return ""
    return scope_prefix(scope)
