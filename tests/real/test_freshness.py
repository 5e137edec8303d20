import json
import os
import random
import shutil
import socket
import subprocess
import time

import pytest
import requests

from relhyg.npm import versions
from tests.real import install, managers
from tests.support.disk import write
from tests.support.registry import library_files

ORACLE = """
const semver = require(process.argv[1]);
const { versions, ranges } = JSON.parse(require("fs").readFileSync(0, "utf8"));
const admitted = ranges.map((r) => versions.filter((v) => semver.satisfies(v, r, { loose: true })));
console.log(JSON.stringify({ admitted, sorted: [...versions].sort(semver.compare) }));
"""


@pytest.mark.parametrize("manager", managers.MANAGERS)
def test_locked_versions_are_those_that_were_installed(project, registry, freshness, manager):
    managers.publish(registry)
    manifests = managers.lay_out(project, manager, registry)
    managers.install(project, manager)
    expected = {
        (path, name): None
        if name in ("b", "folder", "packed")
        else managers.installed_version(project, path, name)
        for path, manifest in manifests.items()
        for key in manifest
        if key.lower().endswith("dependencies")
        for name in manifest[key]
    }

    def check():
        rows = freshness().json["dependencies"]
        assert {(row["workspace"], row["name"]): row["locked"] for row in rows} == expected
        assert all((row["state"] == "local") == (row["locked"] is None) for row in rows)
        assert all(
            row["latest"] == "2.0.0" for row in rows if row["locked"] and row["name"] != "with_peer"
        )
        assert {row["package"] for row in rows if "alias" in row["name"]} >= {"real", "@s/scoped"}

    lockfile = project / freshness().json["lockfile"]
    content = lockfile.read_bytes()
    lockfile.unlink()
    check()
    for folder in [project / path / "node_modules" for path in manifests]:
        shutil.rmtree(folder, ignore_errors=True)
    for saved in (content, b"\xef\xbb\xbf" + content.replace(b"\n", b"\r\n")):
        lockfile.write_bytes(saved)
        check()


def random_version(rng):
    label = rng.choice(
        ["", "", "", "-0", "-1", "-10", "-a", "-a.1", "-a.b", "-B", "-rc.10", "-rc.2"]
    )
    return ".".join(rng.choice(["0", "0", "1", "2", "10"]) for _ in range(3)) + label


def random_range(rng):
    def bound():
        whole = random_version(rng)
        major, minor, _ = whole.split(".", 2)
        return rng.choice(
            [whole, whole, major, f"{major}.x", f"{major}.{minor}", f"{major}.{minor}.*", "*"]
        )

    def simple():
        return (
            rng.choice(["", "=", "v", "^", "^", "~", "~>", "<", "<=", ">", ">=", ">= "]) + bound()
        )

    def alternative():
        return rng.choice([simple(), simple(), f"{simple()} {simple()}", f"{bound()} - {bound()}"])

    return " || ".join(alternative() for _ in range(rng.choice([1, 1, 2])))


def test_ranges_and_order_agree_with_semver():
    rng = random.Random(1)
    pool = list(dict.fromkeys(random_version(rng) for _ in range(400)))
    ranges = [random_range(rng) for _ in range(3000)]
    asked = json.dumps({"versions": pool, "ranges": ranges})
    command = ["node", "-e", ORACLE, install.tool("semver")]
    real = json.loads(subprocess.check_output(command, input=asked, text=True))
    assert sorted(pool, key=versions.parse) == real["sorted"]
    ours = ([version for version in pool if versions.satisfies(version, each)] for each in ranges)
    differences = [
        (r, set(a) ^ set(b))
        for r, a, b in zip(ranges, ours, real["admitted"], strict=True)
        if a != b
    ]
    assert differences == []


@pytest.fixture
def verdaccio(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    config = {
        "storage": "storage",
        "auth": {"htpasswd": {"file": "htpasswd"}},
        "packages": {"**": {"access": "$authenticated", "publish": "$authenticated"}},
    }
    folder = write(tmp_path / "verdaccio", {"config.yaml": config})
    command = [
        "node",
        install.tool("verdaccio"),
        "--config",
        folder / "config.yaml",
        "--listen",
        address,
    ]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as server:
        try:
            for _ in range(300):
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", int(address.partition(":")[2]))) == 0:
                        break
                time.sleep(0.1)
            yield address
        finally:
            server.kill()


def test_verdaccio_with_a_token(verdaccio, home, project, tmp_path, freshness, monkeypatch):
    url = f"http://{verdaccio}/"
    monkeypatch.setenv("NPM_CONFIG_REGISTRY", url)
    login = {"name": "tester", "password": "a password"}
    token = requests.put(f"{url}-/user/org.couchdb.user:tester", json=login, timeout=30).json()[
        "token"
    ]
    write(home.path, {".npmrc": f"//{verdaccio}/:_authToken={token}"})
    npm = ["node", install.tool("npm-11")]
    for name, version in (("@s/old", "1.0.0"), ("@s/old", "1.7.0"), ("new", "1.0.0")):
        subprocess.run(
            [*npm, "publish"], cwd=write(tmp_path / "p", library_files(name, version)), check=True
        )
    write(project, {"package.json": {"dependencies": {"@s/old": "1.0.0", "new": "^1"}}})
    subprocess.run([*npm, "install", "--no-audit"], check=True)
    assert freshness().column("state") == {"@s/old": "minor", "new": "current"}
    os.remove(home.path / ".npmrc")
    assert all("denied" in reason for reason in freshness("--refresh").column("reason").values())
