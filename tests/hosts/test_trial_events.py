import json
import queue
import threading

import pytest

from relhyg.errors import RelhygError
from relhyg.hosts.trial.events import EventListener
from relhyg.system.http.loopback import LoopbackServer
from tests.support.server import Reply, Server


class EventHost(Server):
    """Sends the events in its queue. None ends the stream, and a number is a pause."""

    def __init__(self):
        super().__init__()
        self.queue = queue.Queue()
        self.before_toast = []

    def answer(self, request):
        if request.path == "/global/event":
            return self._stream
        if request.path == "/global/dispose":
            self.queue.put({"type": "global.disposed"})
        else:
            toast = {"type": "tui.toast.show", "properties": json.loads(request.body)}
            for item in (*self.before_toast, toast, None):
                self.queue.put(item)
        return Reply(200, True)

    def _stream(self, socket):
        socket.write(b"HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n")
        while (item := self.queue.get()) is not None:
            if isinstance(item, dict):
                socket.write(b"data: %s\n\n" % json.dumps({"payload": item}).encode())
            else:
                threading.Event().wait(item)


def error(message):
    return {"type": "session.error", "properties": {"error": {"data": {"message": message}}}}


def subscribe(listener):
    listener.start()
    listener.provoke()
    assert listener.is_subscribed.wait(30)


@pytest.fixture
def host():
    with EventHost() as server:
        yield server
        server.queue.put(None)


@pytest.fixture
def listener(host):
    return EventListener(LoopbackServer(host.port, {}))


def test_errors_are_awaited_however_slowly_they_come(host, listener):
    host.before_toast = [error("relhyg has seen all events"), 2.5, error("late")]
    subscribe(listener)
    listener.catch_up()
    assert listener.errors == ["relhyg has seen all events", "late"]


def test_a_stream_that_breaks_off_does_not_count_as_free_of_errors(host, listener):
    host.before_toast = [None, error("lost")]
    subscribe(listener)
    with pytest.raises(RelhygError, match="broke off"):
        listener.catch_up()


def test_the_oldest_hosts_have_no_stream_to_wait_for(host, listener):
    host.fault = lambda request: request.path == "/global/event" and Reply(404, b"Not Found")
    listener.start()
    listener.catch_up()
    assert listener.errors == []


def test_a_refused_event_is_not_awaited(host, listener):
    host.fault = lambda request: request.path == "/tui/show-toast" and Reply(404)
    subscribe(listener)
    with pytest.raises(RelhygError, match="broke off"):
        listener.catch_up()


def test_no_request_to_dispose_is_left_to_meet_the_plugins(host, listener):
    answered = []

    def echo_long_before_the_answer(request):
        if request.path == "/global/dispose":
            host.queue.put({"type": "global.disposed"})
            threading.Event().wait(0.5)
            answered.append(request)

    host.fault = echo_long_before_the_answer
    subscribe(listener)
    assert len(answered) == 1
