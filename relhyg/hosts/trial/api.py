"""Asks a running host to load its plugins, and collects what it says about them."""

from typing import Any, NamedTuple

from relhyg.formats import parsed
from relhyg.hosts.trial.events import EventListener
from relhyg.system.http.loopback import LoopbackServer


class HostReply(NamedTuple):
    server_error: str | None = None  # if the host's own request handler failed
    tool_ids: tuple[str, ...] = ()  # from OpenCode 1
    rows: tuple[dict[str, Any], ...] = ()  # from OpenCode 2, one for each plugin


class Conversation:
    """Its methods block until the host answers, and raise OSError if it goes away."""

    def __init__(self, server: LoopbackServer) -> None:
        self.events = EventListener(server)
        self._server = server

    def load_in_first_line(self) -> HostReply:
        """`events` must be listening by now."""
        status, body = self._server.request("/experimental/tool/ids")  # It waits for plugins.
        if status != 200:
            return HostReply(_server_error(status, body))
        self.events.catch_up()
        return HostReply(tool_ids=tuple(map(str, parsed.items(parsed.json_or_none(body)))))

    def load_in_second_line(self, details: bool) -> HostReply:
        # Of OpenCode 2's routes only the first waits for plugins.
        paths = ["/api/integration", *(["/api/agent"] if details else []), "/api/plugin"]
        for path in paths:
            status, body = self._server.request(path)
            if status != 200:
                return HostReply(_server_error(status, body))
        rows = parsed.items(parsed.table(parsed.json_or_none(body)).get("data"))
        return HostReply(rows=tuple(map(parsed.table, rows)))


def _server_error(status: int, body: bytes) -> str:
    answer = parsed.json_or_none(body)
    message = parsed.text_at(answer, "data", "message") or parsed.text_at(answer, "message")
    return f"HTTP {status}: {message}" if message else f"HTTP {status}"
