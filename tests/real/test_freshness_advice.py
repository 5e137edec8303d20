"""Holds the report's advice against real package managers: their audit, and their commands."""

import json
import os
import shlex
import shutil
import subprocess

import pytest

from tests.real.install import tool
from tests.support.disk import write

MANAGERS = ("npm-11", "pnpm-8", "pnpm-12", "bun", "yarn-1", "yarn-4")


def run(manager, command, codes=(0,)):
    """Runs a command line, whose first word must name the manager."""
    program, *arguments = shlex.split(command)
    assert manager.startswith(program)
    runtime = [] if manager in ("bun", "pnpm-12") else ["node"]
    env = dict(os.environ)
    if manager == "yarn-1":
        env["YARN_REGISTRY"] = env["NPM_CONFIG_REGISTRY"]
    argv = [*runtime, tool(manager), *arguments]
    done = subprocess.run(argv, env=env, capture_output=True, text=True, timeout=120)
    assert done.returncode in codes, done.stdout + done.stderr
    return done.stdout


def test_advisories_agree_with_npm_audit(project, registry, freshness):
    locked = {"safe": "1.1.0", "twice": "1.0.0", "@s/early": "1.1.0-rc.1", "tool": "1.0.0"}
    for name in (*locked, "real"):
        for version in ("1.0.0", "1.0.1", "1.1.0-rc.1", "1.1.0", "2.0.0"):
            registry.publish_library(name, version)
    registry.advise("safe", "<1.1.0", "critical")
    registry.advise("twice", "<1.0.1", "low")
    registry.advise("twice", ">=1.0.0 <=1.0.1", "critical")
    registry.advise("@s/early", "<1.1.0", "moderate")
    registry.advise("real", "1.x")
    registry.advise("tool", "*")
    for_development = {"tool": locked.pop("tool")}
    manifest = {"dependencies": locked | {"real": "1.0.0"}, "devDependencies": for_development}
    write(project, {"package.json": manifest})
    run("npm-11", "npm install --no-audit")

    for ours, theirs, count in (((), "", 4), (("--prod",), "--omit=dev", 3)):
        audit = json.loads(run("npm-11", f"npm audit --json {theirs}", codes=(1,)))
        expected = {
            name: (found["severity"], {advisory["url"] for advisory in found["via"]})
            for name, found in audit["vulnerabilities"].items()
        }
        result = freshness("--fail-on", "vulnerable", *ours)
        reported = {
            name: (advisories[0]["severity"], {advisory["url"] for advisory in advisories})
            for name, advisories in result.column("advisories").items()
            if advisories
        }
        assert (result.code, len(reported), reported) == (1, count, expected)

    fixes = {name: fix for name, fix in freshness().column("fixed_in").items() if fix}
    assert fixes == {"twice": "1.1.0", "@s/early": "1.1.0", "real": "2.0.0"}
    write(project, {"package.json": {"dependencies": fixes}})
    run("npm-11", "npm install --no-audit")
    run("npm-11", "npm audit")


def lay_out(project, manager, registry):
    root = {"name": "root", "private": True, "dependencies": {"top": "^1.0.0"}}
    member = {
        "name": "member",
        "version": "1.0.0",
        "dependencies": {"@s/inner": "^1.0.0"},
        "devDependencies": {"tool": "~1.0.0"},
        "optionalDependencies": {"exact": "1.0.0"},
    }
    files = {".npmrc": f"registry={registry.url}", "packages/a b/package.json": member}
    if manager.startswith("pnpm"):
        files["pnpm-workspace.yaml"] = {"packages": ["packages/*"]}
    else:
        root["workspaces"] = ["packages/*"]
    if manager == "yarn-4":
        files["yarn.lock"] = ""
        files[".yarnrc.yml"] = {
            "npmRegistryServer": registry.url,
            "unsafeHttpWhitelist": ["127.0.0.1"],
            "enableTelemetry": False,
        }
    write(project, files | {"package.json": root})


@pytest.mark.parametrize("manager", MANAGERS)
def test_the_commands_do_what_they_say(home, project, registry, freshness, manager):
    names = ("top", "@s/inner", "tool", "exact")
    for name in names:
        registry.publish_library(name, "1.0.0")
    lay_out(project, manager, registry)
    run(manager, f"{manager.partition('-')[0]} install")
    for name in names:
        for version in ("1.0.1", "1.1.0", "2.0.0"):
            registry.publish_library(name, version)
    shutil.rmtree(home.path)  # The manager's cache would hide the new releases for a while.
    home.path.mkdir()

    before = freshness()
    run(manager, before.json["commands"]["within_range"])
    assert freshness().column("locked") == before.column("wanted") != before.column("locked")
    assert freshness().json["commands"]["within_range"] is None

    for _ in names:
        run(manager, freshness().json["commands"]["beyond_range"])
    after = freshness()
    assert set(after.column("locked").values()) == {"2.0.0"}
    assert set(after.json["commands"].values()) == {None}
    specs = {"top": "^2.0.0", "@s/inner": "^2.0.0", "tool": "~2.0.0", "exact": "2.0.0"}
    assert after.column("spec") == specs
    assert len(after.json["dependencies"]) == len(names)
    for key in ("workspace", "kind"):
        assert after.column(key) == before.column(key)
