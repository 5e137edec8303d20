"""What npm's settings mean: registries, credentials, the network and the age gate."""

import base64
import re
from collections.abc import Sequence
from datetime import datetime, timedelta
from email.utils import parsedate_to_datetime
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from relhyg.errors import UsageError
from relhyg.npm.npmrc import Layer
from relhyg.npm.packument import parse_date
from relhyg.npm.spec import scope_of
from relhyg.system import files, http
from relhyg.system.machine import Machine


class Address(NamedTuple):
    url: str  # ends in a slash, and holds no password
    credential: http.Credential

    def of(self, package: str) -> str:
        return self.url + package.replace("/", "%2f")


class AgeGate(NamedTuple):
    before: datetime
    setting: str  # as the user wrote it, and where


class NpmSettings:
    def __init__(self, layers: Sequence[Layer], machine: Machine, registry: str | None) -> None:
        flag = Layer("--registry", {"registry": registry} if registry else {})
        self.layers = [flag, *layers]
        self._machine = machine
        self._values = {k: v for layer in reversed(self.layers) for k, v in layer.values.items()}
        if registry:
            self.address(registry, flag.source)

    def without_flag(self) -> "NpmSettings":
        return NpmSettings(self.layers[1:], self._machine, None)

    def get(self, key: str) -> str | None:
        value = self._values.get(key)
        return None if value in ("", "null", "undefined") else value

    def registry_for(self, package: str) -> Address | None:
        for key in (f"{scope_of(package)}:registry", "registry"):
            if url := self.get(key):
                source = next(layer.source for layer in self.layers if key in layer.values)
                return self.address(url, source)
        return None

    def address(self, url: str, source: str) -> Address:
        try:
            place = f"//{http.host_of(url)}{urlsplit(url).path.rstrip('/')}/"
        except ValueError:
            unset = re.search(r"\$\{\w+\}", url)
            cause = f"{unset[0]} is not set" if unset else "it must start with https:// or http://"
            raise UsageError(f"the registry from {source} is not a web address", cause) from None
        parts = urlsplit(url)
        credential = self._credential(place)
        if parts.username and not credential.authorization:
            login = f"{unquote(parts.username)}:{unquote(parts.password or '')}"
            credential = http.Credential(_basic(login.encode()))
        return Address(f"{parts.scheme}:{place}", credential)

    def _credential(self, place: str) -> http.Credential:
        """The one under the longest key that is a prefix of the registry's address."""
        while place != "//":
            token, auth, user, password, cert, key = (
                self.get(f"{place}:{name}") or self.get(f"{place}:{name.lower()}")
                for name in ("_authToken", "_auth", "username", "_password", "certfile", "keyfile")
            )
            header = (token and f"Bearer {token}") or (auth and f"Basic {auth}")
            if not header and user and password:
                header = _basic(f"{user}:".encode() + _from_base64(password))
            if header or (cert and key):
                return http.Credential(header, (cert, key) if cert and key else None)
            place = re.sub(r"([^/]+|/)$", "", place)
        return http.Credential()

    def network(self) -> http.Network:
        ambient = http.Network.from_env(self._machine.env)
        proxies = (self.get("https-proxy"), self.get("proxy"))
        proxy = next((value for value in proxies if value and value != "false"), None)
        ca_file = self.get("cafile")
        return ambient._replace(
            https_proxy=proxy or ambient.https_proxy,
            http_proxy=proxy or ambient.https_proxy or ambient.http_proxy,
            no_proxy=self.get("noproxy") or ambient.no_proxy,
            verify=self.get("strict-ssl") != "false",
            ca_text=(ca_file and files.read_text(self._machine.expand(ca_file))) or self.get("ca"),
        )

    def obstacle(self) -> str | None:
        """Why no install can succeed under these settings."""
        if self.get("offline") == "true":
            return "npm is set to offline, so nothing could be installed"
        if self.get("before") and self.get("min-release-age"):
            return "installs fail while npm has both before and min-release-age set"
        return None

    def age_gate(self) -> AgeGate | None:
        for layer in self.layers:
            for key in ("before", "min-release-age"):
                value = layer.values.get(key)
                if value in ("0", "null", "false"):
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
        if configured := self.get("cache"):
            is_relative = not Path(configured).is_absolute() and not configured.startswith("~")
            return Path(configured) if is_relative else self._machine.expand(configured)
        if self._machine.is_windows:
            return self._machine.folder("LOCALAPPDATA", "AppData/Local") / "npm-cache"
        return self._machine.home / ".npm"


def _basic(login: bytes) -> str:
    return f"Basic {base64.b64encode(login).decode()}"


def _from_base64(text: str) -> bytes:
    try:
        return base64.b64decode(f"{text}==")
    except ValueError:
        raise UsageError("a _password in npm's settings is not base64") from None
