"""What `--prod` keeps in a project with published and private workspaces."""

import pytest

from tests.support.disk import write
from tests.support.project import lock
from tests.support.registry import Registry

LIBRARY = {"name": "library", "version": "1.0.0", "dependencies": {"run": "1"}}
GATE = ("--prod", "--fail-on", "vulnerable")


@pytest.fixture(autouse=True)
def monorepo(project, registry):
    names = ("run", "@s/served", "tool")
    for name in names:
        registry.publish_library(name, "1.0.0")
    lock(project, dict.fromkeys(names, "1.0.0"))
    application = {"name": "app", "private": True, "dependencies": {"@s/served": "1"}}
    root = {"workspaces": ["w/*"], "devDependencies": {"tool": "1"}}
    write(project, {"package.json": root, "w/app/package.json": application})
    write(project, {"w/library/package.json": LIBRARY})


def test_a_private_workspace_is_left_out_with_a_notice_unless_it_is_named(freshness):
    result = freshness(*GATE)
    assert (result.code, result.rules, result.column("use")) == (0, ["private"], {"run": "runtime"})
    assert freshness("w/app", "--prod").column("use") == {"@s/served": "private"}


def test_its_advisories_are_not_left_out(registry, freshness):
    registry.advise("@s/served", "1.0.0")
    result = freshness(*GATE)
    assert (result.code, result.rules) == (1, ["vulnerable"])


def test_nor_is_a_failure_to_check_it(project, relhyg):
    with Registry() as empty:
        write(project, {".npmrc": f"@s:registry={empty.url}"})
        result = relhyg("freshness", *GATE)
    assert result.code == 1
    assert "1 package not checked for advisories." in result.out


@pytest.mark.parametrize("change", [{"private": True}, {"optionalDependencies": {"app": "*"}}])
def test_it_is_kept_if_nothing_is_published_or_a_published_one_needs_it(project, freshness, change):
    write(project, {"w/library/package.json": LIBRARY | change})
    assert freshness("--prod").column("use")["@s/served"] == "runtime"


@pytest.mark.parametrize("selection", [["--prod"], ["--only", "run"], ["w/library"]])
def test_the_all_clear_speaks_only_of_what_was_selected(registry, relhyg, selection):
    registry.advise("tool", "1.0.0")
    assert "No selected dependency has a known advisory." in relhyg("freshness", *selection).out
