"""Puts real packages on a loopback registry, as the very tarballs that npm's cache still has."""

import base64
import json

from tests.real.install import FOLDER, folder_of, host_package


def mirror(registry, spec):
    """Publishes an installed package with its dependencies. Returns the path of its own tarball."""
    folder = folder_of(spec)
    paths = {}
    for place, locked in json.loads((folder / "package-lock.json").read_text())["packages"].items():
        manifest = folder / place / "package.json"
        if not place or not manifest.exists():
            continue
        _, _, name = place.rpartition("node_modules/")
        version = locked["version"]
        registry.publish(name, version, files={"package.json": manifest.read_text()})
        dist = registry.packuments[name]["versions"][version]["dist"]
        dist["integrity"] = locked["integrity"]
        del dist["shasum"]
        path = paths[f"{name}@{version}"] = dist["tarball"].removeprefix(registry.url)
        registry.tarballs[path] = _cached(locked["integrity"])
    return paths[spec]


def publish_host(registry, version):
    return mirror(registry, f"{host_package(version)}@{version}")


def _cached(integrity):
    algorithm, _, digest = integrity.partition("-")
    key = base64.b64decode(digest).hex()
    content = FOLDER / "npm-cache" / "_cacache" / "content-v2"
    return (content / algorithm / key[:2] / key[2:4] / key[4:]).read_bytes()
