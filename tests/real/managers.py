"""Installs one workspace, with every kind of dependency, with each real package manager."""

import json
import os
import subprocess

from tests.real.install import tool
from tests.support.disk import write
from tests.support.registry import library_files

MANAGERS = ("npm-6", "npm-11", "pnpm-7", "pnpm-8", "pnpm-12", "bun", "yarn-1", "yarn-4")
DEAD_END = "http://127.0.0.1:1"
LIBRARIES = ("plain", "@s/scoped", "real", "forced", "listed", "named", "dev", "maybe", "peer")


def publish(registry):
    for name in LIBRARIES:
        for version in ("1.0.0", "1.10.0", "2.0.0"):
            registry.publish_library(name, version)
    registry.publish_library("with_peer", "1.0.0", peerDependencies={"plain": "*"})


def lay_out(project, manager, registry):
    """Returns each workspace's manifest."""
    family = manager.partition("-")[0]
    has_catalogs = manager in ("pnpm-12", "bun", "yarn-4")
    root = {
        "name": "root",
        "private": True,
        "dependencies": {
            "plain": "^1.0.0",
            "@s/scoped": "~1.0.0",
            "alias": "npm:real@^1.0.0",
            "@s/alias": "npm:@s/scoped@2.0.0",
            "real": "^1.0.0",
            "forced": "^2.0.0" if family != "npm" else "^1.0.0",
            "with_peer": "latest",
            "folder": "file:./vendor/folder",
            "packed": f"{registry.url}named/-/named-1.0.0.tgz",
        },
        "devDependencies": {"dev": ">=1.0.0 <2"},
        "optionalDependencies": {"maybe": "1.0.0"},
    }
    catalogs = {"catalog": {"listed": "^1.0.0"}, "catalogs": {"old": {"named": "1.0.0"}}}
    sibling = "*" if manager in ("npm-11", "yarn-1") else "workspace:*"
    first = {"name": "@w/a", "version": "1.0.0", "dependencies": {"plain": "^2.0.0", "b": sibling}}
    first["dependencies"] |= {"listed": "catalog:", "named": "catalog:old"} if has_catalogs else {}
    first |= {"peerDependencies": {"peer": "^1.0.0"}, "devDependencies": {"peer": "1.0.0"}}
    second = {
        "name": "b",
        "version": "1.0.0",
        "dependencies": {"plain": "^1.0.0", "alias": "npm:dev@2"},
    }
    manifests = {".": root} | (
        {} if manager == "npm-6" else {"packages/a": first, "packages/b": second}
    )
    forced = {"forced": "1.0.0"}
    files = {f"vendor/folder/{k}": v for k, v in library_files("folder", "0.1.0").items()}
    if family == "pnpm":
        files["pnpm-workspace.yaml"] = {"packages": ["packages/*"]}
        if has_catalogs:
            files["pnpm-workspace.yaml"] |= catalogs | {"overrides": forced}
        else:
            root["pnpm"] = {"overrides": forced}
    elif manager != "npm-6":
        root["workspaces"] = (
            {"packages": ["packages/*"], **catalogs} if family == "bun" else ["packages/*"]
        )
        root |= {"npm": {}, "bun": {"overrides": forced}, "yarn": {"resolutions": forced}}[family]
    if manager == "yarn-4":
        files["yarn.lock"] = ""
        files[".yarnrc.yml"] = catalogs | {
            "nodeLinker": "node-modules",
            "npmRegistryServer": registry.url,
            "unsafeHttpWhitelist": ["127.0.0.1"],
            "enableTelemetry": False,
        }
    write(project, files | {f"{path}/package.json": each for path, each in manifests.items()})
    return manifests


def run(project, manager, *arguments, env=None):
    """Runs a manager with the test's environment. Only loopback escapes its dead proxy."""
    runtime = [] if manager in ("bun", "pnpm-12") else ["node"]
    guard = {"HTTPS_PROXY": DEAD_END, "YARN_HTTPS_PROXY": DEAD_END, "NO_PROXY": "127.0.0.1"}
    if manager == "yarn-1":
        del guard["YARN_HTTPS_PROXY"]  # Yarn 1 would send plain HTTP there too.
    quiet = {"NPM_CONFIG_UPDATE_NOTIFIER": "false", "NPM_CONFIG_AUDIT": "false"}
    quiet["PNPM_CONFIG_UPDATE_NOTIFIER"] = "false"
    if manager == "yarn-4":
        quiet = {"YARN_UNSAFE_HTTP_WHITELIST": "127.0.0.1", "YARN_ENABLE_TELEMETRY": "false"}
    return subprocess.run(
        [*runtime, tool(manager), *arguments],
        cwd=project,
        env=os.environ | guard | quiet | (env or {}),
        capture_output=True,
        text=True,
        timeout=120,
    )


def install(project, manager):
    """Installs from the registry that NPM_CONFIG_REGISTRY names, which not every manager reads."""
    url = os.environ["NPM_CONFIG_REGISTRY"]
    flags = ["--registry", url] if manager == "pnpm-12" else []
    env = {"YARN_REGISTRY": url} if manager == "yarn-1" else {}
    done = run(project, manager, "install", *flags, env=env)
    assert done.returncode == 0, done.stdout + done.stderr


def installed_version(project, workspace, name):
    """What Node would load."""
    places = (
        project / folder / "node_modules" / name / "package.json" for folder in (workspace, ".")
    )
    return json.loads(next(place for place in places if place.exists()).read_text())["version"]
