"""Whom to ask about each package, and with what.

A pull request can rewrite a project's settings, so they cannot send a secret from the
environment, or a token of the user's, anywhere that the user has not configured or allowed.
"""

import base64
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple
from urllib.parse import urlsplit

from relhyg.errors import FileError, RelhygError, UsageError
from relhyg.freshness.registries.dialects import Source
from relhyg.npm import default_registry, npmrc, spec
from relhyg.npm.npmrc import Layer
from relhyg.npm.settings import Address, NpmSettings
from relhyg.system import http
from relhyg.system.machine import Machine

_CREDENTIALS = ("_authtoken", "_auth", "_login", "username", "_password", "certfile", "keyfile")
_PROXIES = ("proxy", "https-proxy")


class Route(NamedTuple):
    address: Address
    network: http.Network
    withheld: str | None  # what was left out, and how to allow it


class Registries:
    def __init__(
        self, sources: Sequence[Source], machine: Machine, flag: str | None, allowed: Sequence[str]
    ) -> None:
        self._sources = [Source(NpmSettings([], machine, flag).layers[0], False), *sources]
        self._machine = machine
        self._allowed = {_host(each if "//" in each else f"//{each}") for each in allowed}
        self._routes: dict[str, Route | RelhygError] = {}

    def route(self, package: str) -> Route | RelhygError:
        scope = spec.scope_of(package)
        if scope not in self._routes:
            try:
                self._routes[scope] = self._route(scope)
            except RelhygError as error:
                self._routes[scope] = error
        return self._routes[scope]

    def _route(self, scope: str) -> Route:
        url, source = self._registry(f"{scope}:registry") or self._default
        bare = NpmSettings([], self._machine, None).address(url, source)
        host, withheld = http.host_of(bare.url), None
        values: dict[str, str] = {}
        for origin, key, raw, is_users in self._credentials(scope, bare.url):
            value = self._expanded(raw) if origin.is_project else raw
            is_secret = (
                is_users or origin.is_borrowed or (origin.is_project and self._uses_env(raw))
            )
            if is_secret and not self._trusts(host):
                withheld = _withheld(f"a credential in {origin.layer.source}", host)
            elif "${" not in value:  # An unset variable is no credential.
                values |= _as_npm(key, value)
        address = NpmSettings([Layer(source, values)], self._machine, None).address(url, source)
        # Some registries take their token in the path.
        is_public = not any(address.credential) and (
            urlsplit(address.url).path == "/" or url in self._written_in_project
        )
        network, skipped = self._network(is_public)
        return Route(address, network, withheld or skipped)

    def _registry(self, key: str) -> tuple[str, str] | None:
        for layer, is_project, _ in self._sources:
            if raw := layer.values.get(key):
                url = self._expanded(raw) if is_project else raw
                # A variable that holds the whole address sends nothing but to its own host.
                is_spliced = (
                    is_project and self._uses_env(raw) and not re.fullmatch(r"\$\{[^}]*\}", raw)
                )
                if is_spliced and not self._trusts(_host(url)):
                    what = f"{key} in {layer.source}, which holds a variable,"
                    raise RelhygError(_withheld(what))
                return url, layer.source
        return None

    @property
    def _default(self) -> tuple[str, str]:
        if found := self._registry("registry") or (self._npms_own and (self._npms_own, "npm")):
            return found
        raise RelhygError(*default_registry.NOT_KNOWN)

    @cached_property
    def _npms_own(self) -> str | None:
        return default_registry.ask_npm(self._machine)

    def _credentials(self, scope: str, url: str) -> Iterator[tuple[Source, str, str, bool]]:
        """Weakest first. The last item marks one of the user's that is tied to no host."""
        place = url.partition(":")[2]
        own = self._registry(f"{scope}:registry")
        default = self._registry("registry") if own else None
        is_default = not own or (default is not None and _host(default[0]) == _host(url))
        for wanted in ("", "//", scope or None):
            for source in reversed(self._sources):
                for key, raw in source.layer.values.items():
                    owner, _, name = (self._expanded(key) if source.is_project else key).rpartition(
                        ":"
                    )
                    if name.lower() not in _CREDENTIALS:
                        continue
                    if wanted == "//" and owner.startswith("//") and _host(owner) == _host(place):
                        yield source, f"{owner}:{name}", raw, False
                    elif owner == wanted and (owner or is_default):
                        yield source, f"{place}:{name}", raw, not source.is_project

    def _network(self, is_public: bool) -> tuple[http.Network, str | None]:
        layers, withheld = [], None
        for layer, is_project, _ in self._sources:
            values = dict(layer.values)
            for key in values.keys() & {*_PROXIES, "cafile"} if is_project else ():
                is_secret = key != "cafile" and (not is_public or self._uses_env(values[key]))
                values[key] = self._expanded(values[key])
                if is_secret and values[key] != "false" and not self._trusts(_host(values[key])):
                    del values[key]
                    withheld = _withheld(f"the proxy in {layer.source}")
            layers.append(Layer(layer.source, values))
        try:
            return NpmSettings(layers, self._machine, None).network(), withheld
        except FileError as error:  # Its path may hold a variable's value.
            raise UsageError(f"the cafile setting names a file that is {error.cause}") from None

    def _expanded(self, raw: str) -> str:
        return npmrc.expand(raw, self._machine.env)

    def _uses_env(self, raw: str) -> bool:
        return self._expanded(raw) != npmrc.expand(raw, {})

    def _trusts(self, host: str) -> bool:
        if not host:
            return False
        return (
            host in self._allowed or host in self._configured or host == _host(self._npms_own or "")
        )

    @cached_property
    def _written_in_project(self) -> set[str]:
        own = (source for source in self._sources if source.is_project and not source.is_borrowed)
        return {value for source in own for value in source.layer.values.values()}

    @cached_property
    def _configured(self) -> set[str]:
        pairs = (pair for s in self._sources if not s.is_project for pair in s.layer.values.items())
        return {
            _host(key.rpartition(":")[0] if key.startswith("//") else value)
            for key, value in pairs
            if key.startswith("//") or key.endswith(("registry", *_PROXIES))
        }


def _host(url: str) -> str:
    url = f"https:{url}" if url.startswith("//") else url
    return http.host_of(url) if http.is_address(url) else ""


def _withheld(what: str, host: str = "") -> str:
    """Pass no host that may hold a variable's value."""
    remedy = f"pass --allow-host {host or 'HOST'} or set RELHYG_ALLOW_HOST"
    cause = f"only the project names {host or 'that host'}"
    return f"{what} was not used, as {cause}; to trust it, {remedy}"


def _as_npm(key: str, value: str) -> dict[str, str]:
    if not key.endswith(":_login"):
        return {key: value}
    encoded = base64.b64encode(value.encode(errors="replace")).decode() if ":" in value else value
    return {f"{key.removesuffix('_login')}_auth": encoded}
