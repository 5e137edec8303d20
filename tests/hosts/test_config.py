import pytest

from relhyg.hosts import config
from relhyg.hosts.host import OPENCODE
from tests.support.disk import write


def specs(machine):
    found = config.read(OPENCODE, machine)
    assert found.problems == ()
    return [request.spec.raw for request in found.plugins]


@pytest.mark.parametrize(
    "path",
    [
        "home/.config/opencode/config.json",
        "home/.config/opencode/opencode.jsonc",
        "home/.config/opencode/tui.json",
        "home/.config/opencode/cli.json",
        "home/.opencode/opencode.json",
        "project/opencode.json",
        "project/.opencode/tui.jsonc",
        "opencode.jsonc",
    ],
)
def test_each_usual_file_is_read(tmp_path, machine, path):
    write(tmp_path, {path: {"plugin": ["demo"]}})
    assert specs(machine) == ["demo"]


def test_each_variable_is_read(tmp_path, home, machine):
    places = {"a.json": "a", "b.json": "b", "c/opencode.json": "c", "d/opencode.json": "d"}
    write(tmp_path, {path: {"plugin": [name]} for path, name in places.items()})
    write(home.config, {"config": 'plugin = ["g"]'})
    env = {
        "OPENCODE_CONFIG": str(tmp_path / "a.json"),
        "OPENCODE_TUI_CONFIG": "../b.json",
        "OPENCODE_CONFIG_DIR": str(tmp_path / "c"),
        "OPENCODE_TEST_MANAGED_CONFIG_DIR": str(tmp_path / "d"),
        "OPENCODE_CONFIG_CONTENT": '{"plugin": ["e"]}',
        "OPENCODE_CLI_CONFIG_CONTENT": '{"plugins": ["f"]}',
    }
    assert sorted(specs(machine._replace(env=env))) == list("abcdefg")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_every_shape_however_it_was_saved(home, machine, encoding):
    text = """// my set-up: café
    {"plugin": ["a", ["@s/b@1", {"x": 1}], /* off: "z", */ "{env:NAME}@next", "{env:UNSET}",
                "./local.ts", "file:///x", "{file:name.txt}",],
     "plugins": [{"package": "d"}, "-off", "*", "opencode.*", "e@1.*"],}"""
    saved = text.replace("\n", "\r\n").encode(encoding)
    write(home.config, {"opencode.jsonc": saved, "name.txt": "f\n"})
    found = specs(machine._replace(env={"NAME": "c"}))
    assert found == ["a", "@s/b@1", "c@next", "f", "d", "e@1.*"]


@pytest.mark.parametrize(
    "text",
    [
        '{\n"apiKey": "hunter2",\n"plugin": ["demo" "other"]\n}',
        '{\n"apiKey": "hunter2",\n"plugin": "demo"\n}',
        '{\n"apiKey": "hunter2",\n"plugin": [42]\n}',
        '{\n"apiKey": "hunter2",\n"plugin": [',
    ],
)
def test_an_unreadable_config_is_not_an_empty_one(home, registry, clean, text):
    registry.publish("demo", "1.0.0")
    home.install("packages", "demo")
    home.install("flat", "demo")
    write(home.config, {"opencode.json": text})
    result = clean()
    assert result.code == 3
    assert f"{home.config / 'opencode.json'}:3:" in result.err
    assert {entry["state"] for entry in result.json["entries"]} == {"unknown"}
    assert "hunter2" not in result.out + result.err
