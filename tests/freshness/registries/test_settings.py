"""Which settings count. tests/real compares many more with the real package managers."""

import os
from types import SimpleNamespace

import pytest

from relhyg.npm.manager_version import Manager
from relhyg.npm.routing import dialects
from relhyg.npm.routing.routes import Registries
from relhyg.system.machine import environment
from tests.support.disk import write
from tests.support.marks import posix
from tests.support.registry import Registry

SECRET = "s3cret-value"


@pytest.fixture
def private(project, registry, monkeypatch):
    monkeypatch.setenv("TOKEN", SECRET)
    write(project, {"package.json": {"dependencies": {"@s/a": "1"}}})
    with Registry() as server:
        server.publish_library("@s/a", "1.0.0")
        server.publish("@s/plugin", "1.1.0")
        yield server


def tokens(server):
    return {request.headers["Authorization"] for request in server.requests}


def program(path, output=""):
    """Writes a program that prints a line, and notes each start in a file beside it."""
    write(path.parent, {path.name: f'#!/bin/sh\necho >> "$0.starts"\necho "{output}"\n'})
    path.chmod(0o755)


def starts(path):
    log = path.with_suffix(".starts")
    return len(log.read_text()) if log.exists() else 0


@posix
@pytest.mark.parametrize("set_up", ["plain", "shim", "built-in"])
def test_the_global_npmrc(tmp_path, home, registry, private, freshness, clean, monkeypatch, set_up):
    node = on_path = tmp_path / "node" / "bin" / "node"
    program(node)
    file = "node/etc/npmrc"
    if set_up == "shim":
        on_path = tmp_path / "shims" / "node"
        program(on_path, node)
    elif set_up == "built-in":
        file = "etc/npmrc"
        own = {"package.json": {"name": "npm"}, "npmrc": f"globalconfig={tmp_path / file}"}
        program(write(tmp_path / "npm", own) / "bin" / "cli.js")
        node.with_name("npm").symlink_to(tmp_path / "npm" / "bin" / "cli.js")
    monkeypatch.setenv("PATH", f"{on_path.parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.delenv("NPM_CONFIG_GLOBALCONFIG")
    write(tmp_path, {file: f"@s:registry={private.url}"})

    assert freshness().column("latest") == {"@s/a": "1.0.0"}
    home.configure("@s/plugin")
    home.install("packages", "@s/plugin")
    assert clean("--dry-run").entry["target"] == "1.1.0"
    assert (registry.requests, starts(on_path)) == ([], 1 if set_up == "shim" else 0)


@posix
def test_the_managers_default_is_asked_for_once(
    tmp_path, project, registry, private, freshness, monkeypatch
):
    program(tmp_path / "bin" / "pnpm", private.url)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")
    write(
        project, {"package.json": {"packageManager": "pnpm@12.0.0", "dependencies": {"@s/a": "1"}}}
    )
    for _ in range(2):
        assert freshness().column("latest") == {"@s/a": "1.0.0"}
    assert (registry.requests, starts(tmp_path / "bin" / "pnpm")) == ([], 1)


@pytest.mark.parametrize(("repository", "sent"), [("project", f"Bearer {SECRET}"), (".", None)])
def test_a_file_above_the_project_is_trusted_only_outside_the_repository(
    tmp_path, private, freshness, repository, sent
):
    scope = {"npmRegistryServer": private.url, "npmAuthToken": "${TOKEN}"}
    files = {".yarnrc.yml": {"npmScopes": {"s": scope}}, f"{repository}/.git/HEAD": ""}
    files["project/yarn.lock"] = "__metadata:\n  version: 8\n"
    files["project/package.json"] = {"dependencies": {"@s/a": "1"}}
    freshness(write(tmp_path / "work", files) / "project")
    assert tokens(private) == {sent}


@pytest.mark.parametrize(
    "files",
    [
        {"bunfig.toml": 'install.scopes.s = {url = "URL", token = "$T"}', ".env": f"T={SECRET}"},
        {"bunfig.toml": 'install.scopes.s = {url = "URL", token = "$T"}', ".env": "T=$TOKEN"},
        {"bunfig.toml": 'install.scopes.s = "$B"', ".env": "A=URL$TOKEN/\nB=${A}"},
        {"bunfig.toml": "", ".env": "BUN_CONFIG_REGISTRY=URL${TOKEN}/"},
        {"bunfig.toml": "", ".env": "BUN_CONFIG_REGISTRY=URL\nBUN_CONFIG_TOKEN=$TOKEN"},
        {".yarnrc.yml": "npmRegistryServer: ${A}", ".env.yarn": "A=URL${TOKEN}/"},
        {
            "pnpm-workspace.yaml": "namedRegistries:\n  work: URL${TOKEN}/",
            "package.json": '{"dependencies": {"@s/a": "work:1"}}',
        },
        {
            "pnpm-workspace.yaml": "registries:\n  '@s': URL",
            ".npmrc": "PLACE:@s:_authToken=${TOKEN}",
        },
    ],
)
def test_secrets_go_only_to_trusted_hosts(project, private, freshness, files):
    for name, text in files.items():
        write(project, {name: text.replace("URL", private.url).replace("PLACE", private.url[5:])})

    def sent():
        return str([(each.path, each.headers["Authorization"]) for each in private.requests])

    result = freshness()
    assert SECRET not in sent() + result.out
    assert "--allow-host" in result.out
    allowed = freshness("--refresh", "--allow-host", f"127.0.0.1:{private.port}")
    assert SECRET in sent()
    assert SECRET not in allowed.out


def test_a_dotenv_cannot_grow_without_bound(project, private, freshness):
    lines = ["V0=x", *(f"V{n + 1}=$V{n}$V{n}" for n in range(200))]
    write(project, {"bunfig.toml": "", ".env": "\n".join(lines), ".env.local/pyvenv.cfg": ""})
    assert freshness().code == 0


def test_a_registry_name_that_nothing_defines(project, registry, freshness):
    write(project, {"pnpm-workspace.yaml": "", "package.json": {"dependencies": {"a": "work:^1"}}})
    assert "namedRegistries" in freshness().column("reason")["a"]
    assert registry.requests == []


def test_on_windows_a_variable_matches_in_any_case(home, machine):
    write(home.path, {".npmrc": "registry=http://127.0.0.1/\n//127.0.0.1/:_authToken=${npm_token}"})
    root = write(machine.cwd, {".env": "OTHER=1"})
    windows = machine._replace(platform="win32", env=environment({"NPM_TOKEN": "t"}, "win32"))
    for manager in ("npm", "pnpm", "bun", "yarn"):
        project = SimpleNamespace(root=root, pnpm={}, yarn={})
        sources = dialects.read(project, Manager(manager), windows)
        route = Registries(sources, windows, None, []).route("a")
        assert route.address.credential.authorization == "Bearer t"


@pytest.mark.parametrize(
    ("manager", "owner"),
    [("npm", "//localhost/"), ("npm", "//localhost/My/Feed/"), ("pnpm", "//localhost/My/:@s")],
)
def test_on_windows_a_token_in_a_variable_outranks_the_file(home, machine, manager, owner):
    write(home.path, {".npmrc": f"registry=http://localhost/My/Feed/\n{owner}:_authToken=old"})
    variables = {f"npm_config_{owner}:_authToken": "t", "npm_config_//localhost/X/:_authToken": "x"}
    windows = machine._replace(platform="win32", env=environment(variables, "win32"))
    project = SimpleNamespace(root=machine.cwd, pnpm={}, yarn={})
    sources = dialects.read(project, Manager(manager), windows)
    route = Registries(sources, windows, None, []).route("@s/a")
    assert route.address.credential.authorization == "Bearer t"
