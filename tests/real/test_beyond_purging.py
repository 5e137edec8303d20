import shutil
import time

import pytest

from tests.real import install
from tests.real.opencode import OpenCode
from tests.support.disk import write
from tests.support.registry import plugin_files
from tests.support.repo import Repo
from tests.support.server import Reply


@pytest.fixture(params=install.HOSTS[1:])
def host(request, home, registry):
    return OpenCode(request.param, home, registry)


def changed(result):
    assert result.code == 0, result.out
    return {e["name"]: e["action"] for e in result.json["entries"] if e["action"] != "kept"}


def go_offline(home, registry):
    registry.stop()
    shutil.rmtree(home.path / ".npm")


def test_a_reinstalled_update_loads_offline(host, home, registry, clean, restore, tmp_path):
    def publish(version):
        registry.publish_library("dep", version)
        for name in ("bare", "@s/ranged", "real"):
            script = {"postinstall": f"touch {tmp_path / 'ran'}"}
            files = plugin_files(name, version, dependencies={"dep": version}, scripts=script)
            files["index.js"] += 'import "dep"'
            registry.publish(name, version, files=files)

    registry.max_age = 300
    home.configure("bare", "@s/ranged@^1", "alias@npm:real@latest")
    publish("1.0.0")
    old = host.start()
    assert len(old) == 3
    publish("1.1.0")
    registry.fault = lambda request: "1.1.0.tgz" in request.path and Reply(500)
    assert set(clean("--reinstall").by_name("action").values()) == {"failed"}
    assert host.start() == old
    registry.fault = None
    assert list(changed(clean("--reinstall")).values()) == ["reinstalled"] * 3
    assert (changed(clean()), (tmp_path / "ran").exists()) == ({}, False)
    go_offline(home, registry)
    assert host.start() == dict.fromkeys(old, "1.1.0")
    assert (restore().code, host.start()) == (0, old)


def test_a_git_plugin_moves_to_its_new_commit(host, home, clean, tmp_path, monkeypatch):
    npm = "npm-12" if host.version == install.HOSTS[-1] else "npm-11"
    monkeypatch.setenv("PATH", install.path_with_npm(npm, tmp_path / "programs"))
    source = Repo(tmp_path / "source")
    source.commit("first", plugin_files("demo", "1.0.0"))
    home.configure(f"demo@git+{source.path.as_uri()}#main")
    assert (host.start(), changed(clean())) == ({"demo": "1.0.0"}, {})
    for version, flags, action in (
        ("1.1.0", ("--no-reinstall",), "purged"),
        ("1.2.0", ("--reinstall",), "reinstalled"),
    ):
        source.commit("next", plugin_files("demo", version))
        assert changed(clean(*flags)) == {"demo": action}
        assert host.start() == {"demo": version}
        assert clean().outcome == (0, "current", "kept")
    source.commit(
        "next", plugin_files("demo", "1.3.0", scripts={"prepare": f"touch {tmp_path / 'ran'}"})
    )
    assert clean("--reinstall").entry["action"] in ("reinstalled", "failed")
    assert not (tmp_path / "ran").exists()


def test_after_pruning_every_known_project_loads_offline(host, home, registry, clean, tmp_path):
    folders = {"one": tmp_path / "one", "two": tmp_path / "two" / "sub"}
    registry.publish("dropped", "1.0.0")
    for name, folder in folders.items():
        registry.publish(name, "1.0.0")
        Repo(tmp_path / name).commit(name)
        write(folder, {"opencode.json": {"plugin": [name, "dropped"]}})
        assert host.start(folder).keys() == {name, "dropped"}
        write(folder, {"opencode.json": {"plugin": [name]}})
    assert changed(clean("--prune", "--no-undo")) == {"dropped": "purged"}
    go_offline(home, registry)
    assert [host.start(folder) for folder in folders.values()] == [
        {"one": "1.0.0"},
        {"two": "1.0.0"},
    ]


@pytest.mark.parametrize("flags", [("--no-reinstall",), ("--reinstall",)])
def test_racing_the_hosts_install(host, home, registry, clean, flags):
    registry.publish_library("dep", "1.0.0")
    registry.publish("demo", "1.0.0", dependencies={"dep": "1"})
    home.configure("demo")
    registry.fault = lambda request: time.sleep(1.5 * ("dep-1" in request.path))
    with host.spawn() as starting:
        while starting.poll() is None:
            assert clean(*flags).code in (0, 3)
    registry.fault = None
    assert host.start() == {"demo": "1.0.0"}
    assert clean().outcome == (0, "current", "kept")
