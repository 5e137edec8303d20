"""Our workspaces, registries and tokens are those of the real package managers."""

import gzip
import json
import os
import random
import shutil
from urllib.parse import unquote

import pytest

from relhyg.npm.manager_version import Manager
from relhyg.npm.routing.routes import Registries
from tests.real import generated_projects, install, managers
from tests.support.disk import write
from tests.support.registry import Registry

MANAGERS = ("npm-11", "npm-12", "pnpm-10", "pnpm-12", "bun", "yarn-1", "yarn-4")
SEEDS = range(2)


@pytest.fixture
def registries(monkeypatch):
    monkeypatch.delenv("NPM_CONFIG_REGISTRY")
    with Registry() as first, Registry() as second:
        yield first, second


def publish(registries, names):
    for registry in registries:
        for name in names:
            registry.publish_library(name, "1.0.0")


def take_questions(registry):
    """Returns each name that the registry was asked about, and the credential, once."""
    questions = set()
    for request in registry.requests:
        if request.method == "POST":
            is_packed = request.headers["Content-Encoding"] == "gzip"
            names = json.loads(gzip.decompress(request.body) if is_packed else request.body)
        elif request.path.endswith(".tgz"):
            continue
        else:
            names = [unquote(request.path[1:]).removesuffix("/latest")]
        questions.update((name, request.headers["Authorization"]) for name in names)
    registry.requests.clear()
    return questions


def use_own_node(prefix, manager, monkeypatch):
    """Node must really be installed in the folder, for npm to look for etc/npmrc there."""
    path = install.path_with_npm("npm-12" if manager == "npm-12" else "npm-11", prefix / "bin")
    (prefix / "bin" / "node").unlink()
    shutil.copy(install.NODE_24, prefix / "bin" / "node")
    (prefix / "lib").symlink_to(install.NODE_24.parents[1] / "lib")
    monkeypatch.setenv("PATH", path)
    monkeypatch.delenv("NPM_CONFIG_GLOBALCONFIG")


def ask_both(project, manager, registries, freshness):
    """Returns the manager's questions to each registry, ours, and our report."""
    done = managers.run(project, manager, "install")
    assert done.returncode == 0, done.stdout + done.stderr
    theirs = [take_questions(registry) for registry in registries]
    result = freshness(project)
    assert result.code == 0, result.out
    return theirs, [take_questions(registry) for registry in registries], result


def names_in(questions):
    return [{name for name, _ in of_registry} for of_registry in questions]


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("manager", MANAGERS)
def test_generated_projects(tmp_path, registries, freshness, monkeypatch, manager, seed):
    rng = random.Random(f"{manager} {seed}")
    project = tmp_path / "up" / "app"
    use_own_node(tmp_path / "node", manager, monkeypatch)
    patterns = generated_projects.workspace_patterns(rng, manager)
    manifests, owners = generated_projects.workspace_files(rng)
    files, env = generated_projects.settings(rng, manager, [each.url for each in registries])
    scoped = [f"{scope}/lib" for scope in generated_projects.SCOPES]
    publish(registries, [*owners, *scoped])

    root = {"name": "root", "private": True, "dependencies": dict.fromkeys(scoped, "1")}
    if manager.startswith("pnpm"):
        files["up/app/pnpm-workspace.yaml"]["packages"] = patterns
    else:
        root["workspaces"] = patterns
    if manager == "yarn-4":
        manifests["yarn.lock"] = ""
    write(tmp_path, files)
    write(project, {"package.json": root, ".git/HEAD": "", **manifests})
    for name, value in env.items():
        monkeypatch.setenv(name, value)

    theirs, ours, result = ask_both(project, manager, registries, freshness)
    their_workspaces = {owners.get(name, ".") for names in names_in(theirs) for name in names}
    assert len(their_workspaces) > 3
    assert {row["workspace"] for row in result.json["dependencies"]} == their_workspaces, patterns
    assert names_in(ours) == names_in(theirs)
    assert set(result.column("state").values()) == {"current"}
    assert "workspace" not in result.rules

    if manager != "yarn-1":  # Its lockfile lists no workspaces.
        lost = max(their_workspaces)
        for manifest in (project / lost).glob("package.*"):
            manifest.unlink()
        (finding,) = [f for f in freshness(project).json["findings"] if f["rule"] == "workspace"]
        assert f" {lost}," in finding["message"]


