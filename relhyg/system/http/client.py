"""Requests with a deadline, a size cap, retries, and credentials that stay on their own host."""

import contextlib
import ssl
import threading
import time
from collections.abc import Iterator, Mapping
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.parse import urljoin

import requests
import urllib3
from requests.adapters import HTTPAdapter

from relhyg import __version__
from relhyg.system import files
from relhyg.system.http import (
    Credential,
    Denied,
    HttpError,
    Missing,
    Network,
    RateLimited,
    Response,
    Unreachable,
    host_of,
    origin,
)

TRIES = 5
FIRST_PAUSE = 0.1
SECONDARY_LIMIT_PAUSE = 60  # what GitHub asks for when it names no time
MAX_REDIRECTS = 10
MAX_BODY = 128 * files.MIB
CONNECTIONS = 64
ANONYMOUS = Credential()
_RETRIED = {408, 420, 429}
_REDIRECTS = {301, 302, 303, 307, 308}


class _Reset(Unreachable):
    """The connection broke midway, which is worth another try."""


class Client:
    """Safe to share between threads. `deadline` is monotonic time; `timeout` is for silence."""

    def __init__(self, network: Network, deadline: float, timeout: float) -> None:
        self._network = network
        self.deadline = deadline
        self._timeout = timeout
        self._adapters: dict[tuple[str, str] | None, _Adapter] = {}

    def request(
        self,
        url: str,
        headers: Mapping[str, str],
        credential: Credential = ANONYMOUS,
        method: str = "GET",
        body: bytes | None = None,
        retry_5xx: bool = True,
    ) -> Response:
        """A 2xx or 304 response; else an HttpError. Only with `retry_5xx` is a 5xx tried again."""
        home = origin(url)
        for _ in range(MAX_REDIRECTS):
            # Once a redirect has left home, the credential does not come back with a later one.
            credential = credential if origin(url) == home else ANONYMOUS
            response = self._persist(method, url, headers, credential, body, retry_5xx)
            if response.status not in _REDIRECTS or "location" not in response.headers:
                return _checked(response, url)
            url = _redirected(url, response.headers["location"])
        raise HttpError(f"{host_of(url)} redirected more than {MAX_REDIRECTS} times")

    def _persist(
        self,
        method: str,
        url: str,
        headers: Mapping[str, str],
        credential: Credential,
        body: bytes | None,
        retry_5xx: bool,
    ) -> Response:
        # A POST that failed midway may have taken effect, so it is repeated only if refused.
        repeatable = method != "POST"
        for attempt in range(TRIES - 1):
            pause = FIRST_PAUSE * 2**attempt
            try:
                response = self._send(method, url, headers, credential, body)
            except _Reset:
                if not repeatable:
                    raise
            else:
                failed = response.status in _RETRIED or (retry_5xx and response.status >= 500)
                pause = max(pause, _requested_pause(response) or 0)
                hopeful = _is_rate_limited(response) or (failed and repeatable)
                if not hopeful or time.monotonic() + pause > self.deadline:
                    return response
            time.sleep(pause)
        return self._send(method, url, headers, credential, body)

    def _send(
        self,
        method: str,
        url: str,
        headers: Mapping[str, str],
        credential: Credential,
        body: bytes | None,
    ) -> Response:
        limit = min(self.deadline, time.monotonic() + self._timeout)
        headers = {"User-Agent": f"relhyg/{__version__}", "Accept-Encoding": "gzip", **headers}
        if credential.authorization:
            headers["Authorization"] = credential.authorization
        proxy = self._network.proxy_for(url)
        if credential.certificate not in self._adapters:
            fresh = _Adapter(self._network, credential.certificate)
            self._adapters.setdefault(credential.certificate, fresh)
        with _translated_errors(url):
            if limit <= time.monotonic():
                raise TimeoutError
            # No Session: it would add cookies, .netrc and the process's own proxy settings.
            request = requests.PreparedRequest()
            request.prepare(method, url, headers, data=body)
            with self._adapters[credential.certificate].send(
                request,
                stream=True,
                timeout=limit - time.monotonic(),
                proxies={"all": proxy} if proxy else {},
            ) as answer:
                return Response(
                    answer.status_code, answer.headers, _read(answer, url, self.deadline)
                )


class _Adapter(HTTPAdapter):
    """Shares one TLS context: requests would load the roots again for each connection."""

    def __init__(self, network: Network, certificate: tuple[str, str] | None) -> None:
        super().__init__(pool_maxsize=CONNECTIONS)
        self._network = network
        self._certificate = certificate
        self._context: ssl.SSLContext | None = None
        self._lock = threading.Lock()

    def cert_verify(self, conn: Any, url: str, verify: Any, cert: Any) -> None:
        """The context already holds the roots and the client certificate."""

    def build_connection_pool_key_attributes(
        self, request: requests.PreparedRequest, verify: Any, cert: Any = None
    ) -> tuple[Any, Any]:
        host, _ = super().build_connection_pool_key_attributes(request, verify, cert)
        if host["scheme"] != "https":
            return host, {}
        with self._lock:
            self._context = self._context or _tls_context(self._network, self._certificate)
        return host, {"ssl_context": self._context, "cert_reqs": self._context.verify_mode}


