import time

import pytest

from relhyg.cache import lookup
from tests.support.disk import snapshot, write
from tests.support.home import LAYOUTS
from tests.support.registry import library_files
from tests.support.server import Reply

PER_SPEC = ("packages", "npm")


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(
    ("spec", "state", "target"),
    [
        ("demo", "stale", "2.0.0"),
        ("demo@latest", "stale", "2.0.0"),
        ("demo@next", "stale", "3.0.0-rc.1"),
        ("demo@^1.0.0", "stale", "1.1.0"),
        ("demo@>=1.0.0 <2", "stale", "1.1.0"),
        ("demo@*", "stale", "2.0.0"),
        ("demo@~1.0.0", "current", "1.0.0"),
        ("demo@1.0.0", "pinned", "1.0.0"),
        ("demo@v1.0.0", "pinned", "1.0.0"),
        ("demo@gone", "unknown", None),
    ],
)
def test_the_target_is_what_a_fresh_install_gives(
    home, registry, clean, layout, spec, state, target
):
    for version in ("1.0.0", "1.1.0", "2.0.0"):
        registry.publish("demo", version)
    registry.publish("demo", "3.0.0-rc.1", tag="next")
    home.configure(spec)
    entry = home.install(layout, spec)
    result = clean()
    assert (result.code, result.entry["state"], result.entry["target"]) == (0, state, target)
    assert entry.exists() == (state != "stale")


def test_an_alias_is_looked_up_by_its_target(home, registry, clean):
    registry.publish("@real/one", "1.1.0")
    home.configure("short@npm:@real/one@latest")
    home.install("packages", "short@npm:@real/one@latest")
    assert clean().outcome == (0, "stale", "purged")
    assert {request.path.lower() for request in registry.requests} == {"/@real%2fone"}


@pytest.mark.parametrize("layout", PER_SPEC)
def test_a_nested_url_spec_is_found_but_cannot_be_checked(home, registry, clean, layout):
    spec = "https://files.example/1/a/demo.tgz"
    home.configure(spec)
    home.install(layout, spec, name="demo")
    result = clean()
    assert result.outcome == (0, "unknown", "kept")
    assert (result.entry["name"], result.entry["spec"], registry.requests) == ("demo", spec, [])
    assert clean("demo", "--force").outcome == (0, "unknown", "purged")


def test_a_withdrawn_release_is_stale_too(home, registry, clean):
    registry.publish("demo", "1.1.0")
    registry.publish("demo", "1.0.0")
    home.install("packages", "demo", "1.1.0")
    assert clean().entry["target"] == "1.0.0"


def test_a_pin_names_the_config_to_edit(home, outdated, clean):
    outdated("packages")
    home.configure("demo@1.0.0")
    home.install("packages", "demo@1.0.0")
    assert str(home.config / "opencode.json") in clean("demo@1.0.0").entry["reason"]


def test_a_plugin_in_no_config_is_unused(home, registry, clean):
    registry.publish("demo", "1.0.0")
    home.install("npm", "demo")
    assert clean().outcome == (0, "unused", "kept")


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("setting", ["min-release-age=7", "before=2020-01-01"])
@pytest.mark.parametrize("old_enough", [True, False])
def test_an_age_gate_holds(home, registry, clean, layout, setting, old_enough):
    registry.publish("demo", "1.0.0", days_old=9000 if old_enough else 2)
    registry.publish("demo", "1.1.0", days_old=1)
    home.configure("demo")
    home.install(layout, "demo")
    write(home.path, {".npmrc": setting})
    result = clean()
    assert result.outcome == (0, "held", "kept")
    assert setting in result.entry["reason"]


def test_an_age_gate_may_still_allow_a_step(home, outdated, registry, clean):
    outdated("packages")
    registry.publish("demo", "1.2.0", days_old=1)
    write(home.path, {".npmrc": "min-release-age=7"})
    assert clean().entry["target"] == "1.1.0"


def test_an_age_gate_never_causes_a_downgrade(home, registry, clean):
    registry.publish("demo", "1.0.0")
    registry.publish("demo", "1.1.0", days_old=1)
    home.install("packages", "demo", "1.1.0")
    write(home.path, {".npmrc": "min-release-age=7"})
    assert clean().outcome == (0, "held", "kept")


@pytest.mark.parametrize(
    ("layout", "spec", "node", "state"),
    [
        ("npm", "demo", ">=99", "held"),
        ("npm", "demo", ">=20", "stale"),
        ("npm", "demo@latest", ">=99", "stale"),
        ("packages", "demo", ">=99", "stale"),
        ("packages", "demo@^1", ">=99", "held"),
        ("flat", "demo@^1", ">=99", "stale"),
    ],
)
def test_the_fallback_on_engines_node(home, registry, clean, layout, spec, node, state):
    registry.publish("demo", "1.0.0")
    registry.publish("demo", "1.1.0", engines={"node": node})
    home.configure(spec)
    home.install(layout, spec)
    assert clean().entry["state"] == state


