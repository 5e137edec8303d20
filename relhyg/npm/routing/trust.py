"""Which hosts may receive a secret.

A pull request can rewrite a project's settings. So those settings cannot send a secret from the
environment, or a token of the user's, to a host that the user has not configured or allowed.
"""

from collections.abc import Iterable, Sequence
from functools import cached_property

from relhyg.npm import default_registry, npmrc, settings
from relhyg.npm.manager_version import Manager
from relhyg.npm.npmrc import Layer
from relhyg.npm.routing.dialects.source import SettingsSource
from relhyg.system import http
from relhyg.system.machine import Machine

PROXY_KEYS = ("proxy", "https-proxy")


class DefaultRegistry:
    """Where a manager turns if none of its settings names a registry. Asking may start it."""

    def __init__(self, manager: Manager, machine: Machine) -> None:
        self._manager = manager
        self._machine = machine

    @cached_property
    def url(self) -> str | None:
        own = default_registry.ask_manager(self._manager, self._machine)
        if own:
            return own
        # The manager is npm or is not installed, so the registry of npm counts.
        configured = settings.merge(npmrc.user_layers(self._machine)).get("registry")
        return configured or default_registry.ask_npm(self._machine)


class TrustedHosts:
    def __init__(
        self,
        sources: Sequence[SettingsSource],
        allowed: Sequence[str],
        default: DefaultRegistry,
        machine: Machine,
    ) -> None:
        self._machine = machine
        self._default = default
        self._hosts = _named_in(each.layer for each in sources if not each.is_project)
        for written in allowed:
            url = written if "//" in written else f"//{written}"
            self._hosts.add(host_in(url))

    def __contains__(self, host: str) -> bool:
        if not host:
            return False
        if host in self._hosts or host in self._named_for_npm:
            return True
        return host in (host_in(self._default.url or ""), self._default_of_npm)

    @cached_property
    def _named_for_npm(self) -> set[str]:
        """These show whom the user trusts, even if the project's manager does not read them."""
        return _named_in(npmrc.user_layers(self._machine))

    @cached_property
    def _default_of_npm(self) -> str:
        return host_in(default_registry.ask_npm(self._machine) or "")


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


def _named_in(layers: Iterable[Layer]) -> set[str]:
    """Returns the hosts that have a credential, or serve as a registry or proxy."""
    hosts = set()
    for layer in layers:
        for key, value in layer.values.items():
            if key.startswith("//"):
                hosts.add(host_in(key.rpartition(":")[0].partition(":@")[0]))
            elif key.endswith(("registry", *PROXY_KEYS)):
                hosts.add(host_in(value))
    return hosts
