"""`clean-cache` tries each update in the real host, and never costs a working plugin."""

import os
import shutil

import pytest

from tests.real import install
from tests.real.opencode import OpenCode
from tests.support.disk import snapshot, write
from tests.support.faulty_plugins import FAULTS, INSTALL_FAULTS, Fault
from tests.support.registry import plugin_files
from tests.support.repo import Repo

EVERYWHERE = ("loaded",) * 3


@pytest.fixture(params=install.HOSTS)
def host(request, home, registry):
    return OpenCode(request.param, home, registry)


@pytest.fixture
def on_path(tmp_path, monkeypatch, path_without_installers):
    """Puts hosts on a PATH that has no npm."""

    def put(*hosts):
        folder = tmp_path / "programs"
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        for each in hosts:
            (folder / each.name).symlink_to(each.program)
        monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{path_without_installers}")

    return put


def cache_all(host, home, registry, names):
    """Ranges keep the oldest hosts from updating the plugins by themselves."""
    registry.publish_library("peer", "1.0.0")
    for name in names:
        registry.publish(name, "1.0.0")
    home.configure(*(f"{name}@^1" for name in names))
    old = dict.fromkeys(names, "1.0.0")
    assert host.start() == old
    return old


def needing(name, version):
    files = plugin_files(name, version, dependencies={"dep": f"^{version}"})
    return files | {"index.js": files["index.js"] + 'import "dep"'}


def test_no_bad_release_costs_a_plugin_and_the_good_one_is_taken(
    host, home, registry, clean, on_path
):
    bad = {name: fault for name, fault in FAULTS.items() if fault.load_in(host.version) != "loaded"}
    registry.max_age = 300
    registry.publish_library("dep", "1.0.0")
    registry.publish("good", "1.0.0", files=needing("good", "1.0.0"))
    for name in bad:
        registry.publish(name, "1.0.0")
    registry.publish_library("peer", "1.0.0")
    home.configure(*(f"{name}@^1" for name in (*bad, "good")))
    old = host.start()
    assert len(old) == len(bad) + 1
    for name, fault in bad.items():
        registry.publish(name, "1.1.0", files=fault.files(name, "1.1.0"))
    # npm remembers metadata that lacks this version of the dependency.
    registry.publish_library("dep", "1.1.0")
    registry.publish("good", "1.1.0", files=needing("good", "1.1.0"))
    write(home.path, {".npmrc": "prefer-offline=true"})
    on_path(host)

    result = clean("--timeout", "8")
    taken = "purged" if host.version == "1.2.27" else "reinstalled"
    changed = {name: action for name, action in result.by_name("action").items() if action == taken}
    assert (result.code, changed) == (3, {"good": taken})
    assert "boom" in result.by_name("reason")["throws"]
    assert "never-published" in result.by_name("reason")["unpublished-dep"]
    settled = clean("--check")
    assert (settled.code, {settled.by_name("state")[name] for name in bad}) == (0, {"held"})
    if taken == "reinstalled":
        registry.stop()
        shutil.rmtree(home.path / ".npm")
    assert host.start() == old | {"good": "1.1.0"}


@pytest.mark.parametrize("installer", ["npm-11", "npm-12", None])
def test_no_failed_install_costs_a_plugin_without_a_host_program(
    host, home, registry, clean, on_path, monkeypatch, tmp_path, installer
):
    registry.max_age = 300
    registry.publish_library("dep", "1.0.0")
    old = cache_all(host, home, registry, [*INSTALL_FAULTS, "good"])
    for name, fault in INSTALL_FAULTS.items():
        registry.publish(name, "1.1.0", files=fault.files(name, "1.1.0"))
    registry.publish_library("dep", "1.1.0")
    registry.publish("good", "1.1.0", files=needing("good", "1.1.0"))
    write(home.path, {".npmrc": "prefer-offline=true"})
    on_path()
    if installer:
        monkeypatch.setenv("PATH", install.path_with_npm(installer, tmp_path / "npm"))
    assert clean().by_name("action")["good"] in ("reinstalled", "purged")
    assert clean("--check").code == 0
    assert host.start() == old | {"good": "1.1.0"}


