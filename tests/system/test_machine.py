import sys

import pytest

from relhyg.npm import npmrc
from relhyg.system.machine import environment


@pytest.mark.parametrize(("platform", "is_found"), [("win32", True), ("linux", False)])
def test_only_windows_matches_names_in_any_case(platform, is_found):
    env = environment({"Npm_Token": "value"}, platform)
    assert ("npm_token" in env) is is_found
    assert (env.get("npm_token") == "value") is is_found
    assert (npmrc.expand("${npm_token}", env) == "value") is is_found


def test_a_config_names_a_variable_in_another_case(home, outdated, clean, monkeypatch):
    outdated("packages")
    home.configure("{env:my_plugin}")
    monkeypatch.setenv("MY_PLUGIN", "demo")
    says_unset = "variable that is not set" in clean("--prune", "--dry-run").out
    assert says_unset is (sys.platform != "win32")
