"""Which registry is asked, and how it is reached."""

import base64
import os
import ssl

import pytest
import trustme

from tests.support.disk import write
from tests.support.marks import posix
from tests.support.registry import Registry
from tests.support.server import Reply, Server

BASIC = base64.b64encode(b"me:s3cret").decode()


@pytest.fixture
def unconfigured(monkeypatch, tmp_path, registry):
    """No registry in the environment, and no npm that could name its own."""
    monkeypatch.delenv("NPM_CONFIG_REGISTRY")
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))


def test_a_projects_settings_are_ignored(home, outdated, registry, project, unconfigured, clean):
    outdated("packages")
    write(home.path, {".npmrc": f"registry={registry.url}"})
    write(project, {".npmrc": "registry=http://127.0.0.1:1/\nmin-release-age=9999"})
    assert clean().outcome == (0, "stale", "purged")


@pytest.mark.parametrize(
    ("lines", "header"),
    [
        ("{key}/:_authToken=${{TOKEN}}", "Bearer s3cret"),
        ("{key}:_auth=" + BASIC, f"Basic {BASIC}"),
        ("{key}/:username=me\n{key}/:_password=czNjcmV0", f"Basic {BASIC}"),
    ],
)
def test_a_scope_has_its_own_registry_and_token(
    home, outdated, registry, clean, monkeypatch, lines, header
):
    outdated("packages", "public", "@corp/demo")
    monkeypatch.setenv("TOKEN", "s3cret")
    write(home.path, {".netrc": "machine 127.0.0.1 login other password other"})
    with Registry() as private:
        private.authorization = header
        private.publish("@corp/demo", "7.0.0")
        settings = lines.format(key=f"//127.0.0.1:{private.port}")
        write(home.path, {".npmrc": f"@corp:registry={private.url}\n{settings}"})
        result = clean()
    assert result.by_name("target") == {"public": "1.1.0", "@corp/demo": "7.0.0"}
    assert {request.headers["Authorization"] for request in registry.requests} == {None}


def test_no_secret_is_printed(home, outdated, registry, relhyg):
    outdated("packages")
    spec = "git+https://me:s3cret@git.example/demo.git"
    home.configure("demo", spec)
    home.install("packages", spec, name="from-git")
    registry.authorization = "Bearer other"
    url = registry.url.replace("//", "//me:s3cret@")
    for flags in (("--format", "json"), ()):
        result = relhyg("clean-cache", "--registry", url, *flags)
        assert (result.code, "git.example" in result.out) == (3, True)
        assert "s3cret" not in result.out + result.err
    assert registry.requests[0].headers["Authorization"] == f"Basic {BASIC}"


def test_a_private_ca(home, clean):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    home.install("packages", "demo")
    with Registry(context) as secure:
        secure.publish("demo", "1.1.0")
        assert "not trusted" in clean("--registry", secure.url).entry["reason"]
        write(home.path, {"ca.pem": authority.cert_pem.bytes()})
        for setting in ("cafile=~/ca.pem", "strict-ssl=false"):
            write(home.path, {".npmrc": setting})
            assert clean("-n", "--registry", secure.url).entry["state"] == "stale"


def test_a_proxy_and_its_exceptions(home, outdated, registry, clean):
    outdated("packages")
    with Server() as proxy:
        proxy.fault = lambda _: Reply(200, registry.packuments["demo"])
        for exception, direct in (("", False), ("noproxy=127.0.0.1", True)):
            write(home.path, {".npmrc": f"proxy={proxy.url}\n{exception}"})
            assert clean("-n").entry["state"] == "stale"
            assert (len(proxy.requests), bool(registry.requests)) == (1, direct)


@posix
def test_npm_is_asked_for_its_default_once_a_day(outdated, registry, unconfigured, clean, tmp_path):
    outdated("packages")
    script = f"#!/bin/sh\necho asked >> {tmp_path}/log\necho {registry.url}\n"
    os.chmod(write(tmp_path, {"bin/npm": script}) / "bin/npm", 0o755)
    assert [clean("-n").entry["state"] for _ in range(2)] == ["stale", "stale"]
    assert (tmp_path / "log").read_text() == "asked\n"


def test_without_npm_the_lockfile_gives_the_address(outdated, registry, unconfigured, clean):
    entry = outdated("packages")
    result = clean()
    assert (result.code, "--registry" in result.entry["reason"]) == (3, True)
    resolved = {"node_modules/demo": {"resolved": f"{registry.url}demo/-/demo-1.0.0.tgz"}}
    write(entry, {"package-lock.json": {"packages": resolved}})
    assert clean().outcome == (0, "stale", "purged")


@pytest.mark.parametrize("line", ["registry=nonsense", "min-release-age=soon", "before=then"])
def test_a_bad_setting_is_named(home, outdated, unconfigured, registry, clean, line):
    outdated("packages")
    write(home.path, {".npmrc": f"registry={registry.url}\n{line}"})
    result = clean()
    assert (result.code, ".npmrc" in result.json["error"]) == (2, True)
