"""Sends one request and reads its response, with no retries and no redirects."""

import ssl
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import requests
import urllib3

from relhyg import __version__
from relhyg.errors import RelhygError
from relhyg.system import files, known_secrets, parallel
from relhyg.system.http import (
    Credential,
    Download,
    HttpError,
    Network,
    Response,
    Unreachable,
    host_of,
)
from relhyg.system.http.tls import TlsAdapter

_CHUNK_SIZE = 256 * 1024


class BrokenConnection(Unreachable):
    """The connection broke midway, so another try may succeed."""


@dataclass(frozen=True)
class HttpRequest:
    method: str
    url: str
    headers: Mapping[str, str]
    credential: Credential
    body: bytes | None
    download: Download | None = None

    @property
    def is_repeatable(self) -> bool:
        """A POST that failed midway may have taken effect, so it is not safe to send again."""
        return self.method != "POST"


class Transport:
    """Holds the open connections. Threads can share it.

    It uses no `requests.Session`, which would add cookies, `.netrc` and the proxy settings of
    this process.
    """

    def __init__(self, network: Network, timeout: float, max_body: int) -> None:
        self._network = network
        self._timeout = timeout
        self._max_body = max_body
        self._adapters: dict[tuple[str, str] | None, TlsAdapter] = {}

    def send(self, request: HttpRequest, deadline: float) -> Response:
        """Returns the response whatever its status, or raises an HttpError if none came whole."""
        # A socket's timeout starts anew with each byte, and does not cover the DNS look-up. So
        # the only way to hold the deadline at every stage is to wait from another thread.
        wait_for_response = parallel.begin(lambda: self._exchange(request, deadline), deadline)
        try:
            return wait_for_response()
        except (OSError, ValueError, urllib3.exceptions.HTTPError) as error:
            raise _explain(error, host_of(request.url)) from None

    def _exchange(self, request: HttpRequest, deadline: float) -> Response:
        timeout = min(self._timeout, deadline - time.monotonic())
        if timeout <= 0:
            raise TimeoutError

        proxies = {}
        proxy = self._network.proxy_for(request.url)
        if proxy:
            proxies["all"] = proxy

        adapter = self._adapter_for(request.credential.certificate)
        prepared = _prepare(request)
        with adapter.send(prepared, stream=True, timeout=timeout, proxies=proxies) as answer:
            if request.download and answer.status_code == 200:
                _save_body(answer, request.url, deadline, request.download)
                body = b""
            else:
                body = b"".join(_chunks(answer, request.url, deadline, self._max_body))
            return Response(answer.status_code, answer.headers, body)

    def _adapter_for(self, certificate: tuple[str, str] | None) -> TlsAdapter:
        """Each client certificate gets connections of its own."""
        if certificate not in self._adapters:
            # If two threads get here at once, `setdefault` lets the first one win.
            self._adapters.setdefault(certificate, TlsAdapter(self._network, certificate))
        return self._adapters[certificate]


def _chunks(answer: requests.Response, url: str, deadline: float, limit: int) -> Iterator[bytes]:
    size = 0
    # `read1` returns whatever has arrived, so a slow trickle is given up at the deadline.
    while chunk := answer.raw.read1(_CHUNK_SIZE, decode_content=True):
        size += len(chunk)
        if size > limit:
            raise HttpError(f"{host_of(url)} sent more than the limit of {files.size(limit)}")
        if time.monotonic() > deadline:
            raise TimeoutError
        yield chunk


def _save_body(answer: requests.Response, url: str, deadline: float, download: Download) -> None:
    total = answer.raw.length_remaining or 0
    # An earlier try may have left a part.
    download.file.seek(0)
    download.file.truncate()
    for chunk in _chunks(answer, url, deadline, download.limit):
        try:
            download.file.write(chunk)
        except OSError as error:
            # As an OSError it would be taken for a fault of the connection.
            raise RelhygError(f"the download cannot be saved ({error.strerror})") from None
        download.advance(download.file.tell(), total)


def _prepare(request: HttpRequest) -> requests.PreparedRequest:
    headers = {"User-Agent": f"relhyg/{__version__}", "Accept-Encoding": "gzip"}
    headers.update(request.headers)
    if request.credential.authorization:
        headers["Authorization"] = request.credential.authorization
        known_secrets.remember(request.credential.authorization.partition(" ")[2])
    prepared = requests.PreparedRequest()
    prepared.prepare(request.method, request.url, headers, data=request.body)
    return prepared


def _explain(error: Exception, host: str) -> HttpError:
    """Puts a library's error in our own words, as its text can quote a token or a password."""
    cause = _root_cause(error)
    detail = ""
    if isinstance(cause, OSError) and cause.strerror:
        detail = f" ({cause.strerror})"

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

    was_cut_short = isinstance(error, urllib3.exceptions.ProtocolError)
    was_reset = isinstance(cause, ConnectionResetError | ConnectionAbortedError | BrokenPipeError)
    if was_cut_short or was_reset:
        return BrokenConnection(f"{host} broke off the connection")
    return Unreachable(f"cannot connect to {host}{detail}")


def _root_cause(error: BaseException) -> BaseException:
    """Finds the system's own error, which requests and urllib3 wrap in several layers."""
    while True:
        wrapped = error.__cause__ or error.__context__
        if wrapped is None or isinstance(error, TimeoutError):
            return error
        error = wrapped
