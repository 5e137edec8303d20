"""A registry's whole answer about a package: its versions, and each one's manifest."""

from functools import cached_property

import msgspec

from relhyg.formats import parsed
from relhyg.npm import registry
from relhyg.npm.settings import Address
from relhyg.npm.tree import Manifest
from relhyg.system import http
from relhyg.system.http.client import Client


class _UnparsedVersions(msgspec.Struct):
    versions: dict[str, msgspec.Raw] = {}


class Published:
    """A package can have thousands of manifests, so each is parsed only when it is wanted."""

    def __init__(self, response: http.Response, address: Address) -> None:
        self.packument = registry.read_packument(response, address)
        self._response = response
        self._address = address

    @cached_property
    def _manifests(self) -> dict[str, msgspec.Raw]:
        return registry.decode(self._response, _UnparsedVersions, self._address).versions

    def manifest(self, version: str | None) -> Manifest:
        """Returns an empty manifest for a version that is not published."""
        raw = self._manifests.get(version or "")
        if raw is None:
            return {}
        return parsed.table(parsed.json_or_none(bytes(raw)))


def fetch(client: Client, address: Address, package: str, *, full: bool) -> Published:
    """Only the full form, which is far larger, has the dates and the repository."""
    headers = {"Accept": registry.FULL if full else registry.ABBREVIATED}
    return Published(registry.get(client, address, address.of(package), headers), address)
