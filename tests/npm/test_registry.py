import pytest

from relhyg.npm import registry
from relhyg.npm.settings import Address
from relhyg.system import http
from tests.support.project import lock

ADDRESS = Address("http://127.0.0.1/", http.Credential())


def read(body):
    return registry.read_packument(http.Response(200, {}, body), ADDRESS)


@pytest.mark.parametrize(
    "odd", [rb"\ud83d", rb"\uDE00", rb"\ud83d\u0041", rb"\\\ud83d", b"\xf0\x9f"]
)
@pytest.mark.parametrize("start", [b"", b"\xef\xbb\xbf"])
def test_broken_text_costs_only_its_own_characters(odd, start):
    body = rb'{"readme": "ODD", "versions": {"1.0.0": {"deprecated": "\ud83d\ude00 ODD end"}}}'
    message = read(start + body.replace(b"ODD", odd)).versions["1.0.0"].deprecated
    assert message.startswith("\N{GRINNING FACE} ")
    assert message.encode().endswith(b" end")


@pytest.mark.parametrize(
    "body", [b"", b"<html>", b'{"versions": {"1.0.0": {}', rb'{"a": "\ud83d", "versions": 1}']
)
def test_what_is_not_metadata_is_still_refused(body):
    with pytest.raises(http.HttpError, match="did not answer with package metadata"):
        read(body)


def test_both_jobs_read_half_an_emoji(project, registry, outdated, clean, freshness):
    outdated("packages")
    registry.packuments["demo"]["versions"]["1.1.0"]["readme"] = "cut \ud83d"
    lock(project, {"demo": "1.0.0"})
    assert freshness().column("state") == {"demo": "minor"}
    assert clean().entry["target"] == "1.1.0"
