"""The errors, values and address helpers for HTTP.

Requests are made by `client`. It loads the requests library, which is slow to import, so
import it only when a request is due.
"""

from collections.abc import Callable, Mapping
from typing import BinaryIO, NamedTuple
from urllib.parse import urlsplit

from relhyg.errors import RelhygError

_DEFAULT_PORTS = {"http": 80, "https": 443}
_CA_FILE_VARIABLES = ("NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE", "REQUESTS_CA_BUNDLE")


class HttpError(RelhygError):
    """The server's answer cannot be used."""

    def __init__(self, message: str, hint: str = "", status: int = 0, body: bytes = b"") -> None:
        super().__init__(message, hint)
        self.status = status
        self.body = body


class Missing(HttpError):
    """The server has nothing at this address."""


class Denied(HttpError):
    """The server or the proxy wants a credential, or rejects the one that was sent."""


class RateLimited(HttpError):
    """The server wants fewer requests."""


class Unreachable(HttpError):
    """The server cannot be reached, or is failing."""


class Response(NamedTuple):
    status: int
    headers: Mapping[str, str]
    body: bytes


class Download(NamedTuple):
    """Where to put a body that is too large to hold in memory."""

    file: BinaryIO
    limit: int  # in bytes
    advance: Callable[[int, int], None]  # takes the bytes so far, and the total or else 0


class Credential(NamedTuple):
    authorization: str | None = None
    certificate: tuple[str, str] | None = None  # the files of a client certificate and its key

    def __repr__(self) -> str:
        """Hides the secret from tracebacks."""
        return "Credential(...)"


class Network(NamedTuple):
    """How to reach servers and whom to trust."""

    https_proxy: str | None = None
    http_proxy: str | None = None
    no_proxy: str = ""
    verify: bool = True
    ca_text: str | None = None  # replaces the default roots
    ca_files: tuple[str, ...] = ()  # added to the default roots

    @classmethod
    def from_env(cls, env: Mapping[str, str]) -> "Network":
        # Proxy variables count in any case. Sorting lets the lower-case name win, as it is last.
        lower_case = {}
        for name, value in sorted(env.items()):
            if value:
                lower_case[name.lower()] = value

        ca_files = []
        for name in _CA_FILE_VARIABLES:
            path = env.get(name)
            if path and path not in ca_files:
                ca_files.append(path)

        return cls(
            https_proxy=lower_case.get("https_proxy"),
            http_proxy=lower_case.get("http_proxy"),
            no_proxy=lower_case.get("no_proxy", ""),
            ca_files=tuple(ca_files),
        )

    def proxy_for(self, url: str) -> str | None:
        scheme, host, port = origin(url)
        if self._bypasses_proxy(host, port):
            return None
        if scheme == "https":
            return self.https_proxy
        return self.http_proxy

    def _bypasses_proxy(self, host: str, port: int) -> bool:
        """An entry of `no_proxy` covers a domain with its subdomains, and may name a port."""
        entries = self.no_proxy.lower().replace(",", " ").split()
        if "*" in entries:
            return True
        for entry in entries:
            domain = entry.lstrip("*.").removesuffix(f":{port}")
            if host == domain or host.endswith(f".{domain}"):
                return True
        return False


def origin(url: str) -> tuple[str, str, int]:
    """Returns the scheme, host and port. Raises ValueError unless this is a web address."""
    parts = urlsplit(url)
    if parts.scheme not in _DEFAULT_PORTS or not parts.hostname:
        raise ValueError("not an http or https address")
    port = parts.port or _DEFAULT_PORTS[parts.scheme]
    return parts.scheme, parts.hostname, port


def host_of(url: str) -> str:
    """Returns host and port as a browser writes them: lower case, no login, no default port."""
    scheme, host, port = origin(url)
    if ":" in host:  # an IPv6 address
        host = f"[{host}]"
    if port == _DEFAULT_PORTS[scheme]:
        return host
    return f"{host}:{port}"


def is_address(url: str) -> bool:
    try:
        origin(url)
    except ValueError:
        return False
    return True