# The manager, its files below the test's folder, and its variables. ONE and TWO are registries.
SET_UPS = {
    "a token for one scope": (
        "pnpm-12",
        {"home/.npmrc": "registry=http:ONE\nONE:_authToken=all\nONE:@s:_authToken=scope"},
        {},
    ),
    "_auth": (
        "pnpm-12",
        {"project/.npmrc": "registry=http:ONE\nTWO:_authToken=weaker"},
        {
            "pnpm_config__auth": '{"http:TWO": {"@": {"authToken": "${T}"},'
            ' "@s": {"authToken": "scope"}}}',
            "T": "all",
        },
    ),
    "_auth for a scope's registry": (
        "pnpm-12",
        {"home/.npmrc": "registry=http:ONE\n@s:registry=http:TWO"},
        {"pnpm_config__auth": '{"http:TWO": {"@": {"authToken": "two"}}}'},
    ),
    "_auth for two registries": (
        "pnpm-12",
        {"home/.npmrc": "registry=http:ONE"},
        {
            "PNPM_CONFIG__AUTH": '{"http:ONE": {"@": {"authToken": "one"}},'
            ' "http:TWO": {"@": {"authToken": "two"}}}'
        },
    ),
    "another file of logins": (
        "pnpm-12",
        {"home/.npmrc": "registry=http:ONE", "home/other": "registry=http:TWO\nTWO:_authToken=t"},
        {"PNPM_CONFIG_NPMRC_AUTH_FILE": "~/other", "npm_config_TWO:_authToken": "stronger"},
    ),
    "named registries": (
        "pnpm-12",
        {
            "home/.npmrc": "registry=http:ONE\n@s:registry=http:ONE\nTWO:_authToken=two",
            "project/pnpm-workspace.yaml": "registries:\n  http:TWO:\n    prefix: work",
            "project/package.json": '{"dependencies":'
            ' {"@s/a": "work:^1", "alias": "work:b@1", "c": "1"}}',
        },
        {},
    ),
    "namedRegistries in a catalog": (
        "pnpm-12",
        {
            "home/.npmrc": "registry=http:ONE",
            "project/pnpm-workspace.yaml": "namedRegistries:\n  gh: http:TWO\ncatalog:\n  b: gh:1",
            "project/package.json": '{"dependencies": {"b": "catalog:", "c": "1"}}',
        },
        {},
    ),
    ".env": (
        "bun",
        {
            "home/.npmrc": "registry=http:ONE\nONE:_authToken=${USERS}\n@o:registry=http:TWO",
            "project/bunfig.toml": 'install.scopes.s = { url = "$URL", token = "$TOKEN" }',
            "project/.env": "URL=http:TWO # ours\r\nTOKEN=weak\r\nUSERS='mine'\r\nSET=file",
            "project/.env.local": 'export TOKEN = "a$SET${UNSET:-b}"',
        },
        {"SET": "env"},
    ),
    "Bun's variables in .env": (
        "bun",
        {"home/.npmrc": "registry=http:ONE", "project/.env": "BUN_CONFIG_REGISTRY=http:TWO"},
        {},
    ),
    "a token above the project": (
        "yarn-4",
        {
            "home/.yarnrc.yml": "npmRegistryServer: http:ONE",
            ".yarnrc.yml": "npmAuthToken: top\nnpmAlwaysAuth: true\n"
            "npmScopes:\n  s:\n    npmRegistryServer: http:TWO",
            "project/yarn.lock": "",
        },
        {},
    ),
    ".env.yarn": (
        "yarn-4",
        {
            "project/.yarnrc.yml": "npmRegistryServer: ${URL}",
            "project/.env.yarn": "URL=http:TWO",
            "project/yarn.lock": "",
        },
        {"URL": "http:ONE"},
    ),
}


