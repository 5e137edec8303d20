"""Works out which registry to ask about a package, with which credential and through which proxy.

`trust` explains why some of a project's settings are withheld.
"""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple
from urllib.parse import urlsplit

from relhyg.errors import FileError, RelhygError, UsageError
from relhyg.npm import default_registry, npmrc, settings, spec
from relhyg.npm.npmrc import Layer
from relhyg.npm.routing import credentials
from relhyg.npm.routing.dialects.source import SettingsSource
from relhyg.npm.routing.trust import PROXY_KEYS, TrustedHosts, host_in, withheld_message
from relhyg.npm.settings import Address
from relhyg.system import http, known_secrets
from relhyg.system.machine import Machine

_ONE_VARIABLE = re.compile(r"\$\{[^}]*\}")


class Route(NamedTuple):
    address: Address
    network: http.Network
    withheld: str | None  # what was left out, and how to allow it


class _RegistrySetting(NamedTuple):
    url: str
    source: str


class Registries:
    def __init__(
        self,
        sources: Sequence[SettingsSource],
        machine: Machine,
        registry_flag: str | None,
        allowed_hosts: Sequence[str],
    ) -> None:
        self._sources = [SettingsSource(settings.flag_layer(registry_flag)), *sources]
        self._machine = machine
        self._env = machine.env
        for source in self._sources:
            written = source.layer.values
            expanded = {key: npmrc.expand(value, self._env) for key, value in written.items()}
            known_secrets.remember_settings(expanded)
        self._trusted = TrustedHosts(self._sources, allowed_hosts, machine)
        self._routes_by_scope: dict[str, Route | RelhygError] = {}

    def route(self, package: str) -> Route | RelhygError:
        """Returns the way to a package's registry, or the reason why there is none."""
        scope = spec.scope_of(package)
        if scope not in self._routes_by_scope:
            try:
                self._routes_by_scope[scope] = self._find_route(scope)
            except RelhygError as error:
                self._routes_by_scope[scope] = error
        return self._routes_by_scope[scope]

    def withheld(self, packages: Iterable[str]) -> list[str]:
        """Returns a message for each setting that the routes to these packages leave out."""
        messages = []
        for package in packages:
            route = self.route(package)
            if isinstance(route, Route) and route.withheld and route.withheld not in messages:
                messages.append(route.withheld)
        return messages

    def _find_route(self, scope: str) -> Route:
        registry = self._registry_setting(f"{scope}:registry") or self._default_registry()
        address, withheld_credential = self._address(scope, registry)
        # Some registries take their token in the path.
        has_path = urlsplit(address.url).path != "/"
        has_secret_path = has_path and not self._is_written_in_project(registry.url)
        carries_secret = any(address.credential) or has_secret_path
        network, withheld_proxy = self._network(carries_secret)
        return Route(address, network, withheld_credential or withheld_proxy)

    def _registry_setting(self, key: str) -> _RegistrySetting | None:
        for source in self._sources:
            url = source.layer.values.get(key)
            if not url:
                continue
            if source.is_project:
                url = self._expand_project_registry(url, f"{key} in {source.layer.source}")
            return _RegistrySetting(url, source.layer.source)
        return None

    def _expand_project_registry(self, written: str, setting: str) -> str:
        url = npmrc.expand(written, self._env)
        # A variable that holds the whole address sends nothing, except to its own host.
        if _ONE_VARIABLE.fullmatch(written):
            return url
        if npmrc.uses_environment(written, self._env) and host_in(url) not in self._trusted:
            raise RelhygError(withheld_message(f"{setting}, which holds a variable,"))
        return url

    def _default_registry(self) -> _RegistrySetting:
        configured = self._registry_setting("registry")
        if configured is not None:
            return configured
        if self._trusted.npm_default_registry:
            return _RegistrySetting(self._trusted.npm_default_registry, "npm")
        raise RelhygError(*default_registry.NOT_KNOWN)

    def _address(self, scope: str, registry: _RegistrySetting) -> tuple[Address, str | None]:
        """Returns the registry's address with its credential, and what was withheld from it."""
        url = settings.registry_url(registry.url, registry.source)
        host = http.host_of(url)
        is_default = self._uses_default_host(scope, url)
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

    def _uses_default_host(self, scope: str, url: str) -> bool:
        """Whether a scope's registry, at `url`, is on the host of the default registry."""
        if self._registry_setting(f"{scope}:registry") is None:
            return True
        default = self._registry_setting("registry")
        return default is not None and host_in(default.url) == host_in(url)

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
