"""Works out which registry to ask about a package, with which credential and through which proxy.

`trust` explains why some of a project's settings are withheld.
"""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple
from urllib.parse import urlsplit

from relhyg.errors import FileError, RelhygError, UsageError
from relhyg.npm import default_registry, npmrc, settings, spec
from relhyg.npm.manager_version import Manager
from relhyg.npm.npmrc import Layer
from relhyg.npm.routing import credentials
from relhyg.npm.routing.dialects.source import BUILT_IN, SettingsSource
from relhyg.npm.routing.trust import (
    PROXY_KEYS,
    DefaultRegistry,
    TrustedHosts,
    host_in,
    withheld_message,
)
from relhyg.npm.settings import Address
from relhyg.system import http, known_secrets
from relhyg.system.machine import Machine

_NPM = Manager("npm")
_ONE_VARIABLE = re.compile(r"\$\{[^}]*\}")


class Route(NamedTuple):
    address: Address
    network: http.Network
    withheld: str | None  # what was left out, and how to allow it


class _RegistrySetting(NamedTuple):
    url: str
    source: str


class Registries:
    """`named` gives the packages that come from pnpm's named registries, with those names.

    An empty name among them stands for the package's usual registry.
    """

    def __init__(
        self,
        sources: Sequence[SettingsSource],
        machine: Machine,
        registry_flag: str | None,
        allowed_hosts: Sequence[str],
        manager: Manager = _NPM,
        named: Mapping[str, Collection[str]] | None = None,
    ) -> None:
        self._sources = [SettingsSource(settings.flag_layer(registry_flag)), *sources]
        self._flag = registry_flag
        self._machine = machine
        self._env = machine.env
        for source in self._sources:
            env = source.variables(self._env)
            written = source.layer.values
            expanded = {key: npmrc.expand(value, env) for key, value in written.items()}
            known_secrets.remember_settings(expanded)
        self._named = named or {}
        self._default = DefaultRegistry(manager, machine)
        self._trusted = TrustedHosts(self._sources, allowed_hosts, self._default, machine)
        self._routes: dict[tuple[str, str], Route | RelhygError] = {}
        self._networks: dict[bool, tuple[http.Network, str | None]] = {}

    def route(self, package: str) -> Route | RelhygError:
        """Returns the way to a package's registry, or the reason why there is none."""
        registry_name, *others = self._named.get(package, [""])
        if others:
            return RelhygError("the project takes it from more than one registry")
        key = (spec.scope_of(package), registry_name)
        if key not in self._routes:
            try:
                self._routes[key] = self._find_route(*key)
            except RelhygError as error:
                self._routes[key] = error
        return self._routes[key]

    def withheld(self, packages: Iterable[str]) -> list[str]:
        """Returns a message for each setting that the routes to these packages leave out."""
        messages = []
        for package in packages:
            route = self.route(package)
            if isinstance(route, Route) and route.withheld and route.withheld not in messages:
                messages.append(route.withheld)
        return messages

    def _find_route(self, scope: str, registry_name: str) -> Route:
        own = self._registry_setting(f"{registry_name or scope}:registry")
        if registry_name and own is None:
            hint = "give its address under namedRegistries in pnpm-workspace.yaml"
            raise RelhygError(f"no setting names the registry {registry_name}:", hint)
        default = self._registry_setting("registry")
        registry = own or default or self._built_in_registry()
        is_default = own is None or host_in(own.url) == host_in(default.url if default else "")
        address, withheld_credential = self._address(scope, registry, is_default)
        # Some registries take their token in the path.
        has_path = urlsplit(address.url).path != "/"
        has_secret_path = has_path and not self._is_written_in_project(registry.url)
        carries_secret = any(address.credential) or has_secret_path
        if carries_secret not in self._networks:
            self._networks[carries_secret] = self._network(carries_secret)
        network, withheld_proxy = self._networks[carries_secret]
        return Route(address, network, withheld_credential or withheld_proxy)

    def _registry_setting(self, key: str) -> _RegistrySetting | None:
        for source in self._sources:
            url = source.layer.values.get(key)
            if not url:
                continue
            if url == BUILT_IN:
                return self._built_in_registry()
            if source.is_project:
                url = self._expand_project_registry(url, key, source)
            return _RegistrySetting(url, source.layer.source)
        return None

    def _expand_project_registry(self, written: str, key: str, source: SettingsSource) -> str:
        env = source.variables(self._env)
        url = npmrc.expand(written, env)
        # A variable that holds the whole address sends nothing, except to its own host. But a
        # .env file could have built it from a secret.
        is_composed = npmrc.uses_environment(written, source.file_variables.composed)
        if _ONE_VARIABLE.fullmatch(written) and not is_composed:
            return url
        if npmrc.uses_environment(written, env) and host_in(url) not in self._trusted:
            setting = f"{key} in {source.layer.source}"
            raise RelhygError(withheld_message(f"{setting}, which holds a variable,"))
        return url

    def _built_in_registry(self) -> _RegistrySetting:
        url = self._flag or self._default.url
        if not url:
            raise RelhygError(*default_registry.NOT_KNOWN)
        return _RegistrySetting(url, "the package manager")

    def _address(
        self, scope: str, registry: _RegistrySetting, is_default: bool
    ) -> tuple[Address, str | None]:
        """Returns the registry's address with its credential, and what was withheld from it."""
        url = settings.registry_url(registry.url, registry.source)
        host = http.host_of(url)
        usable = {}
        withheld = None
        for credential in credentials.for_registry(
            url, scope, is_default, self._sources, self._env
        ):
            if credential.needs_trust and host not in self._trusted:
                withheld = withheld_message(f"a credential in {credential.source}", host)
            elif "${" not in credential.value:  # An unset variable is no credential.
                key, value = credential.as_npm_setting()
                usable[key] = value
        return settings.registry_address(registry.url, registry.source, usable), withheld

    def _is_written_in_project(self, url: str) -> bool:
        for source in self._sources:
            is_projects_own = source.is_project and not source.links_outside
            if is_projects_own and url in source.layer.values.values():
                return True
        return False

    def _network(self, carries_secret: bool) -> tuple[http.Network, str | None]:
        """Returns the proxies and certificates to use, and what was withheld from them."""
        layers = []
        withheld = None
        for source in self._sources:
            layer = source.layer
            if source.is_project:
                refused = self._refused_proxies(layer, carries_secret)
                if refused:
                    withheld = withheld_message(f"the proxy in {layer.source}")
                layer = self._project_network_layer(layer, refused)
            layers.append(layer)
        try:
            return settings.network_from(settings.merge(layers), self._machine), withheld
        except FileError as error:
            # The error names the path, which may hold a variable's value.
            raise UsageError(f"the cafile setting names a file that is {error.cause}") from None

    def _refused_proxies(self, layer: Layer, carries_secret: bool) -> list[str]:
        """Returns the keys of a project's proxies that would see a secret, and may not."""
        refused = []
        for key in PROXY_KEYS:
            written = layer.values.get(key)
            if written is None:
                continue
            proxy = npmrc.expand(written, self._env)
            sees_secret = carries_secret or npmrc.uses_environment(written, self._env)
            if sees_secret and proxy != "false" and host_in(proxy) not in self._trusted:
                refused.append(key)
        return refused

    def _project_network_layer(self, layer: Layer, refused: list[str]) -> Layer:
        """Drops the refused proxies, and expands the variables in the others and in `cafile`."""
        values = dict(layer.values)
        for key in (*PROXY_KEYS, "cafile"):
            if key in refused:
                del values[key]
            elif key in values:
                values[key] = npmrc.expand(values[key], self._env)
        return Layer(layer.source, values)
