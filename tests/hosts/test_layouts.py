from datetime import UTC, datetime
from pathlib import Path
from unittest import mock

import pytest
from pyfakefs.fake_filesystem import OSType
from pyfakefs.fake_filesystem_unittest import Patcher

from relhyg.cache import scan
from relhyg.hosts import config, layouts
from relhyg.hosts.host import OPENCODE
from relhyg.hosts.layouts.generations import Generations
from relhyg.hosts.layouts.per_spec import PerSpec
from relhyg.npm import spec
from relhyg.system.machine import Machine
from tests.support.disk import write
from tests.support.registry import plugin_files


def discover(system, platform, home, env, plugins, packages):
    # pyfakefs does not know the prefix that long paths get on Windows.
    with mock.patch("relhyg.system.disk.long_path", str), Patcher() as patcher:
        patcher.fs.os = system
        home = Path(home)
        write(home, {".config/opencode/opencode.json": {"plugin": plugins}})
        for package in packages:
            write(home / package, plugin_files("demo", "1.0.0"))
        machine = Machine(env, platform, home, home, datetime.now(UTC), home)
        configured = config.read(OPENCODE, machine)
        return {
            (site.layout, entry.copy.spec.raw, entry.version, bool(entry.copy.requests))
            for site in layouts.sites(OPENCODE, machine)
            for entry in scan.find(site, configured, (), machine)
        }


def test_macos():
    packages = [
        ".cache/opencode/packages/demo@latest/node_modules/demo",
        ".config/opencode/node_modules/demo",
        "Library/Caches/opencode/packages/demo@latest/node_modules/demo",
        "Library/Caches/opencode/node_modules/demo",
        "AppData/Local/opencode/node_modules/demo",
    ]
    found = discover(OSType.MACOS, "darwin", "/Users/me", {}, ["demo"], packages)
    expected = ("packages", "config", "macos-packages", "macos-flat")
    assert found == {(layout, "demo@latest", "1.0.0", True) for layout in expected}


def test_windows_with_rewritten_names():
    env = {"LOCALAPPDATA": r"C:\Users\me\AppData\Local", "APPDATA": r"C:\Users\me\Roaming"}
    packages = [
        ".cache/opencode/packages/demo@_=1 _2/node_modules/demo",
        ".cache/opencode/packages/https_/files.example/demo.tgz/node_modules/demo",
        ".cache/opencode/npm/demo@_/17/node_modules/demo",
        "AppData/Local/opencode/packages/a@npm_demo@latest/node_modules/a",
        "AppData/Local/opencode/node_modules/demo",
        "Roaming/opencode/node_modules/demo",
        "Library/Caches/opencode/node_modules/demo",
    ]
    url = "demo@https://files.example/demo.tgz"
    packages[1] = packages[1].replace("https_", "demo@https_")
    found = discover(OSType.WINDOWS, "win32", r"C:\Users\me", env, [url, "demo@>=1 <2"], packages)
    assert found == {
        ("packages", "demo@>=1 <2", "1.0.0", True),
        ("packages", url, "1.0.0", True),
        ("npm", "demo@*", "1.0.0", False),
        ("localappdata-packages", "a@npm:demo@latest", "1.0.0", False),
        ("localappdata-flat", "demo@>=1 <2", "1.0.0", True),
        ("appdata", "demo@>=1 <2", "1.0.0", True),
    }


@pytest.mark.parametrize(
    ("raw", "per_spec", "generations"),
    [
        ("@s/n", ["@s/n@latest", "@s/n"], ["@s/n@latest"]),
        ("n@", ["n@"], ["n@*"]),
        ("n@http://h/x.tgz", ["n@http:/h/x.tgz"], ["n@http:/h/x.tgz"]),
    ],
)
def test_the_folder_of_a_spec(machine, raw, per_spec, generations):
    linux = machine._replace(platform="linux")
    keys = [kind.keys_for(spec.parse(raw), linux) for kind in (PerSpec(), Generations())]
    assert keys == [per_spec, generations]


def test_a_cache_that_is_also_the_config_folder_is_treated_as_config(machine, tmp_path):
    env = {"XDG_CACHE_HOME": str(tmp_path), "XDG_CONFIG_HOME": str(tmp_path)}
    found = layouts.sites(OPENCODE, machine._replace(env=env, platform="linux"))
    assert [site.layout for site in found] == ["config", "npm", "packages"]
