"""Asks a registry about packages."""

import json
from typing import TypeVar

import msgspec

from relhyg.npm.packument import Packument
from relhyg.npm.settings import Address
from relhyg.system import http
from relhyg.system.http.client import Client

# Artifactory answers 406 unless plain JSON is acceptable too.
ABBREVIATED = "application/vnd.npm.install-v1+json; q=1.0, application/json; q=0.8, */*"
FULL = "application/json"
Shape = TypeVar("Shape")


def get(client: Client, address: Address, url: str, headers: dict[str, str]) -> http.Response:
    """Makes a request with the registry's credential, and explains a refusal in npm's terms."""
    try:
        return client.request(url, headers, address.credential)
    except http.Missing as error:
        raise _missing(address, f"HTTP {error.status}") from None
    except http.Denied as error:
        if address.credential.authorization or address.credential.certificate:
            error.hint = "check its token"
        else:
            error.hint = "npm's settings hold no token for it"
        raise


def read_packument(response: http.Response, address: Address) -> Packument:
    return with_versions(decode(response, Packument, address), address)


def with_versions(packument: Packument, address: Address) -> Packument:
    """Returns the packument, or raises an HttpError that says why it has no versions."""
    if packument.versions:
        return packument
    # An unpublished package keeps its dates and loses its versions.
    if packument.time:
        raise _missing(address, "unpublished")
    raise _not_metadata(address)


def decode(response: http.Response, shape: type[Shape], address: Address) -> Shape:
    """Parses a JSON response into the given type."""
    try:
        return _parse(response.body, shape)
    except (msgspec.DecodeError, ValueError, RecursionError):
        raise _not_metadata(address) from None


def _parse(body: bytes, shape: type[Shape]) -> Shape:
    try:
        return msgspec.json.decode(body, type=shape)
    except msgspec.ValidationError:
        raise
    except (msgspec.DecodeError, UnicodeDecodeError):
        # npm reads text that msgspec refuses, such as half an emoji at the end of a readme that
        # was cut short. Python's own parser reads it too, but takes many times as long.
        document = json.loads(body.decode("utf-8-sig", errors="replace"))
        well_formed = json.dumps(document, ensure_ascii=False).encode(errors="replace")
        return msgspec.json.decode(well_formed, type=shape)


def _missing(address: Address, cause: str) -> http.Missing:
    return http.Missing(f"{http.host_of(address.url)} does not have this package ({cause})")


def _not_metadata(address: Address) -> http.HttpError:
    message = f"{http.host_of(address.url)} did not answer with package metadata"
    return http.HttpError(message, "check the registry's address and any proxy")
