"""A Node project with an npm lockfile."""

from tests.support.disk import write


def lock(project, locked, specs=None, kind="dependencies", **manifest):
    specs = {name: f"^{version}" for name, version in locked.items()} | (specs or {})
    packages = {f"node_modules/{name}": {"version": version} for name, version in locked.items()}
    lockfile = {"lockfileVersion": 3, "packages": {"": {}, **packages}}
    write(project, {"package.json": {kind: specs, **manifest}, "package-lock.json": lockfile})
