"""How `clean-cache` uses a trial. The trial itself is tested against the real hosts."""

import contextlib
import os

import pytest

from relhyg.errors import RelhygError
from relhyg.hosts import trial
from relhyg.hosts.trial import Load, TrialResult
from relhyg.npm import versions
from tests.support import fake_npm
from tests.support.disk import snapshot, write
from tests.support.marks import posix
from tests.support.registry import plugin_files

pytestmark = posix
THROWS = TrialResult(Load.FAILED, "boom")


class Host:
    """Answers --version as a program, and a trial with the results in `new` and `old`."""

    def __init__(self, folder, registry):
        self.folder, self.registry = folder, registry
        self.new, self.old, self.starts = {}, {}, []
        self.upgrade("1.19.5")

    def upgrade(self, version):
        script = f"#!/bin/sh\necho x >> {self.folder}/asked\necho {version}\n"
        os.chmod(write(self.folder, {"opencode": script}) / "opencode", 0o755)

    @property
    def times_asked(self):
        log = self.folder / "asked"
        return len(log.read_text().split()) if log.exists() else 0

    @contextlib.contextmanager
    def run(self, _program, candidates, _machine, **_settings):
        self.starts.append([each.spec.raw for each in candidates])
        yield [self._result(each) for each in candidates]

    def _result(self, candidate):
        name = candidate.name
        if candidate.installed:
            return self.old.get(name, TrialResult(Load.LOADED))
        version = candidate.spec.selector
        if not versions.parse(version):
            version = self.registry.packuments[name]["dist-tags"]["latest"]
        root = self.folder / f"{len(self.starts)}-{name}"
        write(root / "node_modules" / name, plugin_files(name, version))
        write(root, {"package.json": {"dependencies": {name: version}}})
        result = self.new.get(f"{name}@{version}", TrialResult(Load.LOADED))
        return result._replace(install_root=root)