def _tls_context(network: Network, certificate: tuple[str, str] | None) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    try:
        if not network.verify:
            context.check_hostname = False
            context.verify_mode = ssl.CERT_NONE
            urllib3.disable_warnings(urllib3.exceptions.InsecureRequestWarning)
        elif network.ca_text:
            context.load_verify_locations(cadata=network.ca_text.encode("ascii", "ignore").decode())
        else:
            context.load_verify_locations(requests.utils.DEFAULT_CA_BUNDLE_PATH)
            for path in network.ca_files:
                with contextlib.suppress(FileNotFoundError):  # as in Node
                    context.load_verify_locations(path)
        if certificate:
            context.load_cert_chain(*certificate, password="")
    except OSError as error:
        message = f"the CA or client certificate cannot be loaded ({error.strerror or error})"
        raise Unreachable(message) from None
    return context


def _read(answer: requests.Response, url: str, limit: float) -> bytes:
    chunks, total = [], 0
    # read1 returns what has arrived, so a trickle cannot outlast the limit.
    while chunk := answer.raw.read1(256 * 1024, decode_content=True):
        chunks.append(chunk)
        total += len(chunk)
        if total > MAX_BODY:
            raise HttpError(f"{host_of(url)} sent more than the limit of {files.size(MAX_BODY)}")
        if time.monotonic() > limit:
            raise TimeoutError
    return b"".join(chunks)


@contextlib.contextmanager
def _translated_errors(url: str) -> Iterator[None]:
    """The libraries' own messages can quote a header or a proxy's password, so none is kept."""
    try:
        yield
    except (OSError, ValueError, urllib3.exceptions.HTTPError) as error:
        raise _translate(error, host_of(url)) from None


def _translate(error: Exception, host: str) -> HttpError:
    cause: BaseException = error
    while deeper := cause.__cause__ or cause.__context__:
        cause = deeper
    detail = f" ({cause.strerror})" if isinstance(cause, OSError) and cause.strerror else ""
    if isinstance(cause, TimeoutError):
        return Unreachable(f"{host} did not answer in time")
    if isinstance(cause, ssl.SSLCertVerificationError):
        return Unreachable(f"the certificate of {host} is not trusted ({cause.verify_message})")
    if isinstance(error, requests.exceptions.ProxyError):
        return Unreachable(f"the proxy did not connect to {host}{detail}")
    if isinstance(error, requests.exceptions.InvalidSchema | requests.exceptions.InvalidProxyURL):
        return Unreachable(f"the proxy for {host} is not an http or https address")
    if isinstance(error, ValueError):
        return Unreachable(f"the address or credential for {host} holds invalid characters")
    if isinstance(error, urllib3.exceptions.DecodeError):
        return HttpError(f"{host} sent damaged data")
    if isinstance(error, urllib3.exceptions.ProtocolError) or isinstance(
        cause, ConnectionResetError | ConnectionAbortedError | BrokenPipeError
    ):
        return _Reset(f"{host} broke off the connection")
    return Unreachable(f"cannot connect to {host}{detail}")


def _redirected(url: str, location: str) -> str:
    try:
        target = urljoin(url, location)
        origin(target)
    except ValueError:
        raise HttpError(f"{host_of(url)} redirected to an invalid address") from None
    return target


def _is_rate_limited(response: Response) -> bool:
    return response.status == 429 or (
        response.status == 403 and _requested_pause(response) is not None
    )


def _requested_pause(response: Response) -> float | None:
    headers = response.headers
    with contextlib.suppress(ValueError, KeyError, OverflowError):
        if after := headers.get("retry-after"):
            if after.isdigit():
                return float(after)
            return parsedate_to_datetime(after).timestamp() - time.time()
        if headers["x-ratelimit-remaining"] == "0":
            return int(headers["x-ratelimit-reset"]) - time.time()
    is_secondary = response.status in (403, 429) and b"secondary rate limit" in response.body
    return SECONDARY_LIMIT_PAUSE if is_secondary else None


def _checked(response: Response, url: str) -> Response:
    status = response.status
    if 200 <= status < 300 or status == 304:
        return response
    kind, words = HttpError, "refused the request"
    if _is_rate_limited(response):
        kind, words = RateLimited, "is limiting requests"
    elif status in (401, 403, 407):
        kind, words = Denied, "denied access"
    elif status in (404, 410):
        kind, words = Missing, "found nothing"
    elif status >= 500 or status in _RETRIED:
        kind, words = Unreachable, "is failing"
    raise kind(f"{host_of(url)} {words} (HTTP {status})", status=status, body=response.body)
