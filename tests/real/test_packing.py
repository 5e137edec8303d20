"""check-package with real package managers and Node. test_check_package.py adds the hosts."""

import json
import os
import tempfile

import psutil
import pytest

from tests.real import managers
from tests.real.install import path_with_npm, tool
from tests.support.disk import snapshot, write
from tests.support.registry import Registry, pack

EXPORTS = "export const a = 1"


@pytest.fixture
def check(relhyg, registry):
    return lambda *arguments: relhyg("check-package", "--format", "json", *arguments)


@pytest.fixture
def check_tarball(check, project):
    def run(manifest, files, *arguments):
        whole = {"name": "demo", "version": "1.0.0", "type": "module"} | manifest
        write(project, {"a #1%.tgz": pack({"package.json": json.dumps(whole)} | files)})
        return check("a #1%.tgz", *arguments)

    return run


def problems(result):
    found = result.json["findings"]
    return [(each["rule"], each["message"]) for each in found if each["severity"] == "error"]


def put_on_path(manager, folder, monkeypatch):
    monkeypatch.setenv("PATH", path_with_npm("npm-12" if manager == "npm-12" else "npm-11", folder))
    name, _, _ = manager.partition("-")
    if name != "npm":
        (folder / name).symlink_to(tool(manager))


def monorepo(project, sibling_range, **sibling):
    app = {
        "name": "@w/app",
        "version": "1.0.0",
        "main": "built.mjs",
        "dependencies": {"core": sibling_range},
        "scripts": {"prepack": 'test -z "$GITHUB_TOKEN" && cp source.txt built.mjs'},
    }
    files = {
        "release-please-config.json": {"packages": {"packages/app": {}, "packages/core": {}}},
        "package.json": {"name": "root", "private": True, "workspaces": ["packages/*"]},
        "packages/app/package.json": app,
        "packages/app/source.txt": 'export { a } from "core"',
        "packages/core/package.json": {"name": "core", "version": "1.2.0", **sibling},
        "packages/core/index.js": "exports.a = 1",
    }
    write(project, files)


@pytest.mark.parametrize("manager", ["npm-11", "npm-12", "pnpm-12", "bun", "yarn-1", "yarn-4"])
def test_each_manager_builds_and_packs_a_monorepo(check, project, tmp_path, monkeypatch, manager):
    monorepo(project, "^1.0.0" if manager.startswith(("npm", "yarn-1")) else "workspace:^")
    if manager == "pnpm-12":
        write(project, {"pnpm-workspace.yaml": {"packages": ["packages/*"]}})
    if manager == "yarn-4":
        write(project, {"yarn.lock": "", ".yarnrc.yml": {"enableTelemetry": False}})
    put_on_path(manager, tmp_path / "bin", monkeypatch)
    managers.install(project, manager)
    monkeypatch.setenv("GITHUB_TOKEN", "s3cret")
    before = snapshot(project)

    result = check()

    assert (result.code, result.err) == (0, "")
    assert [package["name"] for package in result.json["packages"]] == ["@w/app", "core"]
    assert "core came from this repository" in result.out
    added = snapshot(project).keys() - before.keys()
    assert {path for path in added if (project / path).is_file()} == {"packages/app/built.mjs"}


def test_publishing_with_npm_leaves_a_workspace_range(check, project):
    monorepo(project, "workspace:^")
    write(project, {"bun.lock": "", "relhyg.toml": '[check-package]\npack-with = "npm"'})
    ((rule, message),) = problems(check())
    assert (rule, "workspace:^" in message) == ("install", True)


def test_a_private_sibling_will_never_be_there_for_users(check, project):
    monorepo(project, "^1.0.0", private=True)
    ((rule, message),) = problems(check())
    assert (rule, "404" in message) == ("install", True)


def test_a_failed_build_does_not_stop_the_other_packages(check, project):
    monorepo(project, "^1.0.0")
    (project / "packages/app/source.txt").unlink()
    result = check()
    assert (result.code, result.json["packages"][0]["name"]) == (3, "core")
    assert "cannot stat" in result.json["error"]


def test_a_library_with_every_kind_of_export_passes(check_tarball, registry, tmp_path):
    registry.publish_library("needed", "1.0.0")
    exports = {
        ".": {"types": "./a.d.ts", "import": "./a.js", "require": "./a.cjs"},
        "./parts/*": "./parts/*.js",
        "./react": "./react.js",
        "./cli": "./cli.js",
        "./a.css": "./a.css",
        "./package.json": "./package.json",
    }
    manifest = {
        "exports": exports,
        "bin": "cli.js",
        "scripts": {"postinstall": f"touch {tmp_path}/ran"},
        "dependencies": {"needed": "1"},
        "peerDependencies": {"react": "*"},
        "peerDependenciesMeta": {"react": {"optional": True}},
    }
    files = {
        "a.js": 'import "needed"; setInterval(() => {}, 9); export default () => {}',
        "a.cjs": "module.exports = class {}",
        "parts/types.js": "export {}",
        "react.js": 'export * from "react"',
        "cli.js": "process.exit(2)",
        "a.d.ts": "",
        "a.css": "",
    }
    result = check_tarball(manifest, files)
    assert (result.code, result.rules, result.json["hosts"]) == (0, ["import", "load"], [])
    assert not (tmp_path / "ran").exists()