@pytest.fixture
def host(tmp_path, registry, monkeypatch):
    stand_in = Host(tmp_path / "bin", registry)
    monkeypatch.setenv("PATH", f"{stand_in.folder}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setattr(trial, "run", stand_in.run)
    return stand_in


def test_all_share_one_start_and_only_what_loads_is_taken(host, outdated, registry, clean):
    bad, _ = outdated("packages", "bad", "good")
    before = snapshot(bad)
    host.new["bad@1.1.0"] = THROWS
    result = clean()
    assert (result.code, result.by_name("action")) == (3, {"bad": "failed", "good": "reinstalled"})
    assert ("boom" in result.by_name("reason")["bad"], snapshot(bad)) == (True, before)
    assert host.starts == [["bad", "good"], ["bad"]]
    settled = clean("--check")
    assert (settled.code, settled.by_name("state")) == (0, {"bad": "held", "good": "current"})


@pytest.mark.parametrize("change", ["release", "host", "asked"])
def test_what_ends_a_hold(host, outdated, registry, clean, change):
    outdated("packages")
    host.new["demo@1.1.0"] = THROWS
    clean()
    host.new.clear()
    assert clean("demo").outcome == (0, "held", "kept")
    if change == "release":
        registry.publish("demo", "1.1.1")
    if change == "host":
        host.upgrade("1.19.60")
    flags = ("demo", "--reinstall") if change == "asked" else ()
    assert clean(*flags).outcome == (0, "stale", "reinstalled")


@pytest.mark.parametrize(
    ("new", "old", "action", "then"),
    [
        (THROWS, THROWS, "reinstalled", "current"),
        (THROWS, THROWS._replace(error="no config"), "failed", "held"),
        (TrialResult(Load.HUNG, "no answer"), None, "failed", "held"),
        (TrialResult(Load.FAILED, "fetch failed"), None, "failed", "stale"),
        (TrialResult(Load.FAILED, "503", is_installed=False), THROWS, "failed", "stale"),
        (TrialResult(Load.FAILED, "ERESOLVE", is_installed=False), None, "failed", "held"),
    ],
)
def test_what_a_failure_proves(host, outdated, clean, new, old, action, then):
    outdated("packages")
    host.new["demo@1.1.0"] = new
    host.old = {"demo": old} if old else {}
    entry = clean().entry
    assert (entry["action"], clean("-n").entry["state"]) == (action, then)
    assert ("proves nothing" in entry["reason"]) == (action == "reinstalled")


def test_an_install_error_names_the_package_at_fault(host, outdated, registry, clean):
    outdated("packages")
    registry.publish("demo", "1.1.0", dependencies={"native": "1"})
    registry.publish_library("native", "1.0.0", os=["aix"])
    host.new["demo@1.1.0"] = TrialResult(Load.FAILED, "Unsupported platform", is_installed=False)
    assert "native 1.0.0 is for another os (aix)" in clean().entry["reason"]
    assert clean().outcome == (0, "held", "kept")


@pytest.mark.parametrize("flags", [(), ("demo", "--force", "--reinstall")])
def test_a_broken_copy_whose_update_fails_gets_its_own_version_again(
    host, outdated, relhyg, clean, flags
):
    server = outdated("packages") / "node_modules/demo/server.js"
    host.new["demo@1.1.0"] = THROWS
    host.old["demo"] = THROWS._replace(error="no entry")
    for _ in range(2):  # The second time the update is already held.
        server.unlink()
        result = relhyg("clean-cache", "-y", *flags)
        assert (result.code, "Repaired demo@latest: 1.0.0\n" in result.out) == (0, True)
        assert server.exists()
    assert clean("-n").entry["state"] == ("stale" if flags else "held")


def test_a_flat_update_is_tried_and_then_purged(host, outdated, clean):
    host.upgrade("1.2.27")
    outdated("flat", "bad", "good")
    host.new["bad@1.1.0"] = THROWS
    assert clean().by_name("action") == {"bad": "failed", "good": "purged"}


@pytest.mark.parametrize("flags", ["-n", "--check", "--no-reinstall", "demo --force"])
def test_these_start_no_plugin(host, outdated, clean, flags):
    outdated("packages")
    assert clean(*flags.split()).entry["action"] in ("planned", "purged")
    assert host.starts == []


def test_the_plan_says_that_code_will_run(host, outdated, relhyg):
    outdated("packages")
    assert "runs the plugin's code" in relhyg("clean-cache", "-n").out


def test_what_no_config_names_or_no_cache_has_is_never_installed(host, home, outdated, clean):
    outdated("packages", "unnamed", "other")
    home.configure("not-cached")
    assert set(clean().by_name("action").values()) == {"kept"}
    assert clean("unnamed", "--reinstall").entry["action"] == "refused"
    assert (clean("unnamed").entry["action"], host.starts) == ("purged", [])


def test_another_eras_copy_is_left_to_npm(host, outdated, clean, tmp_path, monkeypatch):
    outdated("npm")
    assert clean("--reinstall").json["entries"][0]["action"] == "refused"
    fake_npm.put_on_path(tmp_path / "tools", monkeypatch)
    assert (clean().json["entries"][0]["action"], host.starts) == ("reinstalled", [])


def test_the_version_is_asked_only_when_it_matters_and_until_the_program_changes(
    host, home, registry, outdated, clean
):
    registry.publish("demo", "1.0.0")
    home.configure("demo")
    home.install("packages", "demo")
    assert (clean().entry["state"], host.times_asked) == ("current", 0)
    registry.publish("demo", "1.1.0", engines={"opencode": ">=1.20"})
    assert ([clean("-n").entry["state"] for _ in range(2)], host.times_asked) == (["held"] * 2, 1)
    host.upgrade("opencode v1.20.0")
    assert (clean("-n").entry["state"], host.times_asked) == ("stale", 2)


def test_the_flag_then_path_then_the_installers_folder(
    host, home, registry, outdated, clean, tmp_path
):
    outdated("packages")
    registry.publish("demo", "1.1.0", engines={"opencode": ">=9"})
    Host(home.path / ".opencode/bin", registry).upgrade("1.18.0")
    Host(tmp_path / "chosen", registry).upgrade("1.17.0")
    assert (
        "yours is 1.17.0" in clean("--host-program", tmp_path / "chosen/opencode").entry["reason"]
    )
    assert "yours is 1.19.5" in clean().entry["reason"]
    (host.folder / "opencode").unlink()
    assert "yours is 1.18.0" in clean().entry["reason"]
    assert clean("--host-program", tmp_path / "nothing").code == 2


def test_a_host_that_does_not_run_costs_no_plugin(host, outdated, clean, monkeypatch):
    entry = outdated("packages")
    host.upgrade("command not found")
    assert clean().outcome == (3, "unknown", "kept")

    def fails(*_, **__):
        raise RelhygError("it did not start")

    monkeypatch.setattr(trial, "run", fails)
    assert (clean("--host-version", "1.19.5").outcome, entry.exists()) == (
        (3, "stale", "failed"),
        True,
    )


def test_a_failed_release_gets_in_by_no_other_way(host, home, outdated, clean):
    entries = [outdated("packages"), home.install("npm", "demo")]
    home.configure("demo", "demo@1.0.0")
    home.install("packages", "demo@1.0.0")
    host.new["demo@1.1.0"] = THROWS
    clean()
    (host.folder / "opencode").unlink()  # As under cron, whose PATH is short.
    result = clean()
    assert (result.code, [entry.exists() for entry in entries]) == (0, [True, True])
    assert "change the pin" not in result.out


def test_a_development_build_has_no_known_layout_to_prune_by(host, home, registry, clean):
    host.upgrade("0.0.0-dev-202701011200")
    registry.publish("demo", "1.0.0")
    home.configure("demo")
    home.install("packages", "demo")
    assert clean("--prune").outcome == (0, "current", "kept")


def test_a_broken_copy_is_not_given_an_update_that_the_host_would_skip(
    host, outdated, registry, clean
):
    (outdated("packages") / "node_modules/demo/server.js").unlink()
    registry.publish("demo", "1.1.0", engines={"opencode": ">=9"})
    assert clean("--no-reinstall").outcome == (0, "broken", "kept")
    result = clean()
    assert (result.outcome, result.entry["target"]) == ((0, "broken", "reinstalled"), "1.0.0")


def test_a_host_that_updates_by_itself_needs_a_pin(host, outdated, clean):
    host.upgrade("1.2.27")
    outdated("flat")
    host.new["demo@1.1.0"] = THROWS
    assert all("pin demo@1.0.0" in clean().entry["reason"] for _ in range(2))


def test_a_flat_copy_that_the_second_line_loads_moves_to_its_layout(host, outdated, clean, restore):
    host.upgrade("2.2.5")
    old = outdated("flat")
    assert (clean().outcome, old.exists()) == ((0, "stale", "reinstalled"), False)
    assert (clean().entry["layout"], clean().entry["version"]) == ("npm", "1.1.0")
    assert (restore().code, clean().entry["layout"]) == (0, "flat")


def test_a_flat_copy_is_tried_by_the_spec_that_it_was_installed_from(host, home, outdated, clean):
    host.upgrade("1.2.27")
    outdated("flat")
    home.install("flat", "demo@^1")
    home.configure("demo@^1", "demo@next")
    clean()
    assert host.starts == [["demo@^1"]]
