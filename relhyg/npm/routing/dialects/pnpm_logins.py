"""pnpm's `_auth` setting: `{address: {scope: {authToken: ...}}}`, where `@` is every scope."""

from collections.abc import Mapping
from typing import Any

from relhyg.formats import parsed
from relhyg.npm.routing.dialects import source


def tokens(auth: Mapping[str, Any]) -> dict[str, str]:
    values = {}
    for url, by_scope in auth.items():
        for scope, login in parsed.table(by_scope).items():
            prefix = source.address_prefix(url) + source.registry_prefix(scope)
            values.update(source.translate(login, {"authToken": "_authToken"}, prefix))
    return values


def routes(auth: Mapping[str, Any], declared: Mapping[str, str]) -> dict[str, str]:
    """Returns the registries that the logins imply, given those that the settings declare."""
    values = {}
    for_every_scope = []
    for url, by_scope in auth.items():
        for scope in parsed.table(by_scope):
            if scope == "@":
                for_every_scope.append(str(url).rstrip("/"))
            else:
                values[f"{source.scope_prefix(scope)}registry"] = str(url)

    # A login for a scope's registry does not make that registry the default one.
    of_scopes = set()
    for key, url in declared.items():
        if key.startswith("@") and key.endswith(":registry") and key not in values:
            of_scopes.add(url.rstrip("/"))
    candidates = [url for url in for_every_scope if url not in of_scopes]
    # Nor does one of several logins replace a declared default.
    if len(candidates) == 1 or (candidates and "registry" not in declared):
        values["registry"] = candidates[-1]
    return values