def test_each_bad_entry_is_named(check_tarball):
    files = {
        "empty.js": "export {}",
        "empty.cjs": 'Object.defineProperty(exports, "__esModule", { value: true })',
        "exits.js": "process.exit(0)",
        "waits.js": "await new Promise(() => {})",
        "undeclared.js": 'import "forgotten"',
        "sound.js": EXPORTS,
    }
    result = check_tarball({"exports": {f"./{name}": f"./{name}" for name in files}}, files)
    assert [message for _, message in problems(result)] == [
        "Node cannot import demo/exits.js: it ended Node with exit code 0.",
        "Node cannot import demo/waits.js: it awaits something that never happens.",
        "Node cannot import demo/undeclared.js: Cannot find package 'forgotten' imported from "
        'demo/undeclared.js. Add forgotten to "dependencies", or bundle it.',
        "demo/empty.js (empty.js) exports nothing. Check the build.",
        "demo/empty.cjs (empty.cjs) exports nothing. Check the build.",
    ]


def test_an_entry_that_ends_node_with_a_rejection_fails(check_tarball):
    start = f'async function start() {{ throw new Error("no config") }}; start(); {EXPORTS}'
    files = {
        "rejects.js": start,
        "sound.js": EXPORTS,
        "listens.js": f'process.on("unhandledRejection", () => {{}}); {start}',
    }
    result = check_tarball({"exports": {f"./{name}": f"./{name}" for name in files}}, files)
    assert problems(result) == [("import", "Node cannot import demo/rejects.js: no config.")]


def test_a_node_modules_above_cannot_supply_a_dependency(check_tarball, project, monkeypatch):
    write(project, {"node_modules/forgotten/index.js": "", "tmp/.keep": ""})
    monkeypatch.setenv("TMPDIR", str(project / "tmp"))
    monkeypatch.setenv("NODE_PATH", str(project / "node_modules"))
    monkeypatch.setattr(tempfile, "tempdir", None)
    result = check_tarball({"main": "a.cjs"}, {"a.cjs": 'exports.a = require("forgotten")'})
    assert [rule for rule, _ in problems(result)] == ["import"]
    assert os.listdir(project / "tmp") == [".keep"]


@pytest.mark.parametrize("ending", [EXPORTS, "for (;;) {}"])
def test_the_code_gets_no_token_and_leaves_no_process(
    check_tarball, home, tmp_path, monkeypatch, ending
):
    monkeypatch.setenv("NPM_TOKEN", "s3cret")
    code = f"""
        import {{ spawn }} from "node:child_process"
        import fs from "node:fs"
        const {{ pid }} = spawn("sleep", ["60"], {{ detached: true, stdio: "inherit" }})
        fs.writeFileSync("{tmp_path}/seen", JSON.stringify({{ pid, env: process.env }}))
        {ending}
    """
    result = check_tarball({}, {"index.js": code}, "--timeout", "4")
    assert ("did not finish within 4 s" in result.out) is (ending != EXPORTS)
    seen = json.loads((tmp_path / "seen").read_text())
    assert "s3cret" not in str(seen)
    assert seen["env"]["HOME"] != str(home.path)
    _, alive = psutil.wait_procs([p for p in psutil.process_iter() if p.pid == seen["pid"]], 5)
    assert alive == []


def test_a_registry_that_is_down_is_not_the_packages_fault(check_tarball, registry):
    registry.stop()
    result = check_tarball({"dependencies": {"needed": "1"}}, {"index.js": EXPORTS})
    assert (result.code, problems(result)) == (3, [])


@pytest.mark.parametrize("file", [".npmrc", "bunfig.toml"])
def test_a_dependency_comes_from_the_projects_own_registry(check_tarball, project, file):
    with Registry() as private:
        private.authorization = "Bearer s3cret"
        private.publish_library("@acme/needed", "1.0.0")
        settings = {
            ".npmrc": f"@acme:registry={private.url}\n{private.url[5:]}:_authToken=s3cret",
            "bunfig.toml": f'[install.scopes]\nacme = {{url = "{private.url}", token = "s3cret"}}',
        }
        write(project, {file: settings[file]})
        result = check_tarball({"dependencies": {"@acme/needed": "1"}}, {"index.js": EXPORTS})
    assert (result.code, result.err) == (0, "")
