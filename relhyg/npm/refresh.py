"""Renews a package's digest with as few bytes as will do."""

from collections.abc import Callable

import msgspec

from relhyg.npm import registry
from relhyg.npm.digest import Digest
from relhyg.npm.packument import Packument, Release
from relhyg.npm.settings import Address
from relhyg.system import http
from relhyg.system.http.client import Client


class _Manifest(Release, kw_only=True, gc=False):
    version: str


class Refresher:
    """Safe to share between threads."""

    def __init__(self, client: Client, now: float) -> None:
        self._client = client
        self._now = now
        self._lacking_small_route: set[str] = set()

    def refresh(
        self,
        address: Address,
        package: str,
        old: Digest | None,
        will_do: Callable[[Packument], bool],
    ) -> Digest:
        """`will_do` says whether the latest release alone is enough."""
        is_lacking = False
        if address.url not in self._lacking_small_route and (not old or will_do(old.packument)):
            small = self._latest(address, package, old if old and not old.is_whole else None)
            if small and will_do(small.packument):
                return small
            is_lacking = small is None
        whole = self.whole(address, package, old)
        if is_lacking and whole.packument.tagged("latest"):
            self._lacking_small_route.add(address.url)
        return whole

    def whole(self, address: Address, package: str, old: Digest | None) -> Digest:
        old = old if old and old.is_whole else None
        response = registry.get(self._client, address, address.of(package), _headers(old))
        if old and response.status == 304:
            return msgspec.structs.replace(old, checked_at=self._now)
        packument = registry.read_packument(response, address)
        for release in packument.versions.values():
            release.engines = None
        return Digest(packument, True, response.headers.get("etag"), self._now)

    def _latest(self, address: Address, package: str, old: Digest | None) -> Digest | None:
        """None if the registry lacks this route, which each one says in its own way."""
        url = f"{address.of(package)}/latest"
        try:
            response = self._client.request(url, _headers(old), address.credential, retry_5xx=False)
            if old and response.status == 304:
                return msgspec.structs.replace(old, checked_at=self._now)
            found = registry.decode(response, _Manifest, address)
        except http.HttpError as error:
            if isinstance(error, http.RateLimited) or (
                isinstance(error, http.Unreachable) and not error.status
            ):
                raise
            return None
        packument = Packument({"latest": found.version}, {found.version: Release(found.deprecated)})
        return Digest(packument, False, response.headers.get("etag"), self._now)


def _headers(old: Digest | None) -> dict[str, str]:
    return {"Accept": registry.FULL} | ({"If-None-Match": old.etag} if old and old.etag else {})
