import gzip
import time

import pytest

from relhyg.system import http
from relhyg.system.http import client
from tests.support.server import Reply, Server

TOKEN = http.Credential("Bearer s3cret")


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(client, "FIRST_PAUSE", 0.001)
    with Server() as started:
        yield started


def get(server, seconds=10, credential=TOKEN, method="GET"):
    asker = client.Client(http.Network(), time.monotonic() + seconds, seconds)
    return asker.request(server.url, {}, credential, method)


def in_turn(*replies):
    queue = list(replies)
    return lambda _: queue.pop(0)


@pytest.mark.parametrize(
    ("status", "error", "tries"),
    [
        (401, http.Denied, 1),
        (404, http.Missing, 1),
        (429, http.RateLimited, 5),
        (500, http.Unreachable, 5),
    ],
)
def test_each_failure_has_its_own_error(server, status, error, tries):
    server.fault = lambda _: Reply(status)
    with pytest.raises(error):
        get(server)
    assert len(server.requests) == tries


def test_resets_and_passing_faults_are_retried(server):
    cut_short = b"HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\npart"
    server.fault = in_turn(
        lambda _: None, lambda out: out.write(cut_short), Reply(408), Reply(200, b"whole")
    )
    assert get(server).body == b"whole"


def test_githubs_secondary_limit_is_not_hammered(server):
    server.fault = lambda _: Reply(403, {"message": "You have exceeded a secondary rate limit."})
    with pytest.raises(http.RateLimited):
        get(server)
    assert len(server.requests) == 1


def test_a_post_that_may_have_worked_is_not_repeated(server):
    server.fault = in_turn(Reply(429), Reply(502), Reply(201))
    with pytest.raises(http.Unreachable):
        get(server, method="POST")
    assert len(server.requests) == 2


def test_retry_after_is_honoured_within_the_deadline(server):
    server.fault = in_turn(Reply(429, headers={"Retry-After": 1}), Reply(200))
    started = time.monotonic()
    assert get(server).status == 200
    assert time.monotonic() - started >= 1
    server.fault = in_turn(Reply(429, headers={"Retry-After": 600}))
    with pytest.raises(http.RateLimited):
        get(server)


def test_a_hang_and_a_trickle_end(server):
    def trickle(out):
        out.write(b"HTTP/1.1 200 OK\r\nContent-Length: 9999\r\n\r\n")
        while not server.stopping.wait(0.02):
            out.write(b" ")

    for fault in (server.hang, lambda _: trickle):
        server.fault = fault
        with pytest.raises(http.Unreachable, match="in time"):
            get(server, seconds=0.3)


def test_the_cap_counts_unpacked_bytes(server, monkeypatch):
    monkeypatch.setattr(client, "MAX_BODY", 1_000_000)
    bomb = gzip.compress(bytes(2_000_000))
    server.fault = lambda _: Reply(200, bomb, {"Content-Encoding": "gzip"})
    with pytest.raises(http.HttpError, match="limit"):
        get(server)


def test_a_credential_does_not_follow_a_redirect_elsewhere(server):
    with Server() as other:
        hops = [Reply(302, headers={"Location": place}) for place in ("/same", other.url)]
        server.fault = in_turn(*hops)
        other.fault = lambda _: Reply(200)
        get(server)
    sent = [request.headers["Authorization"] for request in server.requests + other.requests]
    assert sent == ["Bearer s3cret", "Bearer s3cret", None]


def test_a_malformed_token_is_not_quoted(server):
    with pytest.raises(http.HttpError) as raised:
        get(server, credential=http.Credential("Bearer s3cret\nX: y"))
    assert "s3cret" not in str(raised.value)


def test_a_download_goes_to_its_file_and_starts_over_after_a_break(server, tmp_path):
    cut_short = b"HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\na longer part"
    server.fault = in_turn(lambda out: out.write(cut_short), Reply(200, b"whole"))
    progress = []
    with open(tmp_path / "saved", "wb") as file:
        download = http.Download(file, 100, lambda *counts: progress.append(counts))
        asker = client.Client(http.Network(), time.monotonic() + 10, 10)
        assert asker.request(server.url, {}, download=download).body == b""
    assert (tmp_path / "saved").read_bytes() == b"whole"
    assert progress[-1] == (5, 5)
