"""One deadline holds for a whole request, however slowly each stage of it goes."""

import contextlib
import socket
import ssl
import threading
import time

import pytest
import trustme

from relhyg.system import http
from relhyg.system.http import client
from tests.support.server import Reply, Server

HEADERS = b"HTTP/1.1 200 OK\r\nX-Slow: "
TLS_RECORD = b"\x16\x03\x03\x3f\xff"
# A gzip header that announces a file name, and so unpacks to nothing for as long as that lasts.
GZIP = b"HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\n\r\n\x1f\x8b\x08\x08\0\0\0\0\0\x03"


@contextlib.contextmanager
def trickling(opening, tls=None):
    """Yields the port of a server that sends `opening`, and then a byte at a time for 20 s."""
    done = threading.Event()

    def serve():
        with contextlib.suppress(OSError):
            connection, _ = listener.accept()
            if tls:
                connection = tls.wrap_socket(connection, server_side=True)
            with connection:
                connection.recv(65536)
                connection.sendall(opening)
                for _ in range(1000):
                    if done.wait(0.02):
                        return
                    connection.sendall(b"a")

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        yield listener.getsockname()[1]
        done.set()


def assert_gives_up(url, **network):
    started = time.monotonic()
    with pytest.raises(http.Unreachable, match="in time"):
        client.Client(http.Network(**network), started + 0.5, 30).request(url, {})
    assert time.monotonic() - started < 10


@pytest.mark.parametrize(
    ("scheme", "opening"),
    [("http", HEADERS), ("http", GZIP), ("https", TLS_RECORD)],
    ids=["headers", "gzip", "handshake"],
)
def test_a_slow_server(scheme, opening):
    with trickling(opening) as port:
        assert_gives_up(f"{scheme}://127.0.0.1:{port}/")


def test_slow_headers_inside_tls():
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    trustme.CA().issue_cert("127.0.0.1").configure_cert(context)
    with trickling(HEADERS, context) as port:
        assert_gives_up(f"https://127.0.0.1:{port}/", verify=False)


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_a_slow_proxy(scheme):
    with trickling(HEADERS) as port:
        proxy = f"http://127.0.0.1:{port}"
        assert_gives_up(f"{scheme}://127.0.0.1:{port}/", http_proxy=proxy, https_proxy=proxy)


def test_a_stuck_name_look_up(monkeypatch):
    released = threading.Event()

    def look_up(*_):
        released.wait(20)
        raise socket.gaierror

    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    assert_gives_up("http://localhost/")
    released.set()


def test_ten_redirects_are_followed_and_no_more():
    def count_down(request):
        left = int(request.path[1:])
        return Reply(302, headers={"Location": f"/{left - 1}"}) if left else Reply(200, b"end")

    with Server() as server:
        server.fault = count_down
        asker = client.Client(http.Network(), time.monotonic() + 30, 30)
        assert asker.request(f"{server.url}10", {}).body == b"end"
        with pytest.raises(http.HttpError, match="more than 10 times"):
            asker.request(f"{server.url}11", {})
