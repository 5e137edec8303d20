"""What npm's settings mean: registries, credentials, the network and the age gate."""

import base64
import re
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from email.utils import parsedate_to_datetime
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from relhyg.errors import UsageError
from relhyg.npm.npmrc import Layer, respelled
from relhyg.npm.packument import parse_date
from relhyg.npm.spec import scope_of
from relhyg.system import files, http, known_secrets
from relhyg.system.machine import Machine

_UNSET_VALUES = ("", "null", "undefined")
_NO_AGE_GATE = ("0", "null", "false")
_LAST_PATH_STEP = re.compile(r"([^/]+|/)$")


class Address(NamedTuple):
    """A registry, and the credential to send to it."""

    url: str  # ends in a slash, and holds no password
    credential: http.Credential

    def of(self, package: str) -> str:
        """Returns the address of a package's packument."""
        return self.url + package.replace("/", "%2f")


class AgeGate(NamedTuple):
    """npm installs only the releases that were published by `before`."""

    before: datetime
    setting: str  # as the user wrote it, and where


class NpmSettings:
    """The layers of npm's settings, strongest first, under the `--registry` flag."""

    def __init__(self, layers: Sequence[Layer], machine: Machine, registry: str | None) -> None:
        self.layers = [flag_layer(registry), *layers]
        self._machine = machine
        self._values = merge(self.layers)
        for layer in self.layers:
            known_secrets.remember_settings(layer.values)

    def without_flag(self) -> "NpmSettings":
        return NpmSettings(self.layers[1:], self._machine, None)

    def get(self, key: str) -> str | None:
        return _get(self._values, key)

    def registry_for(self, package: str) -> Address | None:
        for key in (f"{scope_of(package)}:registry", "registry"):
            url = self.get(key)
            if url:
                source = next(layer.source for layer in self.layers if key in layer.values)
                return self.address(url, source)
        return None

    def address(self, url: str, source: str) -> Address:
        return registry_address(url, source, self._values)

    def network(self) -> http.Network:
        return network_from(self._values, self._machine)

    def obstacle(self) -> str | None:
        """Returns the reason why no install can succeed under these settings, if there is one."""
        if self.get("offline") == "true":
            return "npm is set to offline, so nothing could be installed"
        if self.get("before") and self.get("min-release-age"):
            return "installs fail while npm has both before and min-release-age set"
        return None

    def age_gate(self) -> AgeGate | None:
        """The strongest layer that has either of the two settings decides."""
        for layer in self.layers:
            for key in ("before", "min-release-age"):
                value = layer.values.get(key)
                if value in _NO_AGE_GATE:
                    return None
                if value:
                    setting = f"{key}={value} in {layer.source}"
                    return AgeGate(self._cutoff(key, value, setting), setting)
        return None

    def _cutoff(self, key: str, value: str, setting: str) -> datetime:
        try:
            if key == "before":
                return parse_date(value) or parsedate_to_datetime(value).astimezone()
            return self._machine.now - timedelta(days=float(value))
        except (ValueError, OverflowError):
            expected = "a date such as 2026-01-31" if key == "before" else "a number of days"
            raise UsageError(f"{setting} cannot be understood", f"write {expected}") from None

    def cache_folder(self) -> Path:
        """Returns npm's cache. A relative path stays so, as it depends on where npm runs."""
        configured = self.get("cache")
        if configured is None:
            if self._machine.is_windows:
                return self._machine.folder("LOCALAPPDATA", "AppData/Local") / "npm-cache"
            return self._machine.home / ".npm"
        if configured.startswith("~") or Path(configured).is_absolute():
            return self._machine.expand(configured)
        return Path(configured)


def flag_layer(registry: str | None) -> Layer:
    """Returns `--registry` as a layer. Raises UsageError unless it is a web address."""
    source = "--registry"
    if not registry:
        return Layer(source, {})
    registry_url(registry, source)
    return Layer(source, {"registry": registry})


