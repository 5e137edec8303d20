"""HTTP's plain values. `client` loads requests, which is slow: import it when a request is due."""

from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import urlsplit

from relhyg.errors import RelhygError


class HttpError(RelhygError):
    """The server's answer cannot be used."""

    def __init__(self, message: str, hint: str = "", status: int = 0, body: bytes = b"") -> None:
        super().__init__(message, hint)
        self.status = status
        self.body = body


class Missing(HttpError):
    pass


class Denied(HttpError):
    pass


class RateLimited(HttpError):
    pass


class Unreachable(HttpError):
    pass


class Response(NamedTuple):
    status: int
    headers: Mapping[str, str]
    body: bytes


class Credential(NamedTuple):
    authorization: str | None = None
    certificate: tuple[str, str] | None = None  # the files of a client certificate and its key

    def __repr__(self) -> str:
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
        lower = {key.lower(): value for key, value in sorted(env.items()) if value}
        variables = ("NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE", "REQUESTS_CA_BUNDLE")
        return cls(
            https_proxy=lower.get("https_proxy"),
            http_proxy=lower.get("http_proxy"),
            no_proxy=lower.get("no_proxy", ""),
            ca_files=tuple(dict.fromkeys(env[name] for name in variables if env.get(name))),
        )

    def proxy_for(self, url: str) -> str | None:
        scheme, host, port = origin(url)
        for entry in self.no_proxy.lower().replace(",", " ").split():
            suffix = entry.lstrip("*.").removesuffix(f":{port}")
            if entry == "*" or f".{host}".endswith(f".{suffix}"):
                return None
        return self.https_proxy if scheme == "https" else self.http_proxy


def origin(url: str) -> tuple[str, str, int]:
    """Raises ValueError unless this is a web address."""
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise ValueError("not an http or https address")
    return parts.scheme, parts.hostname, parts.port or (443 if parts.scheme == "https" else 80)


def host_of(url: str) -> str:
    """Host and port as a browser writes them: lower case, no password, no default port."""
    scheme, host, port = origin(url)
    host = f"[{host}]" if ":" in host else host
    return host if (scheme, port) in (("https", 443), ("http", 80)) else f"{host}:{port}"


def is_address(url: str) -> bool:
    try:
        origin(url)
    except ValueError:
        return False
    return True