@pytest.mark.parametrize("case", SET_UPS)
def test_set_ups(tmp_path, project, registries, freshness, monkeypatch, case):
    def fill(text):
        one, two = (each.url.removeprefix("http:") for each in registries)
        return text.replace("ONE", one).replace("TWO", two).replace("~", os.environ["HOME"])

    manager, files, env = SET_UPS[case]
    publish(registries, ["@s/a", "b", "c"])
    write(project, {"package.json": {"dependencies": {"@s/a": "1", "b": "1"}}})
    write(tmp_path, {path: fill(text) for path, text in files.items()})
    for name, value in env.items():
        monkeypatch.setenv(fill(name), fill(value))
    theirs, ours, result = ask_both(project, manager, registries, freshness)
    assert ours == theirs
    assert set(result.column("locked").values()) == {"1.0.0"}
    assert set(result.column("state").values()) == {"current"}


@pytest.mark.parametrize("manager", ["npm-11", "npm-12"])
def test_the_shrinkwrap(tmp_path, project, registry, freshness, monkeypatch, manager):
    monkeypatch.setenv("PATH", install.path_with_npm(manager, tmp_path / "bin"))
    write(project, {"package.json": {"dependencies": {"a": "^1"}}})
    lockfiles = {}
    for version, file in (("1.0.0", "npm-shrinkwrap.json"), ("1.1.0", "package-lock.json")):
        registry.publish_library("a", version)
        managers.run(project, manager, "install", "--package-lock-only", "--prefer-online")
        lockfiles[file] = (project / "package-lock.json").read_text()
        (project / "package-lock.json").unlink()
    write(project, lockfiles)
    locked = freshness().column("locked")
    managers.install(project, manager)
    assert locked == {"a": managers.installed_version(project, ".", "a")}


@pytest.mark.parametrize(
    "setting",
    [
        {"update": {"ignoreDeps": ["a", "@s/*", "!@s/kept"]}},
        {"updateConfig": {"ignoreDependencies": ["!a", "!@s/k*"]}},
        {"updateConfig": {"ignoreDependencies": ["a"]}, "update": {"ignoreDeps": ["b"]}},
    ],
)
def test_the_ignore_list(home, project, registry, freshness, setting):
    names = ("a", "b", "@s/a", "@s/kept")
    for name in names:
        registry.publish_library(name, "1.0.0")
        registry.publish_library(name, "2.0.0")
    write(home.path, {".npmrc": f"registry={registry.url}"})
    manifest = {"dependencies": dict.fromkeys(names, "1.0.0")}
    write(project, {"package.json": manifest, "pnpm-workspace.yaml": setting})
    managers.install(project, "pnpm-12")
    outdated = json.loads(managers.run(project, "pnpm-12", "outdated", "--json").stdout)
    assert 0 < len(outdated) < len(names)
    assert {name for name, why in freshness().column("ignored").items() if not why} == set(outdated)


@pytest.mark.parametrize("manager", ["pnpm-12", "bun", "yarn-1", "yarn-4"])
def test_without_npm_the_manager_names_its_default(tmp_path, machine, manager):
    name = manager.partition("-")[0]
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin" / name).symlink_to(install.tool(manager))
    (tmp_path / "bin" / "node").symlink_to(install.NODE_24)
    env = {"PATH": str(tmp_path / "bin"), "HOME": str(machine.home)}
    env["HTTPS_PROXY"] = managers.DEAD_END
    route = Registries([], machine._replace(env=env), None, [], Manager(name)).route("a")
    assert route.address.url.startswith("https://")