@pytest.mark.parametrize("host", install.HOSTS[1:], indirect=True)
def test_every_form_of_spec_is_updated_and_a_rollback_stays(
    host, home, registry, clean, restore, on_path, tmp_path
):
    def publish(version):
        source.commit(version, plugin_files("from-git", version))
        for name in ("bare", "@s/scoped", "real", "tagged"):
            registry.publish(name, version, tag="next" if name == "tagged" else "latest")
        needs_file = Fault(EVERYWHERE, set_up='fs.readFileSync(process.env.HOME + "/my-key")')
        registry.publish("needs-file", version, files=needs_file.files("needs-file", version))

    source = Repo(tmp_path / "source")
    write(home.path, {"my-key": ""})
    git = f"from-git@git+{source.path.as_uri()}#main"
    home.configure(
        "bare", ["@s/scoped", {"a": 1}], "alias@npm:real@latest", "tagged@next", "needs-file", git
    )
    publish("1.0.0")
    old = host.start()
    assert len(old) == 6
    publish("1.1.0")
    on_path(host)
    outside = {
        name: text
        for name, text in snapshot(home.path).items()
        if name.startswith((".config", ".local/share"))
    }
    result = clean()
    assert (result.code, set(result.by_name("action").values())) == (0, {"reinstalled"}), result.out
    assert "proves nothing" in result.by_name("reason")["needs-file"]
    assert outside.items() <= snapshot(home.path).items()
    assert host.start() == dict.fromkeys(old, "1.1.0")
    assert (restore().code, clean().code, host.start()) == (0, 0, old)


def test_the_second_line_never_falls_back_to_an_old_flat_copy(
    home, registry, clean, restore, on_path
):
    first, second = (OpenCode(version, home, registry) for version in install.HOSTS[::2])
    cache_all(first, home, registry, ["demo"])
    registry.publish("demo", "1.1.0")
    on_path(second)
    assert second.start() == {"demo": "1.0.0"}
    assert (clean().outcome, second.start()) == ((0, "stale", "reinstalled"), {"demo": "1.1.0"})
    assert (restore().code, second.start()) == (0, {"demo": "1.0.0"})
    assert (restore("demo@1.1.0").code, second.start()) == (0, {"demo": "1.1.0"})
    registry.publish("demo", "1.2.0")
    assert (clean("--no-reinstall").code, second.start()) == (0, {"demo": "1.2.0"})


def test_pruning_after_three_eras_leaves_what_the_host_loads(home, registry, clean, on_path):
    registry.publish_library("dep", "1.0.0")
    registry.publish("demo", "1.0.0", files=needing("demo", "1.0.0"))
    registry.publish("dropped", "1.0.0", keywords=["opencode-plugin"], dependencies={"own": "1"})
    registry.publish_library("own", "1.0.0")
    home.configure("demo@^1", "dropped@^1")
    hosts = [OpenCode(version, home, registry) for version in install.HOSTS]
    assert len(hosts[0].start()) == 2
    home.configure("demo@^1")
    on_path(hosts[0])
    gone = {row["name"] for row in clean("--prune").json["entries"] if row["action"] == "purged"}
    assert (gone, hosts[0].start()) == ({"dropped", "own"}, {"demo": "1.0.0"})
    hosts[1].start()
    on_path(hosts[2])
    assert clean("--prune").code == 0
    assert [path.parent.parent for path in home.cache.glob("[!.]*/**/demo/package.json")] == [
        home.cache / "node_modules"
    ]
    registry.stop()
    assert hosts[2].start() == {"demo": "1.0.0"}


@pytest.mark.parametrize("beside", [None, "1.19.5"])
def test_kilo_alone_and_beside_opencode(home, registry, clean, restore, relhyg, on_path, beside):
    hosts = [OpenCode(version, home, registry) for version in filter(None, (install.KILO, beside))]
    write(home.path, {".config/kilo/kilo.json": {"plugin": ["demo", "bad"]}})
    if beside:
        home.configure("demo", "bad")
    old = {"demo": "1.0.0", "bad": "1.0.0"}
    for name in old:
        registry.publish(name, "1.0.0")
    assert [each.start() for each in hosts] == [old] * len(hosts)
    registry.publish("demo", "1.1.0")
    registry.publish("bad", "1.1.0", files=FAULTS["throws"].files("bad", "1.1.0"))
    on_path(*hosts)
    rows = {(row["host"], row["name"]): row["action"] for row in clean().json["entries"]}
    actions = {"demo": "reinstalled", "bad": "failed"}
    assert rows == {(each.name, name): actions[name] for each in hosts for name in old}
    assert [each.start() for each in hosts] == [old | {"demo": "1.1.0"}] * len(hosts)
    copies = relhyg("trash", "--format", "json").json["entries"]
    assert {copy["host"] for copy in copies} == {each.name for each in hosts}
    assert restore().code == 0
    assert [each.start() for each in hosts] == [old] * len(hosts)
