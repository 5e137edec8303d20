"""Makes requests under a deadline, with retries, and keeps each credential on its own host."""

import time
from collections.abc import Mapping
from urllib.parse import urljoin

from relhyg.system import files
from relhyg.system.http import (
    Credential,
    Download,
    HttpError,
    Network,
    Response,
    host_of,
    origin,
    statuses,
)
from relhyg.system.http.transport import BrokenConnection, HttpRequest, Transport

TRIES = 5
FIRST_PAUSE = 0.1
MAX_REDIRECTS = 10
MAX_BODY = 128 * files.MIB
ANONYMOUS = Credential()


class Client:
    """An HTTP client that threads can share.

    `deadline` is the `time.monotonic()` by which all its requests must end. `timeout` is how
    many seconds a server may stay silent.
    """

    def __init__(self, network: Network, deadline: float, timeout: float) -> None:
        self.deadline = deadline
        self._transport = Transport(network, timeout, MAX_BODY)

    def request(
        self,
        url: str,
        headers: Mapping[str, str],
        credential: Credential = ANONYMOUS,
        method: str = "GET",
        body: bytes | None = None,
        retry_5xx: bool = True,
        download: Download | None = None,
    ) -> Response:
        """Follows redirects and returns a 2xx or 304 response, or raises an HttpError.

        With `download`, the body of a 200 response goes there and not into the response.
        """
        first_origin = origin(url)
        for _ in range(1 + MAX_REDIRECTS):
            if origin(url) != first_origin:
                # It stays dropped even if a later redirect leads back to the first host.
                credential = ANONYMOUS
            request = HttpRequest(method, url, headers, credential, body, download)
            response = self._send_with_retries(request, retry_5xx)
            if not statuses.is_redirect(response):
                statuses.raise_if_failed(response, url)
                return response
            url = _redirect_target(url, response.headers["location"])
        raise HttpError(f"{host_of(url)} redirected more than {MAX_REDIRECTS} times")

    def _send_with_retries(self, request: HttpRequest, retry_5xx: bool) -> Response:
        for attempt in range(TRIES - 1):
            pause = FIRST_PAUSE * 2**attempt
            try:
                response = self._transport.send(request, self.deadline)
            except BrokenConnection:
                if not request.is_repeatable or time.monotonic() + pause > self.deadline:
                    raise
                time.sleep(pause)
                continue

            if not _is_worth_retrying(request, response, retry_5xx):
                return response
            requested_pause = statuses.requested_pause(response)
            if requested_pause is not None:
                pause = max(pause, requested_pause)
            if time.monotonic() + pause > self.deadline:
                return response
            time.sleep(pause)

        # The outcome of the last try stands, whatever it is.
        return self._transport.send(request, self.deadline)


def _is_worth_retrying(request: HttpRequest, response: Response, retry_5xx: bool) -> bool:
    if statuses.is_rate_limited(response):
        return True  # The server did nothing, so even a POST can be sent again.
    if not request.is_repeatable:
        return False
    if response.status >= 500:
        return retry_5xx
    return response.status in statuses.TEMPORARY


def _redirect_target(url: str, location: str) -> str:
    try:
        target = urljoin(url, location)
        origin(target)
    except ValueError:
        raise HttpError(f"{host_of(url)} redirected to an invalid address") from None
    return target
