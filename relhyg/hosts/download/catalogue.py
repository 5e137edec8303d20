"""Lists OpenCode's releases in the user's registry, and downloads and verifies one."""

import base64
import hashlib
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec

from relhyg.errors import RelhygError
from relhyg.formats import parsed
from relhyg.hosts.download import platforms
from relhyg.npm import registry, tarball, versions
from relhyg.npm.routing.routes import Registries, Route
from relhyg.system import http
from relhyg.system.http.client import ANONYMOUS, Client
from relhyg.system.machine import Machine

SILENCE_SECONDS = 20
LISTING_SECONDS = 60
DOWNLOAD_SECONDS = 1800
_STRONGEST_FIRST = ("sha512", "sha384", "sha256", "sha1")


class _Listing(msgspec.Struct):
    # There are thousands of snapshots, so a version is parsed only when it is wanted.
    versions: dict[str, msgspec.Raw] = {}


class _Published(msgspec.Struct):
    dist: Any = None


class Catalogue:
    def __init__(self, registries: Registries, machine: Machine) -> None:
        self._registries = registries
        self._machine = machine
        self._listings: dict[str, _Listing] = {}

    def releases(self, major: int) -> list[str]:
        """Returns the stable versions in the package of a major line, oldest first.

        The package of 2.x also has any later line.
        """
        package = platforms.package_of(major, self._machine)
        found = []
        for text in self._listing(package).versions:
            version = versions.parse(text)
            if version is None or not version.is_release or version.major < major:
                continue
            if platforms.package_of(version.major, self._machine) == package:
                found.append((version, text))
        return [text for _, text in sorted(found)]

    def download(
        self, package: str, version: str, target: Path, advance: Callable[[int, int], None]
    ) -> None:
        """Saves a release's tarball, and raises unless it is the one that was published."""
        route = self._route(package)
        address = route.address
        label = f"{package}@{version}"
        described = self._listing(package).versions.get(version)
        if described is None:
            raise http.Missing(f"{http.host_of(address.url)} does not have {label}")
        response = http.Response(200, {}, bytes(described))
        dist = registry.decode(response, _Published, address).dist
        url = parsed.text_at(dist, "tarball") or ""
        if not http.is_address(url):
            raise RelhygError(f"the registry gives no address for {label}")
        algorithm, expected = _published_hash(dist, label)

        is_on_registry = http.origin(url) == http.origin(address.url)
        credential = address.credential if is_on_registry else ANONYMOUS
        with open(target, "w+b") as file:
            download = http.Download(file, tarball.PACKED_LIMIT, advance)
            headers = {"Accept-Encoding": "identity"}
            _client(route, DOWNLOAD_SECONDS).request(url, headers, credential, download=download)
            file.seek(0)
            digest = hashlib.file_digest(file, algorithm).digest()
        if expected not in (digest.hex(), base64.b64encode(digest).decode()):
            message = f"the download of {label} is corrupt: it fails its integrity check"
            raise RelhygError(message, "try again, and check any proxy or mirror")

    def _listing(self, package: str) -> _Listing:
        if package not in self._listings:
            route = self._route(package)
            address = route.address
            client = _client(route, LISTING_SECONDS)
            headers = {"Accept": registry.ABBREVIATED}
            try:
                response = registry.get(client, address, address.of(package), headers)
                listing = registry.decode(response, _Listing, address)
            except http.HttpError as error:
                message = f"the releases of {package} cannot be listed: {error.message}"
                raise RelhygError(message, route.withheld or error.hint) from None
            if not listing.versions:
                raise RelhygError(f"{http.host_of(address.url)} lists no release of {package}")
            self._listings[package] = listing
        return self._listings[package]

    def _route(self, package: str) -> Route:
        route = self._registries.route(package)
        if isinstance(route, RelhygError):
            raise route
        return route


def _client(route: Route, seconds: float) -> Client:
    return Client(route.network, time.monotonic() + seconds, SILENCE_SECONDS)


def _published_hash(dist: object, label: str) -> tuple[str, str]:
    """Returns the strongest algorithm on offer, and its digest in base64 or hexadecimal."""
    digests = {}
    if shasum := parsed.text_at(dist, "shasum"):
        digests["sha1"] = shasum.lower()
    for written in (parsed.text_at(dist, "integrity") or "").split():
        algorithm, _, digest = written.partition("-")
        digests[algorithm] = digest
    for algorithm in _STRONGEST_FIRST:
        if algorithm in digests:
            return algorithm, digests[algorithm]
    raise RelhygError(f"the registry gives no checksum for {label}, so it cannot be verified")
