"""Listens to OpenCode 1's events. It reports many plugin errors there, and repeats none."""

import contextlib
import json
import threading
from collections.abc import Iterator

from relhyg.errors import RelhygError
from relhyg.formats import parsed
from relhyg.system.http.loopback import LoopbackServer

_ECHO_SECONDS = 0.005
_LAST_MESSAGE = "relhyg has seen all events"


class EventListener:
    def __init__(self, server: LoopbackServer) -> None:
        self.errors: list[str] = []  # as they come
        self.is_subscribed = threading.Event()  # Only `provoke` leads to it.
        self._server = server
        self._has_echo = threading.Event()
        self._has_seen_last_message = False
        self._is_done = threading.Event()

    def start(self) -> None:
        """The host's greeting is no use: some send none, and some send it before they subscribe."""
        try:
            lines = self._server.lines("/global/event")
        except OSError:
            lines = iter(())  # The host has gone away, which the next step finds out.
        threading.Thread(target=self._listen, args=(lines,), daemon=True).start()

    def provoke(self) -> None:
        """Causes events in the background until one arrives."""
        threading.Thread(target=self._provoke, daemon=True).start()

    def catch_up(self) -> None:
        """Events arrive in order, so once one of our own is back, all before it are here."""
        toast = json.dumps({"message": _LAST_MESSAGE, "variant": "info"}).encode()
        status, _ = self._server.request("/tui/show-toast", toast)
        # A plugin whose event hook throws causes a 500, but the event is still sent.
        is_refused = 400 <= status < 500
        if not is_refused:
            self._is_done.wait()
        # The oldest hosts have no such stream, so only a confirmed one can break off.
        if self.is_subscribed.is_set() and not self._has_seen_last_message:
            raise RelhygError("its events broke off")

    def _provoke(self) -> None:
        # Disposing of the open projects loads no plugin, and none is open yet.
        with contextlib.suppress(OSError):
            while not self._has_echo.wait(_ECHO_SECONDS):
                self._server.request("/global/dispose", b"")
            # Not sooner: a request still under way would make the host set each plugin up twice.
            self.is_subscribed.set()

    def _listen(self, lines: Iterator[bytes]) -> None:
        with contextlib.suppress(OSError):
            for line in lines:
                self._take(line)
        self._is_done.set()

    def _take(self, line: bytes) -> None:
        event = parsed.table(parsed.json_or_none(line.removeprefix(b"data:")), "payload")
        if event.get("type") == "global.disposed":
            self._has_echo.set()
        elif event.get("type") == "session.error":
            message = parsed.text_at(event, "properties", "error", "data", "message")
            self.errors.append(message or "")
        elif parsed.text_at(event, "properties", "message") == _LAST_MESSAGE:
            self._has_seen_last_message = True
            self._is_done.set()
