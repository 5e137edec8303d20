"""Asks a running host to load its plugins, and collects what it says about them."""

import contextlib
import json
import threading
from typing import Any, NamedTuple

from relhyg.formats import parsed
from relhyg.system.http.loopback import LoopbackServer

_FENCE = "relhyg has seen all events"
_FENCE_SECONDS = 2


class HostReply(NamedTuple):
    server_error: str | None = None  # if the host's own request handler failed
    tool_ids: tuple[str, ...] = ()  # from OpenCode 1
    rows: tuple[dict[str, Any], ...] = ()  # from OpenCode 2, one for each plugin


class Conversation:
    """Its methods block until the host answers, and raise OSError if it goes away."""

    def __init__(self, server: LoopbackServer) -> None:
        self.errors: list[str] = []  # from OpenCode 1's events, as they come
        self._server = server
        self._has_seen_fence = threading.Event()

    def load_in_first_line(self) -> HostReply:
        """OpenCode 1 reports most failures only as events, and only to those who listen first."""
        events = self._server.lines("/global/event")
        next(events, None)
        threading.Thread(target=self._listen, args=(events,), daemon=True).start()
        status, body = self._server.request("/experimental/tool/ids")  # It waits for plugins.
        if status != 200:
            return HostReply(_server_error(status, body))
        # Events arrive in order, so once this one is back, all before it are here.
        toast = json.dumps({"message": _FENCE, "variant": "info"}).encode()
        self._server.request("/tui/show-toast", toast)
        self._has_seen_fence.wait(_FENCE_SECONDS)
        return HostReply(tool_ids=tuple(map(str, parsed.items(_json(body)))))

    def load_in_second_line(self, details: bool) -> HostReply:
        # Of OpenCode 2's routes only the first waits for plugins.
        paths = ["/api/integration", *(["/api/agent"] if details else []), "/api/plugin"]
        for path in paths:
            status, body = self._server.request(path)
            if status != 200:
                return HostReply(_server_error(status, body))
        rows = parsed.items(parsed.table(_json(body)).get("data"))
        return HostReply(rows=tuple(map(parsed.table, rows)))

    def _listen(self, events: Any) -> None:
        with contextlib.suppress(OSError):
            for line in events:
                if _FENCE.encode() in line:
                    self._has_seen_fence.set()
                elif b'"session.error"' in line:
                    event = _json(line.removeprefix(b"data:"))
                    error = parsed.table(event, "payload", "properties", "error")
                    self.errors.append(parsed.text_at(error, "data", "message") or "")


def _server_error(status: int, body: bytes) -> str:
    answer = _json(body)
    message = parsed.text_at(answer, "data", "message") or parsed.text_at(answer, "message")
    return f"HTTP {status}: {message}" if message else f"HTTP {status}"


def _json(data: bytes) -> object:
    try:
        return json.loads(data)
    except (ValueError, RecursionError):
        return None
