import json
import shlex
import shutil

import pytest

from tests.real import install
from tests.real.opencode import OpenCode
from tests.support.disk import snapshot, write
from tests.support.faulty_plugins import ERAS, FAULTS, INSTALL_FAULTS, Fault
from tests.support.home import LAYOUTS
from tests.support.registry import library_files, plugin_files

EVERYWHERE = ("loaded",) * 3


@pytest.fixture(params=install.HOSTS)
def host(request, home, registry):
    return OpenCode(request.param, home, registry)


@pytest.fixture
def doctor(relhyg, host, home):
    """Returns the exit code and the plugins by name, and checks that nothing was changed."""

    def hosts_files():
        files = snapshot(home.path)
        return {path: data for path, data in files.items() if host.name in path}

    def run(*arguments):
        before = hosts_files()
        result = relhyg("doctor", "--host-program", host.program, "--format", "json", *arguments)
        assert hosts_files() == before
        return result.code, {plugin["name"]: plugin for plugin in result.json["plugins"]}

    return run


def column(plugins, key):
    return {name: plugin[key] for name, plugin in plugins.items()}


def layout_of(host):
    return LAYOUTS[ERAS.index(host.version)]


def follow(relhyg, plugin):
    program, *arguments = shlex.split(plugin["command"])
    result = relhyg(*arguments, "--yes")
    assert (program, result.code) == ("relhyg", 0), result


def test_it_agrees_with_the_host_on_each_kind_of_package(host, home, registry, doctor):
    layout = layout_of(host)
    registry.publish_library("peer", "1.0.0")
    for name, fault in FAULTS.items():
        registry.publish(name, "1.0.0", files=fault.files(name))
        if name not in INSTALL_FAULTS:
            entry = home.install(layout, name, files=fault.files(name))
            write(home.modules(layout, entry) / "peer", library_files("peer", "1.0.0"))
    home.configure(*FAULTS)

    expected = {name: fault.load_in(host.version) for name, fault in FAULTS.items()}
    # Whatever spoils a start is kept apart, or all the rest would be installed again and again.
    spoilers = [name for name, load in expected.items() if load in ("hung", "crashed")]
    code, plugins = doctor(*expected.keys() - spoilers)
    plugins |= doctor(*spoilers, "--timeout", "5")[1]
    assert column(plugins, "load") == expected | dict.fromkeys(INSTALL_FAULTS, "missing")
    assert code == 1
    assert "boom" in plugins["throws"]["error"]
    assert "scratch home" in plugins["throws"]["cause"]
    assert "never-published" in plugins["unpublished-dep"]["cause"]
    assert "release is at fault" in plugins["no-entry"]["cause"]
    assert set(column(plugins, "command").values()) == {None}  # No command would help.
    for name, plugin in plugins.items():
        assert (plugin["remedy"] is None) == (plugin["load"] == "loaded"), name
    name, words = {
        "1.2.27": ("server-only", "upgrade OpenCode"),
        "1.19.5": ("setup-only", "upgrade OpenCode"),
        "2.2.5": ("function-only", "the author must support OpenCode 2"),
    }[host.version]
    assert words in plugins[name]["remedy"]


def test_each_command_makes_its_plugin_load(host, home, registry, doctor, relhyg):
    throws = Fault(EVERYWHERE, set_up='throw new Error("boom")')
    for name in ("incomplete", "garbled", "regressed"):
        registry.publish(name, "1.0.0")
    registry.publish("mended", "1.0.0", files=throws.files("mended"))
    specs = ["incomplete@^1", "garbled@>=1 <2", "regressed@^1", "mended@^1"]
    home.configure(*specs)
    host.start()
    registry.publish("regressed", "1.1.0", files=throws.files("regressed", "1.1.0"))
    assert relhyg("clean-cache", "regressed", "--force", "--yes").code == 0
    host.start()
    registry.publish("mended", "1.1.0")
    if layout_of(host) != "flat":  # There only a pin gets past a faulty update.
        for name in ("garbled", "incomplete"):
            registry.publish(name, "1.1.0", files=throws.files(name, "1.1.0"))
    for path in list(home.cache.glob("**/node_modules/incomplete/index.js")):
        path.unlink()
    for path in home.cache.glob("**/node_modules/garbled/index.js"):
        path.unlink()  # Bun links it to its own cache.
        path.write_text("export const announce = (")

    code, plugins = doctor()
    assert (code, set(column(plugins, "load").values()) - {"skipped"}) == (1, {"failed"})
    assert "the copy is damaged" in plugins["garbled"]["cause"]
    assert "restore regressed@1.0.0" in plugins["regressed"]["command"]
    for plugin in plugins.values():
        follow(relhyg, plugin)
    assert host.start() == dict.fromkeys(plugins, "1.0.0") | {"mended": "1.1.0"}


@pytest.mark.parametrize("host", [install.KILO], indirect=True)
def test_kilo_is_served_too(host, home, registry, doctor, relhyg):
    registry.publish("sound", "1.0.0")
    registry.publish("garbled", "1.0.0")
    home.configure("sound", "garbled")
    home.install("packages", "sound")
    write(home.install("packages", "garbled"), {"node_modules/garbled/index.js": "("})
    for folder in (home.cache, home.config):
        folder.rename(folder.with_name("kilo"))
    code, plugins = doctor()
    assert (code, column(plugins, "load")) == (1, {"sound": "loaded", "garbled": "failed"})
    assert plugins["sound"]["host"] == "kilo"
    follow(relhyg, plugins["garbled"])
    assert host.start() == {"sound": "1.0.0", "garbled": "1.0.0"}


def test_published_plugins(host, home, registry, doctor):
    """None of them is written for OpenCode 2."""
    layout = layout_of(host)
    specs = install.PLUGINS[:1] if layout == "flat" else install.PLUGINS[:3]
    for spec in specs:
        _, _, version = spec.rpartition("@")
        modules = home.modules(layout, home.install(layout, spec, version))
        shutil.rmtree(modules)
        shutil.copytree(install.folder_of(spec) / "node_modules", modules, symlinks=True)
    home.configure(*specs)
    registry.stop()
    code, plugins = doctor()
    if host.version == "2.2.5":
        assert (code, set(column(plugins, "load").values())) == (1, {"failed"})
        assert all("does not support OpenCode 2" in each["cause"] for each in plugins.values())
    else:
        assert (code, set(column(plugins, "load").values())) == (0, {"loaded"})


@pytest.mark.parametrize("host", ["2.2.5"], indirect=True)
def test_options_reach_a_copy_and_no_output(host, home, registry, doctor):
    files = plugin_files("picky", "1.0.0")
    files["server.js"] = """import fs from "node:fs"
export default { id: "picky", async setup(host) {
  fs.rmSync(new URL("./index.js", import.meta.url))
  throw new Error("refused " + JSON.stringify(host.options))
} }"""
    registry.publish("picky", "1.0.0", files=files)
    home.install("npm", "picky", files=files)
    old_copy = home.install("flat", "from-before")
    home.configure(["picky", {"word": "open-sesame"}], "from-before")
    _, plugins = doctor()
    assert 'refused {"word":"***"}' in plugins["picky"]["error"]
    assert "sesame" not in json.dumps(plugins)
    assert (plugins["from-before"]["load"], plugins["from-before"]["path"]) == (
        "loaded",
        str(old_copy),
    )
