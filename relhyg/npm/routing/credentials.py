"""Finds the credentials in the settings that are meant for a registry."""

import base64
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from relhyg.npm import npmrc
from relhyg.npm.routing.dialects.source import EVERY_REGISTRY, SettingsSource
from relhyg.npm.routing.trust import host_in

_NAMES = ("_authtoken", "_auth", "_login", "username", "_password", "certfile", "keyfile")


class CredentialSetting(NamedTuple):
    source: str  # where it is written
    owner: str  # what it is for: `//host/path/`, `@scope`, or empty for the default registry
    name: str  # such as `_authToken`
    value: str
    needs_trust: bool  # whether it may only go to a trusted host

    def __repr__(self) -> str:
        return f"CredentialSetting({self.source})"

    def as_npm_setting(self) -> tuple[str, str]:
        """Returns the key and value under which npm would hold it."""
        if self.name != "_login":
            return f"{self.owner}:{self.name}", self.value
        login = self.value
        if ":" in login:  # Without a colon it is in base64 already.
            login = base64.b64encode(login.encode(errors="replace")).decode()
        return f"{self.owner}:_auth", login


def for_registry(
    url: str,
    scope: str,
    is_default: bool,
    sources: Sequence[SettingsSource],
    env: Mapping[str, str],
) -> list[CredentialSetting]:
    """Returns the credentials for a scope's registry, weakest first, each owned by an address."""
    place = url.partition(":")[2]
    for_default = []
    for_host = []
    for_scope = []
    for source in reversed(sources):
        for credential in _credentials_in(source, source.variables(env)):
            owner = credential.owner
            address, separator, owning_scope = owner.rpartition(":@")
            if owner.startswith("//") and separator:
                # pnpm's `//host/:@scope` outranks a token for a longer path on that host.
                if _is_for_scope(address, owning_scope, place, scope):
                    for_scope.append(credential._replace(owner=place))
            elif owner.startswith("//"):
                if host_in(owner) == host_in(place):
                    for_host.append(credential)
            elif owner == EVERY_REGISTRY:
                # As the weakest of all, it stands under the shortest form of the address.
                for_default.append(credential._replace(owner=f"//{host_in(place)}"))
            elif not owner:
                if is_default:
                    for_default.append(credential._replace(owner=place))
            elif owner == scope:
                for_scope.append(credential._replace(owner=place))
    return [*for_default, *for_host, *for_scope]


def _is_for_scope(address: str, owning_scope: str, place: str, scope: str) -> bool:
    if f"{address}{owning_scope}".isupper():  # as Python has a variable's name on Windows
        place = place.upper()
        scope = scope.upper()
    return f"@{owning_scope}" == scope and place.startswith(f"{address.rstrip('/')}/")


def _credentials_in(source: SettingsSource, env: Mapping[str, str]) -> Iterator[CredentialSetting]:
    for key, written in source.layer.values.items():
        if source.is_project:
            key = npmrc.expand(key, env)
        owner, _, name = key.rpartition(":")
        if name.lower() not in _NAMES:
            continue
        if source.is_project:
            value = npmrc.expand(written, env)
            # A token that is written out in the project is no secret from the project.
            needs_trust = source.links_outside or npmrc.uses_environment(written, env)
        else:
            # The environment's variables are filled in already.
            value = npmrc.expand(written, env) if source.file_variables.values else written
            # If the user tied it to no host, the project's settings choose where it goes.
            needs_trust = not owner.startswith("//")
        yield CredentialSetting(source.layer.source, owner, name, value, needs_trust)
