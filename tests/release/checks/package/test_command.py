"""check-package as far as it goes without npm, Node or a host. tests/real has the rest."""

import json

import pytest

from relhyg.release.checks.package import selection
from relhyg.repo.checkout import Checkout
from tests.support import registry
from tests.support.disk import write

CONTENTS_ONLY = '[check-package]\ndisable = ["install", "import", "empty-entry", "load"]\n'
MANIFEST = json.dumps({"name": "demo", "version": "1.0.0", "main": "index.js"}, indent=2)


@pytest.fixture
def check(relhyg, project):
    def run(files, *arguments):
        write(project, {"relhyg.toml": CONTENTS_ONLY, "a.tgz": registry.pack(files)})
        return relhyg("check-package", "a.tgz", *arguments)

    return run


@pytest.mark.parametrize("text", [MANIFEST, "\ufeff" + MANIFEST.replace("\n", "\r\n")])
def test_a_sound_tarball_passes(check, text):
    result = check({"package.json": text, "index.js": ""})
    assert (result.code, result.out) == (0, "demo 1.0.0\n  2 files\n\nNo check failed.\n")


@pytest.mark.parametrize("output_format", ["text", "json", "markdown", "github"])
def test_each_format_names_the_file_and_never_the_secret(check, output_format):
    files = {"package.json": MANIFEST, "index.js": "", "\x1b[2J/.npmrc": "_authToken=hunter2"}
    result = check(files, "--format", output_format)
    assert result.code == 1
    assert ".npmrc holds a token" in result.out
    assert "hunter2" not in result.out + result.err
    assert "\x1b" not in result.out


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"index.js": ""}, "holds no package.json"),
        ({"package.json": "{"}, "package.json:1"),
        ({"package.json": '{"name": "../a", "version": "1.0.0"}'}, "valid name"),
        ({"package.json": '{"name": "a", "version": "../1"}'}, "valid name and version"),
        ({"package.json": " " * 9_000_000}, "limit of 8 MiB"),
        ({"package.json": MANIFEST, "../../a": ""}, "leaves its folder"),
    ],
)
def test_a_refusal_names_its_cause(check, files, cause):
    result = check(files, "--format", "json")
    assert (result.code, result.json["findings"], result.json["hosts"]) == (3, [], [])
    assert cause in result.json["error"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["nowhere"], "does not exist"),
        ([], "there is no package.json"),
        (["a.tgz", "--host", "./nothing"], "neither a version"),
        (["a.tgz", "--registry", "nonsense"], "not a web address"),
    ],
)
def test_bad_usage(relhyg, project, arguments, cause):
    write(project, {"a.tgz": b""})
    result = relhyg("check-package", *arguments)
    assert result.code == 2
    assert cause in result.err


def test_a_monorepo_gives_each_npm_package_that_is_not_private(project, machine):
    packages = {".": {}, "a": {}, "b": {}, "py": {"release-type": "python"}}
    files = {
        "release-please-config.json": {"packages": packages},
        "package.json": {"private": True},
        "a/package.json": {"name": "a"},
        "b/package.json": {"name": "b", "private": True},
    }
    write(project, files)

    def chosen(folder):
        return [source.place for source in selection.select(folder, Checkout(machine)).chosen]

    assert chosen(project) == ["a/package.json"]
    assert chosen(project / "b") == ["b/package.json"]


def test_it_refuses_to_install_where_a_node_modules_is_above(relhyg, project, monkeypatch):
    tarball = registry.pack({"package.json": MANIFEST, "index.js": ""})
    write(project, {"a.tgz": tarball, "node_modules/forgotten/index.js": "", "tmp/.keep": ""})
    monkeypatch.setattr("relhyg.system.scratch._parent", lambda machine: project / "tmp")
    result = relhyg("check-package", "a.tgz", "--format", "json")
    assert result.code == 3
    assert "node_modules could hide an undeclared dependency; set TMPDIR" in result.json["error"]
