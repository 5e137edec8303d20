"""Listens to OpenCode 1's events. It reports many plugin errors there, and repeats none."""

import contextlib
import json
import threading
import time
from collections.abc import Iterator

from relhyg.errors import RelhygError
from relhyg.formats import parsed
from relhyg.system.http.loopback import LoopbackServer

SUBSCRIBE_SECONDS = 20
_ECHO_SECONDS = 0.005
_LAST_MESSAGE = "relhyg has seen all events"


class EventListener:
    """Its methods block until the host answers, and raise OSError if it goes away."""

    def __init__(self, server: LoopbackServer) -> None:
        self.errors: list[str] = []  # as they come
        self._server = server
        self._is_subscribed = threading.Event()
        self._has_seen_last_message = False
        self._is_done = threading.Event()

    def start(self) -> None:
        """The host's greeting is no use: some send none, and some send it before they subscribe."""
        lines = self._server.lines("/global/event")
        threading.Thread(target=self._listen, args=(lines,), daemon=True).start()

    def confirm_subscription(self) -> None:
        """Causes events until one arrives. Disposing loads no plugin, and nothing is open yet."""
        deadline = time.monotonic() + SUBSCRIBE_SECONDS
        while True:
            status, _ = self._server.request("/global/dispose", b"")
            if self._is_subscribed.wait(_ECHO_SECONDS):
                return
            if status != 200 or time.monotonic() > deadline:
                raise RelhygError("it sends no events, so a plugin's errors cannot be seen")

    def catch_up(self) -> None:
        """Events arrive in order, so once one of our own is back, all before it are here."""
        toast = json.dumps({"message": _LAST_MESSAGE, "variant": "info"}).encode()
        self._server.request("/tui/show-toast", toast)
        self._is_done.wait()
        # The oldest hosts have no such stream, so only a confirmed one can break off.
        if self._is_subscribed.is_set() and not self._has_seen_last_message:
            raise ConnectionError("the events broke off")

    def _listen(self, lines: Iterator[bytes]) -> None:
        with contextlib.suppress(OSError):
            for line in lines:
                self._take(line)
        self._is_done.set()

    def _take(self, line: bytes) -> None:
        try:
            event = parsed.table(json.loads(line.removeprefix(b"data:")), "payload")
        except (ValueError, RecursionError):
            return
        if event.get("type") == "global.disposed":
            self._is_subscribed.set()
        elif event.get("type") == "session.error":
            message = parsed.text_at(event, "properties", "error", "data", "message")
            self.errors.append(message or "")
        elif parsed.text_at(event, "properties", "message") == _LAST_MESSAGE:
            self._has_seen_last_message = True
            self._is_done.set()
