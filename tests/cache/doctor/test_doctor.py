"""The whole command, with a stand-in for the trial. tests/real has the real hosts."""

import contextlib
import shlex
import shutil
import sqlite3
import sys

import pytest

from relhyg.errors import RelhygError
from relhyg.hosts import trial
from relhyg.hosts.trial import Load, TrialResult
from tests.support.disk import snapshot, write
from tests.support.registry import plugin_files

VERSIONS = {"flat": "1.2.27", "packages": "1.19.5", "npm": "2.2.5"}


@pytest.fixture
def trials(monkeypatch):
    """Notes each trial's candidates. A fresh install loads, and so does a copy with its code."""
    noted = []

    def result_of(candidate):
        if candidate.installed is None:
            return TrialResult(Load.LOADED)
        source = candidate.installed / "node_modules" / candidate.name / "index.js"
        if source.exists() and "announce" in source.read_text():
            return TrialResult(Load.LOADED, version="1.0.0")
        return TrialResult(Load.FAILED, f"no good with {candidate.options}")

    @contextlib.contextmanager
    def run(program, candidates, machine, **settings):
        noted.append(candidates)
        yield [result_of(candidate) for candidate in candidates]

    monkeypatch.setattr(trial, "run", run)
    return noted


@pytest.fixture
def doctor(relhyg, trials, registry):
    def run(*arguments, version="1.19.5", program=sys.executable):
        host = ("--host-program", program, "--host-version", version)
        result = relhyg("doctor", *host, "--format", "json", *arguments)
        return result.code, result.json["plugins"]

    return run


def loads(plugins):
    return {plugin["spec"]: plugin["load"] for plugin in plugins}


@pytest.mark.parametrize("layout", VERSIONS)
def test_healthy_plugins_take_one_trial_and_no_request(home, registry, doctor, trials, layout):
    home.configure("a", ["@s/b@^1", {"x": 1}])
    for each in VERSIONS:
        entries = [home.install(each, "a"), home.install(each, "@s/b@^1")]
        if each == layout:
            expected = list(map(str, entries))
    code, plugins = doctor(version=VERSIONS[layout])
    assert (code, [plugin["path"] for plugin in plugins]) == (0, expected)
    assert plugins[0]["source"] == str(home.config / "opencode.json")
    assert [[each.options for each in one] for one in trials] == [[None, {"x": 1}]]
    assert registry.requests == []


def test_damage_is_compared_with_the_same_release(home, outdated, doctor, trials, tmp_path):
    entry = outdated("packages")
    home.configure(["demo", {"key": "open-sesame"}])
    write(entry, {"node_modules/demo/index.js": "garbled"})
    program = write(tmp_path / "my $apps", {"opencode": ""}) / "opencode"
    program.chmod(0o755)
    before = snapshot(home.cache)
    code, (plugin,) = doctor(program=program)
    assert (code, snapshot(home.cache)) == (1, before)
    assert [each.spec.raw for each in trials[1]] == ["demo@1.0.0"]
    assert plugin["error"] == "no good with {'key': '***'}"
    assert shlex.split(plugin["command"])[:7] == [
        *("relhyg", "clean-cache", "demo", "--force", "--reinstall", "--host-program", str(program))
    ]
    assert plugin["command"] in plugin["remedy"]


def test_an_update_that_cannot_install_is_no_remedy(home, registry, outdated, doctor):
    write(outdated("packages"), {"node_modules/demo/index.js": "garbled"})
    registry.publish("demo", "1.2.0", dependencies={"never-published": "1"})
    _, (plugin,) = doctor()
    assert plugin["command"] is None
    assert 'write "demo@1.0.0"' in plugin["remedy"]


def test_without_the_registry_it_cannot_tell(outdated, registry, doctor, trials):
    write(outdated("packages"), {"node_modules/demo/index.js": "garbled"})
    registry.stop()
    code, (plugin,) = doctor()
    assert (code, len(trials), plugin["command"]) == (1, 1, None)
    assert "cannot tell" in plugin["cause"]


def test_what_is_not_cached_is_never_run(home, registry, doctor, trials):
    home.install("packages", "wakatime")
    registry.publish("new", "1.0.0")
    registry.publish("elsewhere", "1.0.0", os=["aix"])
    home.configure("wakatmie", "new", "elsewhere", "new@9")
    code, plugins = doctor(version="2.2.5")
    assert (code, trials, set(loads(plugins).values())) == (1, [], {"missing"})
    expected = ("did you mean wakatime?", "start OpenCode", "another os", "matches 9")
    for plugin, words in zip(plugins, expected, strict=True):
        assert words in plugin["cause"] + plugin["remedy"]


def test_a_copy_in_the_trash_is_tried_before_it_is_offered(home, doctor, clean):
    home.configure("unpublished")
    home.install("packages", "unpublished")
    clean("unpublished", "--force")
    assert doctor()[1][0]["command"].startswith("relhyg restore unpublished@1.0.0 ")
    for source in home.trash.glob("**/index.js"):
        source.write_text("garbled")
    assert doctor()[1][0]["command"] is None


def test_with_no_host_the_files_tell_what_they_can(home, outdated, relhyg):
    _, entry = outdated("packages", "sound", "emptied")
    (entry / "node_modules/emptied/package.json").unlink()
    result = relhyg("doctor")
    assert result.code == 3
    assert "relhyg clean-cache emptied\n" in result.out
    assert "sound 1.0.0 was not judged" in result.out
    assert "--host-program" in result.err