def merge(layers: Sequence[Layer]) -> dict[str, str]:
    """Returns each key's value from the first layer that has it."""
    values: dict[str, str] = {}
    for layer in reversed(layers):
        values.update(layer.values)
    return values


def registry_url(url: str, source: str) -> str:
    """Returns a registry's address with a final slash and no password.

    Raises UsageError, naming `source`, unless it is a web address.
    """
    try:
        host = http.host_of(url)
    except ValueError:
        unset = re.search(r"\$\{\w+\}", url)
        cause = f"{unset[0]} is not set" if unset else "it must start with https:// or http://"
        raise UsageError(f"the registry from {source} is not a web address", cause) from None
    parts = urlsplit(url)
    return f"{parts.scheme}://{host}{parts.path.rstrip('/')}/"


def registry_address(url: str, source: str, values: Mapping[str, str]) -> Address:
    """Returns a registry with its credential, from the settings or else from the address."""
    known_secrets.remember_registry(url)
    plain_url = registry_url(url, source)
    credential = _credential_for(plain_url, values)
    parts = urlsplit(url)
    if parts.username and not credential.authorization:
        login = f"{unquote(parts.username)}:{unquote(parts.password or '')}"
        credential = http.Credential(_basic_authorization(login.encode()))
    return Address(plain_url, credential)


def network_from(values: Mapping[str, str], machine: Machine) -> http.Network:
    """Returns the proxies and certificates of the settings, over those of the environment."""
    ambient = http.Network.from_env(machine.env)
    proxy = _configured_proxy(values)
    ca_text = None
    ca_file = _get(values, "cafile")
    if ca_file:
        ca_text = files.read_text(machine.expand(ca_file))
    return ambient._replace(
        https_proxy=proxy or ambient.https_proxy,
        # npm sends plain HTTP through the HTTPS proxy too.
        http_proxy=proxy or ambient.https_proxy or ambient.http_proxy,
        no_proxy=_get(values, "noproxy") or ambient.no_proxy,
        verify=_get(values, "strict-ssl") != "false",
        ca_text=ca_text or _get(values, "ca"),
    )


def _get(values: Mapping[str, str], key: str) -> str | None:
    value = values.get(key)
    if value in _UNSET_VALUES:
        return None
    return value


def _configured_proxy(values: Mapping[str, str]) -> str | None:
    for key in ("https-proxy", "proxy"):
        proxy = _get(values, key)
        if proxy and proxy != "false":
            return proxy
    return None


def _credential_for(url: str, values: Mapping[str, str]) -> http.Credential:
    """Returns the credential under the longest `//host/path` that the address starts with."""
    place = url.partition(":")[2]
    values = {respelled(key, place): value for key, value in values.items()}
    while place != "//":
        credential = http.Credential(_authorization(place, values), _certificate(place, values))
        if any(credential):
            return credential
        place = _LAST_PATH_STEP.sub("", place)
    return http.Credential()


def _authorization(place: str, values: Mapping[str, str]) -> str | None:
    token = _get(values, f"{place}:_authToken") or _get(values, f"{place}:_authtoken")
    if token:
        return f"Bearer {token}"
    encoded_login = _get(values, f"{place}:_auth")
    if encoded_login:
        return f"Basic {encoded_login}"
    username = _get(values, f"{place}:username")
    password = _get(values, f"{place}:_password")
    if username and password:
        return _basic_authorization(f"{username}:".encode() + _decode_password(password))
    return None


def _certificate(place: str, values: Mapping[str, str]) -> tuple[str, str] | None:
    certificate_file = _get(values, f"{place}:certfile")
    key_file = _get(values, f"{place}:keyfile")
    if certificate_file and key_file:
        return certificate_file, key_file
    return None


def _basic_authorization(login: bytes) -> str:
    return f"Basic {base64.b64encode(login).decode()}"


def _decode_password(text: str) -> bytes:
    try:
        return base64.b64decode(f"{text}==")  # npm does not require the padding.
    except ValueError:
        raise UsageError("a _password in npm's settings is not base64") from None
