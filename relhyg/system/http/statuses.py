"""What a response's status and headers mean: success, a redirect, a rate limit or a failure."""

import contextlib
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime

from relhyg.system.http import (
    Denied,
    HttpError,
    Missing,
    RateLimited,
    Response,
    Unreachable,
    host_of,
)

# The statuses below 500 that may pass if the request is sent again.
TEMPORARY = {408, 420, 429}
# The seconds that GitHub asks clients to wait when its secondary rate limit names no time.
SECONDARY_LIMIT_PAUSE = 60
_REDIRECTS = {301, 302, 303, 307, 308}


def is_redirect(response: Response) -> bool:
    return response.status in _REDIRECTS and "location" in response.headers


def is_rate_limited(response: Response) -> bool:
    if response.status == 403:
        # GitHub answers 403 both to deny access and to limit requests.
        return requested_pause(response) is not None
    return response.status == 429


def requested_pause(response: Response) -> float | None:
    """Returns the seconds that the server asks us to wait, or None if it does not ask."""
    # A header that is missing or malformed asks for nothing.
    with contextlib.suppress(ValueError, KeyError, OverflowError):
        pause = _pause_in_headers(response.headers)
        if pause is not None:
            return pause
    if response.status in (403, 429) and b"secondary rate limit" in response.body:
        return SECONDARY_LIMIT_PAUSE
    return None


def _pause_in_headers(headers: Mapping[str, str]) -> float | None:
    retry_after = headers.get("retry-after", "")  # It holds either seconds or a date.
    if retry_after.isdigit():
        return float(retry_after)
    if retry_after:
        return parsedate_to_datetime(retry_after).timestamp() - time.time()
    if headers.get("x-ratelimit-remaining") == "0":
        return int(headers["x-ratelimit-reset"]) - time.time()
    return None


def raise_if_failed(response: Response, url: str) -> None:
    """Raises the matching HttpError, unless the status is 2xx or 304."""
    status = response.status
    if 200 <= status < 300 or status == 304:
        return
    error_type, wording = _classify_failure(response)
    message = f"{host_of(url)} {wording} (HTTP {status})"
    raise error_type(message, status=status, body=response.body)


def _classify_failure(response: Response) -> tuple[type[HttpError], str]:
    if is_rate_limited(response):
        return RateLimited, "is limiting requests"
    if response.status in (401, 403, 407):
        return Denied, "denied access"
    if response.status in (404, 410):
        return Missing, "found nothing"
    if response.status >= 500 or response.status in TEMPORARY:
        return Unreachable, "is failing"
    return HttpError, "refused the request"