def test_a_host_that_does_not_start_blames_no_plugin(outdated, doctor, monkeypatch):
    def run(*arguments, **settings):
        raise RelhygError("it did not start")

    outdated("packages")
    monkeypatch.setattr(trial, "run", run)
    code, plugins = doctor()
    assert (code, loads(plugins)) == (3, {"demo": "unknown"})


@pytest.mark.parametrize(
    ("version", "expected"),
    [
        ("1.19.5", {"twice@2": "loaded", "replaced": "skipped", "second-line": "skipped"}),
        (
            "2.2.5",
            dict.fromkeys(("twice@1", "twice@2", "replaced", "second-line", "above"), "loaded"),
        ),
    ],
)
def test_each_version_reads_its_own_configs(home, project, doctor, version, expected):
    write(home.config, {"opencode.json": {"plugin": ["replaced"]}})
    write(home.config, {"opencode.jsonc": {"plugin": ["twice@1"]}})
    write(project.parent, {"opencode.json": {"plugin": ["above"]}})
    listed = {"plugin": ["twice@2"], "plugins": ["second-line"]}
    write(project, {".git/HEAD": "", "opencode.json": listed})
    for spec in ("twice@1", "twice@2", "replaced", "second-line", "above"):
        home.install("packages", spec)
        home.install("npm", spec)
    assert loads(doctor(version=version)[1]) == expected


def test_what_a_server_start_cannot_judge_is_not_called_broken(home, doctor, trials):
    home.configure("./mine.ts", "opencode-copilot-auth")
    write(home.config, {"tui.json": {"plugin": ["theme"]}})
    home.install("packages", "theme")
    code, plugins = doctor()
    assert (code, trials, [plugin["load"] for plugin in plugins]) == (0, [], ["unknown"] * 3)


@pytest.mark.skipif(sys.platform == "win32", reason="needs symbolic links")
def test_a_linked_checkout_is_not_run_but_a_moved_cache_is(home, doctor, trials, tmp_path):
    home.configure("linked", "moved")
    home.install("packages", "moved")
    folder = home.install("packages", "linked") / "node_modules/linked"
    shutil.rmtree(folder)
    folder.symlink_to(write(tmp_path / "source", plugin_files("linked", "1.0.0")))
    (home.cache / "packages").rename(tmp_path / "other-disk")
    (home.cache / "packages").symlink_to(tmp_path / "other-disk")
    assert loads(doctor()[1]) == {"linked": "unknown", "moved": "loaded"}


def test_names_select_plugins(outdated, doctor, relhyg):
    outdated("packages", "first", "second")
    assert loads(doctor("second")[1]) == {"second": "loaded"}
    mistyped = relhyg("doctor", "secnod")
    assert (mistyped.code, "did you mean second?" in mistyped.err) == (2, True)


def test_an_unreadable_config_is_an_error_beside_the_rest(outdated, project, doctor):
    outdated("packages")
    write(project, {"opencode.json": "{"})
    code, plugins = doctor()
    assert (code, loads(plugins)) == (3, {"demo": "loaded"})


def test_a_config_saved_on_windows_gives_the_same_result(home, outdated, doctor):
    outdated("packages")
    expected = doctor()
    write(home.config, {"opencode.json": '\ufeff{\r\n// mine\r\n"plugin": ["demo",],\r\n}'})
    assert doctor() == expected


def test_only_a_clean_result_points_to_updates(home, relhyg, trials):
    host = ("--host-program", sys.executable, "--host-version", "1.19.5")
    home.configure("sound")
    entry = home.install("packages", "sound")
    assert "`relhyg clean-cache` looks for updates" in relhyg("doctor", *host).out
    write(entry, {"node_modules/sound/index.js": ""})
    assert "looks for updates" not in relhyg("doctor", *host).out


def test_no_plugins_is_no_error(relhyg):
    result = relhyg("doctor")
    assert (result.code, result.err) == (0, "")


def test_a_release_that_was_rolled_back_is_no_remedy(outdated, doctor, clean, restore):
    entry = outdated("packages")
    assert (clean().code, restore().code) == (0, 0)
    write(entry, {"node_modules/demo/index.js": "garbled"})
    _, (plugin,) = doctor()
    assert (plugin["command"], "you rolled 1.1.0 back" in plugin["remedy"]) == (None, True)


def test_the_hosts_verdict_is_shown_when_nothing_more_can_be_learnt(home, outdated, doctor):
    write(outdated("packages"), {"node_modules/demo/index.js": "garbled"})
    write(home.trash, {"holds.json": "{"})
    code, (plugin,) = doctor()
    assert (code, plugin["load"], "cannot tell" in plugin["cause"]) == (3, "failed", True)


def test_the_hosts_database_is_not_opened(home, outdated, doctor):
    """Even a reader makes SQLite write an index beside it."""
    write(outdated("packages"), {"node_modules/demo/index.js": "garbled"})
    data = write(home.path / ".local/share/opencode", {"opencode.db": ""})
    with contextlib.closing(sqlite3.connect(data / "opencode.db")) as database:
        database.executescript("pragma journal_mode=wal; create table project (worktree)")
        for file in list(data.iterdir()):
            shutil.copy(file, data / file.name.replace("opencode", "opencode-beta"))
    before = snapshot(data)
    assert (doctor()[0], snapshot(data)) == (1, before)
