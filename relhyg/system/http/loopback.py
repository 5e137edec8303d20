"""Talks to a server that relhyg itself started on this machine. No proxy or retry applies."""

import contextlib
import http.client
import socket
from collections.abc import Iterator, Mapping

from relhyg.system import files

ADDRESS = "127.0.0.1"
_MAX_BODY = 16 * files.MIB


def free_port() -> int:
    with socket.create_server((ADDRESS, 0)) as listener:
        return int(listener.getsockname()[1])


class LoopbackServer:
    """A request waits until the caller ends the server. Every failure is an OSError."""

    def __init__(self, port: int, headers: Mapping[str, str]) -> None:
        self._port = port
        self._headers = {**headers, "Content-Type": "application/json"}

    def request(self, path: str, body: bytes | None = None) -> tuple[int, bytes]:
        """Returns the status and the body. With a body the request is a POST."""
        with _response(self._send(path, body)) as response:
            return response.status, response.read(_MAX_BODY)

    def lines(self, path: str) -> Iterator[bytes]:
        """Sends the request at once. Only reading the lines waits for an answer."""
        return _lines(self._send(path, None))

    def _send(self, path: str, body: bytes | None) -> http.client.HTTPConnection:
        connection = http.client.HTTPConnection(ADDRESS, self._port)
        try:
            connection.request("GET" if body is None else "POST", path, body, self._headers)
        except OSError:
            connection.close()
            raise
        return connection


def _lines(connection: http.client.HTTPConnection) -> Iterator[bytes]:
    with _response(connection) as response:
        while line := response.readline(_MAX_BODY):
            yield line


@contextlib.contextmanager
def _response(connection: http.client.HTTPConnection) -> Iterator[http.client.HTTPResponse]:
    try:
        yield connection.getresponse()
    except http.client.HTTPException as error:
        raise ConnectionError(type(error).__name__) from None
    finally:
        connection.close()
