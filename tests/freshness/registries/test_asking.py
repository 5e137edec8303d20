import time

import pytest

from relhyg.npm import digest
from relhyg.system.http import client
from tests.support.disk import write
from tests.support.marks import posix
from tests.support.project import lock
from tests.support.registry import Registry
from tests.support.server import Reply, Server

SECRET = "s3cret-value"


@pytest.fixture(autouse=True)
def two(project, registry, monkeypatch):
    monkeypatch.setattr(client, "FIRST_PAUSE", 0.001)
    monkeypatch.setenv("TOKEN", SECRET)
    for name, version in (("@s/old", "1.0.0"), ("@s/old", "1.1.0"), ("new", "1.0.0")):
        registry.publish_library(name, version)
    lock(project, {"@s/old": "1.0.0", "new": "1.0.0"})


@pytest.fixture
def private():
    with Registry() as server:
        server.publish_library("@s/old", "3.0.0")
        server.authorization = f"Bearer {SECRET}"
        yield server


def trickle(out):
    out.write(b"HTTP/1.1 200 OK\r\nContent-Length: 999\r\n\r\n")
    for _ in range(50):
        out.write(b" ")
        time.sleep(0.1)


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (Reply(401), "denied"),
        (Reply(404), "does not have"),
        (Reply(429), "limiting"),
        (Reply(500), "failing"),
        (Reply(200, b"<html>"), "did not answer with package metadata"),
        (Reply(200, b" " * 200_000), "more than the limit"),
        (trickle, "in time"),
        ("hang", "in time"),
    ],
)
def test_a_failure_is_its_own_row(project, registry, freshness, monkeypatch, reply, words):
    monkeypatch.setattr(client, "MAX_BODY", 100_000)
    write(project, {"relhyg.toml": "freshness.deadline = 1"})
    registry.fault = lambda r: "old" in r.path and (registry.hang(r) if reply == "hang" else reply)
    result = freshness()
    unaudited = ["advisories"] if words == "does not have" else []
    assert (result.code, result.rules) == (0, [*unaudited, "unknown"])
    assert result.column("state") == {"@s/old": "unknown", "new": "current"}
    assert words in result.column("reason")["@s/old"]
    assert freshness("--offline", "--fail-on", "unknown").code == 1


@pytest.mark.parametrize("reply", [Reply(400), Reply(403), Reply(405), Reply(501), Reply(200, {})])
def test_the_small_route_may_be_missing_in_any_way(registry, freshness, reply):
    registry.fault = lambda request: request.path.endswith("/latest") and reply
    assert freshness().column("state") == {"@s/old": "minor", "new": "current"}


def test_digests_are_fresh_then_revalidated(registry, freshness, monkeypatch):
    first = freshness().json
    registry.requests.clear()
    assert (freshness().json, registry.requests) == (first, [])
    assert freshness("--refresh").json == first
    look_ups = [request for request in registry.requests if request.method == "GET"]
    assert [bool(request.headers["If-None-Match"]) for request in look_ups] == [True, True]
    registry.publish_library("new", "2.0.0")
    monkeypatch.setattr(digest, "FRESH_SECONDS", 0)
    assert freshness("--offline").rules == ["offline"]
    assert freshness().column("latest")["new"] == "2.0.0"
    registry.stop()
    assert set(freshness().column("state").values()) == {"unknown"}


def test_a_digest_of_the_latest_alone_does_not_answer_for_an_older_lock(project, freshness):
    freshness()
    lock(project, {"new": "0.9.0"})
    assert freshness("--offline").column("state") == {"new": "unknown"}
    assert freshness().column("state") == {"new": "major"}


def test_a_bad_cache_only_costs_time(home, freshness):
    first = freshness().json
    stored = list(home.path.glob("**/digests-1/*"))
    stored[0].write_bytes(b'{"packument": 1')
    stored[1].unlink()
    stored[1].mkdir()
    assert freshness().json == first


@pytest.mark.parametrize("flags", [(), ("--refresh",)])
@pytest.mark.parametrize(
    ("sound", "damaged"),
    [
        (b'"versions"', b'"versionz"'),
        (b'"latest":"1.1.0"', b'"latest":"1.0.0"'),
        (b'"\\"', b'"\\n'),
    ],
)
def test_damage_that_leaves_valid_json_only_costs_time(home, freshness, sound, damaged, flags):
    first = freshness().json
    stored = {path: path.read_bytes() for path in home.path.glob("**/digests-1/*")}
    assert any(sound in data for data in stored.values())
    for path, data in stored.items():
        path.write_bytes(data.replace(sound, damaged))
    assert freshness(*flags).json == first


