import sqlite3

import pytest

from tests.support.disk import write

HOST = ("--host-version", "1.19.5")


@pytest.mark.parametrize("spec", ["demo@1.0.0", "demo@^1.0.0"])
@pytest.mark.parametrize(
    ("newer", "setting", "words"),
    [
        ({}, "", "2.0.0 is published: change the"),
        ({"engines": {"opencode": ">=1.20"}}, "", "needs OpenCode >=1.20"),
        ({"days_old": 1}, "min-release-age=7", "younger than min-release-age=7"),
        ({"dependencies": {"gone": "1"}}, "", "needs gone@1"),
    ],
)
def test_advice_gets_the_checks_of_an_update(home, registry, clean, spec, newer, setting, words):
    registry.publish("demo", "1.0.0")
    registry.publish("demo", "2.0.0", **newer)
    home.configure(spec)
    home.install("packages", spec)
    write(home.path, {".npmrc": setting})
    result = clean("--check", *HOST)
    assert (result.code, words in result.entry["reason"]) == (0, True)
    assert ("change the" in result.entry["reason"]) == (not newer)


def test_another_projects_pin_is_mentioned_and_its_bad_config_stops_nothing(
    home, outdated, clean, tmp_path
):
    outdated("packages")
    home.install("packages", "demo@1.0.0")
    pinning = write(tmp_path / "pinning", {"opencode.json": {"plugin": ["demo@1.0.0"]}})
    damaged = write(tmp_path / "damaged", {"opencode.json": "{ oops"})
    data = write(home.path / ".local/share/opencode", {"keep": ""})
    database = sqlite3.connect(data / "opencode.db")
    database.execute("create table project (worktree)")
    database.executemany("insert into project values (?)", [[str(pinning)], [str(damaged)]])
    database.commit()
    database.close()
    result = clean()
    pinned, stale = result.json["entries"]
    assert (result.code, stale["action"], "damaged" in result.err) == (0, "purged", True)
    assert str(pinning / "opencode.json") in pinned["reason"]


@pytest.mark.parametrize(("layout", "host"), [("packages", "1.19.5"), ("npm", "2.2.5")])
def test_an_installed_version_that_excludes_the_host_says_so(home, registry, relhyg, layout, host):
    registry.publish("demo", "1.0.0", engines={"opencode": ">=9"})
    home.configure("demo")
    home.install(layout, "demo", engines={"opencode": ">=9"})
    out = relhyg("clean-cache", "--host-version", host).out
    assert f"1.0.0 needs OpenCode >=9, and yours is {host}" in out


def test_the_plan_shows_an_updates_date_and_release_notes(outdated, registry, relhyg):
    outdated("packages")
    registry.publish("demo", "1.1.0", repository="team/demo")
    date = registry.packuments["demo"]["time"]["1.1.0"][:10]
    out = relhyg("clean-cache", "-n").out
    assert f"published on {date}; release notes: https://github.com/team/demo/releases" in out


def test_quiet_prints_only_changes_and_failures(home, outdated, registry, relhyg):
    assert relhyg("clean-cache", "-qy") == (0, "", "")
    outdated("packages")
    home.configure("demo", "demo@1.0.0")
    home.install("packages", "demo@1.0.0")
    out = relhyg("clean-cache", "-qy").out
    assert ("Purged demo@latest" in out, "pinned" in out) == (True, False)
    assert relhyg("clean-cache", "-qy") == relhyg("clean-cache", "-q", "--check") == (0, "", "")
    registry.stop()
    result = relhyg("clean-cache", "-qy")
    assert (result.code, "cannot connect" in result.out) == (3, True)


def test_a_line_names_its_layout_or_host_where_that_is_ambiguous(home, outdated, registry, relhyg):
    outdated("packages", "twice", "once")
    home.install("npm", "twice")
    assert "kilo" not in relhyg("clean-cache", "-n", "--format", "json").out
    kilo = home.path / ".cache/kilo/packages/twice@latest"
    write(kilo, {"node_modules/twice/package.json": {"version": "1.0.0", "oc-themes": []}})
    out = relhyg("clean-cache", "-y").out
    for line in ("once@latest:", "twice@latest (OpenCode, npm layout):", "twice@latest (Kilo):"):
        assert f"Purged {line} 1.0.0 -> 1.1.0" in out
