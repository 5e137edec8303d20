"""No command prints a secret, wherever it was set and whoever repeats it."""

import os

import pytest

from tests.support.disk import write
from tests.support.marks import posix

TOKEN = "Zq8x7Kp2_Lm9Vt4Rw6Yb3"


@posix
@pytest.mark.parametrize("output_format", ["text", "json"])
@pytest.mark.parametrize("place", ["npmrc", "path", "variable", "flag", "spec", "github"])
def test_npms_error(home, outdated, registry, relhyg, tmp_path, monkeypatch, place, output_format):
    outdated("packages")
    flags = []
    if place == "npmrc":
        write(home.path, {".npmrc": f"//127.0.0.1:1/:_authToken={TOKEN}"})
    elif place == "path":
        write(home.path, {".npmrc": f"@s:registry=http://127.0.0.1:1/{TOKEN}/"})
    elif place == "variable":
        monkeypatch.setenv("npm_config_//127.0.0.1:1/:_authToken", TOKEN)
    elif place == "flag":
        flags = ["--registry", registry.url.replace("//", f"//me:{TOKEN}@")]
    elif place == "spec":
        home.configure("demo", f"other@http://127.0.0.1:1/a.tgz?signature={TOKEN}")
    else:
        monkeypatch.setenv("GITHUB_TOKEN", TOKEN)
    folder = write(tmp_path / "bin", {"npm": f"#!/bin/sh\necho 'refused {TOKEN}' >&2; exit 1"})
    (folder / "npm").chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")

    result = relhyg("clean-cache", "-y", "--reinstall", "--format", output_format, *flags)
    assert "refused ***" in result.out
    assert TOKEN not in result.out + result.err


@pytest.mark.parametrize("output_format", ["text", "json", "markdown", "github"])
@pytest.mark.parametrize(
    ("manager", "file", "setting"),
    [
        ("npm@10.0.0", ".npmrc", "//127.0.0.1:1/:_authToken=${ANY}"),
        ("yarn@4.0.0", ".yarnrc.yml", "npmScopes:\n  s:\n    npmAuthIdent: me:${ANY}"),
        ("bun@1.2.0", "bunfig.toml", '[install.scopes]\ns = { token = "$ANY" }'),
    ],
)
def test_a_registrys_message(
    project, registry, relhyg, tmp_path, monkeypatch, manager, file, setting, output_format
):
    registry.publish("a", "1.0.0", deprecated=f"you sent {TOKEN}")
    manifest = {"dependencies": {"a": "1.0.0"}, "packageManager": manager}
    installed = {"name": "a", "version": "1.0.0"}
    write(project, {"package.json": manifest, "node_modules/a/package.json": installed})
    write(project, {file: setting})
    monkeypatch.setenv("ANY", TOKEN)
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(tmp_path / "summary"))
    write(tmp_path, {"summary": ""})

    result = relhyg("freshness", "--format", output_format)
    printed = result.out + result.err + (tmp_path / "summary").read_text()
    assert "you sent" in printed
    assert TOKEN[:8] not in printed


@pytest.mark.parametrize("output_format", ["text", "json"])
def test_notes_keep_their_addresses_but_not_a_known_token(repo, relhyg, monkeypatch, output_format):
    monkeypatch.setenv("GH_TOKEN", TOKEN)
    write(repo.path, {"docs/releases/pending/a.md": f"# A\n\n`{TOKEN}` https://h.example/?a=b"})
    assert (
        "`***` https://h.example/?a=b" in relhyg("notes", "preview", "--format", output_format).out
    )
