"""A loopback HTTP server that subclasses fill with behaviour."""

import contextlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


class Request(NamedTuple):
    method: str
    path: str
    headers: object
    body: bytes


class Reply(NamedTuple):
    status: int = 200
    body: object = b""  # bytes, or anything that JSON can hold
    headers: dict | None = None


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def respond(self):
        owner = self.server.owner
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(self.command, self.path, self.headers, body)
        owner.requests.append(request)
        with contextlib.suppress(OSError):
            reply = (owner.fault and owner.fault(request)) or owner.answer(request)
            if callable(reply):  # It writes to the socket itself.
                self.close_connection = True
                reply(self.wfile)
                return
            data = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
            self.send_response(reply.status)
            headers = {"Content-Type": "application/json", "Content-Length": len(data)}
            for name, value in (headers | (reply.headers or {})).items():
                self.send_header(name, str(value))
            self.end_headers()
            owner.send(self.wfile, data)

    do_GET = do_POST = do_PATCH = do_PUT = respond

    def log_message(self, *_):
        pass


class _Listener(ThreadingHTTPServer):
    request_queue_size = 256

    def handle_error(self, request, client_address):
        pass


class Server:
    """`fault`, if set, sees each request first and may answer it."""

    def __init__(self, tls=None):
        self.requests = []
        self.fault = None
        self.port = 0
        self.stopping = threading.Event()
        self._tls = tls
        self._listener = None

    @property
    def url(self):
        return f"{'https' if self._tls else 'http'}://127.0.0.1:{self.port}/"

    def answer(self, request):
        return Reply(404)

    def send(self, socket, data):
        socket.write(data)

    def hang(self, _request):
        return lambda _socket: self.stopping.wait(60)

    def start(self):
        self.stopping.clear()
        self._listener = _Listener(("127.0.0.1", self.port), _Handler)
        if self._tls:
            self._listener.socket = self._tls.wrap_socket(self._listener.socket, server_side=True)
        self._listener.owner = self
        self.port = self._listener.server_address[1]
        threading.Thread(target=self._listener.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def stop(self):
        self.stopping.set()
        if self._listener:
            self._listener.shutdown()
            self._listener.server_close()
            self._listener = None

    __enter__ = start

    def __exit__(self, *_):
        self.stop()
