"""Renews a package's digest, and fetches as few bytes as it can to do so.

A whole packument can be megabytes. Most registries also serve the latest release alone, at
`/NAME/latest`, and that is enough for a dependency that is up to date.
"""

from collections.abc import Callable
from typing import Any

import msgspec

from relhyg.npm import registry, release_notes
from relhyg.npm.digest import Digest
from relhyg.npm.packument import Packument, Release
from relhyg.npm.settings import Address
from relhyg.system import http
from relhyg.system.http.client import Client

_NOT_MODIFIED = 304
_NULL = msgspec.Raw(b"null")


class _Manifest(msgspec.Struct, gc=False):
    """What a digest needs of a release. The links stay unparsed, as only the latest's are read."""

    deprecated: Any = None
    repository: msgspec.Raw = _NULL
    homepage: msgspec.Raw = _NULL


class _LatestRelease(_Manifest, kw_only=True, gc=False):
    version: str


class _FullDocument(_Manifest, gc=False):
    tags: dict[str, Any] = msgspec.field(name="dist-tags", default_factory=dict)
    versions: dict[str, _Manifest] = {}
    time: Any = None


class Refresher:
    """Fetches digests. One instance can be shared between threads."""

    def __init__(self, client: Client, now: float) -> None:
        self._client = client
        self._now = now
        self._registries_without_latest_route: set[str] = set()

    def refresh(
        self,
        address: Address,
        package: str,
        cached: Digest | None,
        latest_is_enough: Callable[[Packument], bool],
    ) -> Digest:
        """Returns the latest release alone if that is enough, and else the whole packument."""
        if address.url in self._registries_without_latest_route:
            return self.whole(address, package, cached)
        if cached is not None and not latest_is_enough(cached.packument):
            return self.whole(address, package, cached)

        latest = self._latest(address, package, cached)
        if latest is not None and latest_is_enough(latest.packument):
            return latest
        whole = self.whole(address, package, cached)
        # The package does have a latest release, so it is the route that is missing.
        if latest is None and whole.packument.tagged("latest"):
            self._registries_without_latest_route.add(address.url)
        return whole

    def whole(self, address: Address, package: str, cached: Digest | None) -> Digest:
        """Returns a digest of all the package's releases."""
        if cached is not None and not cached.is_whole:
            cached = None  # Its ETag belongs to the other route.
        response = registry.get(self._client, address, address.of(package), _headers(cached))
        if cached is not None and response.status == _NOT_MODIFIED:
            return self._confirmed(cached)
        document = registry.decode(response, _FullDocument, address)
        releases = {text: Release(each.deprecated) for text, each in document.versions.items()}
        packument = Packument(document.tags, releases, document.time)
        latest = document.versions.get(packument.tagged("latest") or "", document)
        return Digest(
            registry.with_versions(packument, address),
            is_whole=True,
            etag=response.headers.get("etag"),
            checked_at=self._now,
            release_notes=_release_notes(latest) or _release_notes(document),
        )

    def _latest(self, address: Address, package: str, cached: Digest | None) -> Digest | None:
        """Returns a digest of the latest release, or None if the registry does not serve one."""
        if cached is not None and cached.is_whole:
            cached = None  # Its ETag belongs to the other route.
        url = f"{address.of(package)}/latest"
        headers = _headers(cached)
        try:
            response = self._client.request(url, headers, address.credential, retry_5xx=False)
            if cached is not None and response.status == _NOT_MODIFIED:
                return self._confirmed(cached)
            latest = registry.decode(response, _LatestRelease, address)
        except http.HttpError as error:
            if _affects_every_route(error):
                raise
            return None  # Each registry has its own way to say that it lacks the route.
        packument = Packument(
            tags={"latest": latest.version},
            versions={latest.version: Release(latest.deprecated)},
        )
        return Digest(
            packument,
            is_whole=False,
            etag=response.headers.get("etag"),
            checked_at=self._now,
            release_notes=_release_notes(latest),
        )

    def _confirmed(self, cached: Digest) -> Digest:
        return msgspec.structs.replace(cached, checked_at=self._now)


def _release_notes(manifest: _Manifest) -> str | None:
    try:
        repository = msgspec.json.decode(manifest.repository)
        homepage = msgspec.json.decode(manifest.homepage)
    except (msgspec.DecodeError, ValueError, RecursionError):
        return None
    return release_notes.link(repository, homepage)


def _affects_every_route(error: http.HttpError) -> bool:
    gave_no_answer = isinstance(error, http.Unreachable) and not error.status
    return gave_no_answer or isinstance(error, http.RateLimited)


def _headers(cached: Digest | None) -> dict[str, str]:
    headers = {"Accept": registry.FULL}
    if cached is not None and cached.etag:
        headers["If-None-Match"] = cached.etag
    return headers