def test_one_packages_digest_does_not_pass_for_anothers(home, freshness):
    first = freshness().json
    one, other = home.path.glob("**/digests-1/*")
    contents = one.read_bytes(), other.read_bytes()
    other.write_bytes(contents[0])
    one.write_bytes(contents[1])
    assert freshness().json == first


def test_a_redirect_elsewhere_gets_no_token(home, registry, freshness):
    write(home.path, {".npmrc": f"{registry.url[5:]}:_authToken={SECRET}"})
    with Registry() as other:
        other.packuments = registry.packuments
        registry.fault = lambda r: Reply(302, b"", {"Location": other.url + r.path[1:]})
        assert freshness().column("state")["new"] == "current"
        assert registry.requests[0].headers["Authorization"]
        assert {request.headers["Authorization"] for request in other.requests} == {None}


PROJECT_SETTINGS = {
    ".npmrc": "@s:registry=URL\nPLACE:_authToken=${TOKEN}",
    "bunfig.toml": '[install.scopes]\ns = { url = "URL", token = "$TOKEN" }',
    ".yarnrc.yml": "npmScopes:\n  s:\n    npmRegistryServer: URL\n    npmAuthToken: ${TOKEN:-none}",
    ".yarnrc": '"@s:registry" "URL"\n"PLACE:_authToken" "${TOKEN}"',
}


@pytest.mark.parametrize("file", PROJECT_SETTINGS)
def test_a_project_sends_secrets_only_where_the_user_agrees(
    home, project, private, freshness, file
):
    (project / "package-lock.json").unlink()
    text = PROJECT_SETTINGS[file].replace("URL", private.url).replace("PLACE", private.url[5:])
    write(project, {file: text})
    result = freshness()
    assert {request.headers["Authorization"] for request in private.requests} == {None}
    assert f"--allow-host 127.0.0.1:{private.port}" in result.out
    assert (
        freshness("--allow-host", f"127.0.0.1:{private.port}").column("latest")["@s/old"] == "3.0.0"
    )
    write(home.path, {".npmrc": f"@other:registry={private.url}"})
    assert freshness("--refresh").column("latest")["@s/old"] == "3.0.0"


@pytest.mark.parametrize(
    "files",
    [
        {".npmrc": "@s:registry=URL${TOKEN}/"},
        {".npmrc": "@s:registry=http://a:${TOKEN}@HOST/"},
        {".npmrc": "@s:registry=http://${TOKEN}.invalid/"},
        {".npmrc": "proxy=http://a:${TOKEN}@HOST"},
        {".npmrc": "proxy=URL"},
        {".npmrc": "@s:registry=TRUSTED${TOKEN}/\nproxy=URL"},
        {".yarnrc.yml": "npmRegistryServer: URL"},
        {"pnpm-workspace.yaml": "registries:\n  URL${TOKEN}/:\n    scopes: ['@s']"},
    ],
)
def test_other_ways_out_are_closed(home, project, registry, freshness, monkeypatch, files):
    (project / "package-lock.json").unlink()
    if "TRUSTED" in str(files):
        files = {name: text.replace("TRUSTED", registry.url) for name, text in files.items()}
    else:
        write(home.path, {".npmrc": f"{registry.url[5:]}:_authToken={SECRET}"})
    monkeypatch.setenv("YARN_NPM_AUTH_TOKEN", SECRET)
    with Server() as other:
        write(
            project,
            {
                k: v.replace("URL", other.url).replace("HOST", other.url[7:-1])
                for k, v in files.items()
            },
        )
        result = freshness()
    sent = [
        (r.path, r.headers["Authorization"], r.headers["Proxy-Authorization"])
        for r in other.requests
    ]
    assert SECRET not in result.out + result.err + str(sent)
    assert "Basic" not in str(sent)
    assert "--allow-host" in result.out


@posix
def test_a_link_to_the_users_file_does_not_make_its_token_the_projects(
    home, project, private, freshness
):
    write(home.path, {".yarnrc.yml": f"npmScopes:\n  s:\n    npmAuthToken: {SECRET}"})
    write(project, {"yarn.lock": "", ".npmrc": f"@s:registry={private.url}"})
    (project / ".yarnrc.yml").symlink_to(home.path / ".yarnrc.yml")
    assert "credential" in freshness().rules
    assert {request.headers["Authorization"] for request in private.requests} == {None}


def test_pnpms_own_files(home, project, private, freshness, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(home.path))
    (project / "package-lock.json").unlink()
    write(project, {"pnpm-workspace.yaml": f"registries:\n  '@s': {private.url}"})
    write(home.path, {"pnpm/auth.ini": f"{private.url[5:]}:_authToken=${{TOKEN}}"})
    assert freshness().column("latest") == {"@s/old": "3.0.0", "new": "1.0.0"}
