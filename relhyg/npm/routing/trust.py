"""Which hosts may receive a secret.

A pull request can rewrite a project's settings. So those settings cannot send a secret from the
environment, or a token of the user's, to a host that the user has not configured or allowed.
"""

from collections.abc import Sequence
from functools import cached_property

from relhyg.npm import default_registry
from relhyg.npm.routing.dialects.source import SettingsSource
from relhyg.system import http
from relhyg.system.machine import Machine

PROXY_KEYS = ("proxy", "https-proxy")


class TrustedHosts:
    def __init__(
        self, sources: Sequence[SettingsSource], allowed: Sequence[str], machine: Machine
    ) -> None:
        self._machine = machine
        self._hosts = _configured_by_user(sources)
        for written in allowed:
            url = written if "//" in written else f"//{written}"
            self._hosts.add(host_in(url))

    def __contains__(self, host: str) -> bool:
        if not host:
            return False
        if host in self._hosts:
            return True
        return host == host_in(self.npm_default_registry or "")

    @cached_property
    def npm_default_registry(self) -> str | None:
        """Finding this out may start npm, so it is left until it is needed."""
        return default_registry.ask_npm(self._machine)


def host_in(url: str) -> str:
    """Returns the host of an address, which may start with `//`. Anything else has none."""
    if url.startswith("//"):
        url = f"https:{url}"
    if not http.is_address(url):
        return ""
    return http.host_of(url)


def withheld_message(what: str, host: str = "") -> str:
    """Says what was not sent and how to allow it. Omit a host that may hold a variable's value."""
    cause = f"only the project names {host or 'that host'}"
    remedy = f"pass --allow-host {host or 'HOST'} or set RELHYG_ALLOW_HOST"
    return f"{what} was not used, as {cause}; to trust it, {remedy}"


def _configured_by_user(sources: Sequence[SettingsSource]) -> set[str]:
    """Returns the hosts for which the user has a credential, or uses as a registry or proxy."""
    hosts = set()
    for source in sources:
        if source.is_project:
            continue
        for key, value in source.layer.values.items():
            if key.startswith("//"):
                hosts.add(host_in(key.rpartition(":")[0]))
            elif key.endswith(("registry", *PROXY_KEYS)):
                hosts.add(host_in(value))
    return hosts