@pytest.mark.parametrize(
    ("layout", "host", "cached_range", "state"),
    [
        ("packages", "1.19.5", ">=1", "held"),
        ("packages", "1.20.0", ">=1", "stale"),
        ("packages", None, ">=1", "held"),
        ("packages", None, ">=1.20", "stale"),
        ("npm", "1.19.5", ">=1", "stale"),
    ],
)
def test_engines_opencode(home, registry, clean, layout, host, cached_range, state):
    registry.publish("demo", "1.1.0", engines={"opencode": ">=1.20"})
    home.install(layout, "demo", engines={"opencode": cached_range})
    # The SDK in the config folder is no evidence of the host's version.
    sdk = "@opencode-ai/plugin"
    write(home.config / "node_modules" / sdk, library_files(sdk, "1.99.0"))
    assert clean(*(("--host-version", host) if host else ())).entry["state"] == state


@pytest.mark.parametrize("layout", PER_SPEC)
def test_an_npmrc_of_its_own_holds(outdated, clean, layout):
    write(outdated(layout), {".npmrc": "registry=http://127.0.0.1:2/"})
    assert clean().outcome == (0, "held", "kept")


def test_a_flat_plugin_that_another_needs_is_held(home, outdated, clean):
    outdated("flat", "demo")
    home.install("flat", "provider", dependencies={"demo": "1"})
    assert clean().by_name("state") == {"demo": "held", "provider": "other"}
    assert clean("demo", "--force").outcome == (3, "unknown", "refused")


@pytest.mark.parametrize("layout", LAYOUTS)
def test_what_is_no_plugin_is_left_alone_until_named(home, registry, clean, layout):
    server = {"./server": "./index.js", ".": "./index.js"}
    others = {
        "prettier": {},
        "some-server": {"bin": "index.js", "exports": server},
        "@acme/provider": {"exports": server, "dependencies": {"@ai-sdk/provider": "1"}},
    }
    for name, manifest in others.items():
        registry.publish_library(name, "9.0.0")
        home.install(layout, name, files=library_files(name, "1.0.0", **manifest))
    assert clean().by_name("state") == dict.fromkeys(others, "other")
    assert registry.requests == []
    assert clean("prettier").outcome == (0, "stale", "purged")


@pytest.mark.parametrize(
    ("reply", "code", "words"),
    [
        (Reply(404), 0, "does not have"),
        (Reply(401), 3, "denied"),
        (Reply(503), 3, "failing"),
        (Reply(200, b"<html>"), 3, "metadata"),
        (Reply(200, {}), 3, "metadata"),
    ],
)
def test_no_answer_no_purge(home, outdated, registry, clean, reply, code, words):
    _, broken = outdated("packages", "demo", "broken")
    (broken / "node_modules/broken/package.json").unlink()
    registry.fault = lambda _: reply
    before = snapshot(home.path)
    result = clean()
    assert (result.code, result.by_name("state")) == (code, {"demo": "unknown", "broken": "broken"})
    assert all(words in reason for reason in result.by_name("reason").values())
    assert snapshot(home.path) == before


def test_a_hanging_registry_ends_at_the_deadline(outdated, registry, clean, monkeypatch):
    assert lookup.DEADLINE_SECONDS < 14
    monkeypatch.setattr(lookup, "DEADLINE_SECONDS", 0.5)
    outdated("packages", *(f"demo-{number}" for number in range(40)))
    registry.fault = registry.hang
    started = time.monotonic()
    result = clean()
    assert (result.code, set(result.by_name("action").values())) == (3, {"kept"})
    assert time.monotonic() - started < 10


def test_one_failure_does_not_hold_up_the_others(outdated, registry, clean):
    outdated("packages", "demo", "secret")
    registry.fault = lambda request: "secret" in request.path and Reply(403)
    result = clean()
    assert (result.code, result.by_name("action")) == (3, {"demo": "purged", "secret": "kept"})


def test_no_answer_is_remembered(home, registry, clean):
    registry.max_age = 300
    registry.publish("demo", "1.0.0")
    home.configure("demo")
    home.install("packages", "demo")
    assert clean().entry["state"] == "current"
    registry.publish("demo", "1.1.0")
    assert clean().entry["state"] == "stale"


def test_force_needs_names_and_no_registry(outdated, registry, clean):
    outdated("packages")
    assert clean("--force").code == 2
    assert clean("--force", "demo").entry["action"] == "purged"
    assert registry.requests == []


def test_an_unknown_name_gets_near_matches(home, outdated, clean):
    entry = outdated("packages", "opencode-swarm")
    home.configure("not-installed-yet")
    result = clean("Opencode-Swam", "opencode-swarm")
    assert (result.code, entry.exists()) == (2, True)
    assert "did you mean opencode-swarm?" in result.json["error"]
    assert clean("not-installed-yet").code == 0


def test_two_age_limits_at_once_hold(home, outdated, clean):
    outdated("packages")
    write(home.path, {".npmrc": "before=2999-01-01\nmin-release-age=1"})
    assert clean().outcome == (0, "held", "kept")


def test_flat_plugins_that_need_each_other_go_together(home, outdated, clean):
    outdated("flat", "a", "b")
    home.install("flat", "a", dependencies={"b": "1"})
    assert clean().by_name("action") == {"a": "purged", "b": "purged"}


def test_a_named_flat_plugin_may_be_pinned_by_an_unreadable_config(home, outdated, clean):
    outdated("flat")
    write(home.config, {"opencode.json": '{"plugin": ["demo@1.0.0"] oops}'})
    assert clean("demo").outcome == (3, "unknown", "kept")
