import itertools
import os
import subprocess
import sys
import time

import psutil
import pytest

from relhyg.errors import RelhygError
from relhyg.hosts import program, trial
from relhyg.hosts.host import KILO, OPENCODE
from relhyg.hosts.trial import Candidate
from relhyg.npm import spec
from relhyg.system.http.loopback import LoopbackServer
from tests.real import install
from tests.support.disk import snapshot, write
from tests.support.faulty_plugins import FAULTS, INSTALL_FAULTS, Fault
from tests.support.registry import plugin_files

EVERYWHERE = ("loaded",) * 3


@pytest.fixture(params=[*install.HOSTS, install.KILO])
def host(request):
    row = KILO if request.param == install.KILO else OPENCODE
    return program.Program(row, install.host_binary(request.param), request.param)


@pytest.fixture
def here(machine, registry):
    return machine._replace(env=dict(os.environ))


def to_install(*specs):
    return [Candidate(spec.parse(each), spec.parse(each).name) for each in specs]


def copy_of(folder, name, files, options=None):
    write(folder / "node_modules" / name, files)
    return Candidate(spec.parse(name), name, options, folder)


@pytest.mark.parametrize("host", install.HOSTS, indirect=True)
def test_every_fault_gets_the_hosts_own_verdict(host, here, registry, home):
    registry.publish_library("peer", "1.0.0")
    for name, fault in FAULTS.items():
        registry.publish(name, "1.0.0", files=fault.files(name))
    with trial.run(host, to_install(*FAULTS), here, timeout=8) as results:
        found = dict(zip(FAULTS, results, strict=True))
    loads = {name: result.load for name, result in found.items()}
    assert loads == {name: fault.load_in(host.version) for name, fault in FAULTS.items()}
    assert {name for name, result in found.items() if not result.is_installed} == set(
        INSTALL_FAULTS
    )
    for name, words in {
        "throws": "boom",
        "no-inner-file": "gone.js",
        "undeclared": "never-declared",
        "unpublished-dep": "never-published",
        "exits": "code 0",
    }.items():
        assert words in found[name].error
    assert not any("relhyg-scratch" in (result.error or "") for result in results)
    assert set(os.listdir(home.path)) <= {".npm"}


def test_a_copy_is_tried_as_it_is_and_cannot_alter_its_source(host, here, registry, tmp_path):
    vandal = Fault(EVERYWHERE, set_up='fs.rmSync(new URL("./server.js", import.meta.url))')
    source = tmp_path / "a, b:c"
    candidates = [
        copy_of(source, "@s/vandal", vandal.files("@s/vandal")),
        copy_of(source, "damaged", FAULTS["no-inner-file"].files("damaged")),
        copy_of(source, "throws-early", Fault(EVERYWHERE, top='throw Error("early")').files("x")),
    ]
    for candidate in candidates:
        registry.publish(candidate.name, "1.1.0")
    before = snapshot(source)
    with trial.run(host, candidates, here) as results:
        assert [each.load for each in results] == ["loaded", "failed", "failed"]
    assert "early" in results[2].error
    assert (snapshot(source), registry.requests) == (before, [])


@pytest.mark.parametrize("host", ["1.19.5", install.KILO], indirect=True)
def test_no_error_is_missed_when_the_host_subscribes_late(host, here, tmp_path, monkeypatch):
    real_lines = LoopbackServer.lines

    def late_lines(server, path):
        yield b'data: {"payload":{"type":"server.connected","properties":{}}}\n'
        time.sleep(3)
        yield from real_lines(server, path)

    monkeypatch.setattr(LoopbackServer, "lines", late_lines)
    files = Fault(EVERYWHERE, top='throw Error("early")').files("demo")
    with trial.run(host, [copy_of(tmp_path, "demo", files)], here) as (result,):
        assert (result.load, result.error) == ("failed", "early")


@pytest.mark.parametrize("host", ["1.19.5"], indirect=True)
@pytest.mark.parametrize("last_event", [b"server.connected", b"tui.toast.show"])
def test_missing_events_are_not_a_plugins_fault(host, here, tmp_path, monkeypatch, last_event):
    real_lines = LoopbackServer.lines

    def cut_lines(server, path):
        return itertools.takewhile(lambda line: last_event not in line, real_lines(server, path))

    monkeypatch.setattr(LoopbackServer, "lines", cut_lines)
    if last_event == b"server.connected":
        monkeypatch.setattr("relhyg.hosts.trial.watch.START_SECONDS", 5)
    candidate = copy_of(tmp_path, "demo", plugin_files("demo", "1.0.0"))
    with (
        pytest.raises(RelhygError, match=r"did not start|events broke off"),
        trial.run(host, [candidate], here),
    ):
        pass


@pytest.mark.parametrize("host", [install.SILENT_HOST], indirect=True)
def test_a_host_that_sends_no_greeting_loads_a_sound_plugin(host, here, tmp_path):
    candidate = copy_of(tmp_path, "demo", plugin_files("demo", "1.0.0"))
    with trial.run(host, [candidate], here) as (result,):
        assert (result.load, result.error) == ("loaded", None)


def test_what_a_plugin_adds_and_how_long_it_takes(host, here, tmp_path):
    files = plugin_files("adds", "1.0.0")
    files["index.js"] = """
export const announce = async () => {
  await new Promise((done) => setTimeout(done, 300))
  return {
    tool: { my_tool: { description: "", args: {}, execute: async () => "" } },
    config: async (config) => { config.agent = { ...config.agent, helper: { prompt: "" } } },
  }
}"""
    files["server.js"] = """import { announce } from "./index.js"
const tool = { description: "", input: { type: "object" }, execute: async () => ({}) }
export default { id: "adds", server: announce, async setup(host) {
  await announce()
  await host.tool.transform((all) => {
    all.add({ ...tool, name: "my_tool" })
    all.add({ ...tool, name: "execute", options: { codemode: false } })
  })
  await host.agent.transform((all) => all.update("helper", () => {}))
} }"""
    with trial.run(host, [copy_of(tmp_path, "adds", files)], here, details=True) as (result,):
        assert (result.load, result.tools, result.agents) == ("loaded", ("my_tool",), ("helper",))
    assert result.seconds >= 0.29
    assert result.dropped_tools == (("execute",) if host.version == "2.2.5" else ())


def test_the_version_is_asked_without_touching_the_cache(host, here, home):
    write(home.cache, {"packages/demo@latest/keep": ""})
    before = snapshot(home.cache)
    assert program.version_of(host.host, host.path, here) == host.version
    assert snapshot(home.cache) == before


@pytest.mark.parametrize("host", install.HOSTS, indirect=True)
def test_the_users_registry_settings_apply_and_no_secret_does(host, here, registry, home):
    check = "if (process.env.GITHUB_TOKEN || !process.env.COLOUR) throw Error('wrong variables')"
    registry.publish("@corp/demo", "1.0.0", files=Fault(EVERYWHERE, top=check).files("@corp/demo"))
    registry.authorization = "Bearer s3cret"
    key = registry.url.removeprefix("http:")
    write(home.path, {".npmrc": f"@corp:registry={registry.url}\n{key}:_authToken=${{MY_TOKEN}}"})
    env = {**here.env, "MY_TOKEN": "s3cret", "GITHUB_TOKEN": "x", "COLOUR": "red"}
    del env["NPM_CONFIG_REGISTRY"]
    with trial.run(
        host, to_install("@corp/demo@^1"), here._replace(env=env), inherit_env=True
    ) as r:
        assert (r[0].load, r[0].error, r[0].version) == ("loaded", None, "1.0.0")


@pytest.mark.parametrize("host", install.HOSTS, indirect=True)
def test_a_registry_that_is_down_fails_the_install_quickly(host, here, registry):
    registry.stop()
    started = time.monotonic()
    with trial.run(host, to_install("demo"), here) as (result,):
        assert (result.load, result.is_installed) == ("failed", False)
    assert time.monotonic() - started < 45


@pytest.mark.parametrize("host", install.HOSTS[1:], indirect=True)
def test_a_slow_install_is_no_hang_and_two_specs_for_a_name_are_both_tried(host, here, registry):
    registry.publish("demo", "1.0.0")
    registry.publish("demo", "2.0.0")
    registry.fault = lambda request: time.sleep(7 * ("2.0.0.tgz" in request.path))
    with trial.run(host, to_install("demo", "demo@^1"), here, timeout=6) as results:
        assert [(each.load, each.version) for each in results] == [
            ("loaded", "2.0.0"),
            ("loaded", "1.0.0"),
        ]


def test_a_program_that_is_no_host_is_not_a_plugins_fault(here):
    no_host = program.Program(OPENCODE, sys.executable, "1.19.5")
    with (
        pytest.raises(RelhygError, match="did not start"),
        trial.run(no_host, to_install("a"), here),
    ):
        pass


@pytest.mark.parametrize("host", ["1.19.5", install.KILO], indirect=True)
def test_a_host_that_gives_up_is_quoted_with_its_reason(host, here, tmp_path):
    candidate = copy_of(tmp_path, "demo", plugin_files("demo", "1.0.0"), {"n": float("nan")})
    with (
        pytest.raises(RelhygError, match=r"did not start \(Config file .* is not valid JSON"),
        trial.run(host, [candidate], here),
    ):
        pass


KILLED = """
import sys
from pathlib import Path
from relhyg.cli.invocation import invoked
from relhyg.hosts import program, trial
from relhyg.hosts.host import OPENCODE
from relhyg.npm import spec
with invoked() as run:
    candidate = trial.Candidate(spec.parse("demo"), "demo", None, Path(sys.argv[2]))
    with trial.run(program.Program(OPENCODE, sys.argv[1], "2.2.5"), [candidate], run.machine):
        pass
"""


def test_nothing_survives_a_kill_and_the_next_trial_tidies_up(here, tmp_path):
    detach = 'Bun.spawn(["setsid", "sleep", "987"]); await new Promise(() => {})'
    candidate = copy_of(tmp_path, "demo", Fault(EVERYWHERE, set_up=detach).files("demo"))
    temporary = tmp_path.parent / f"{tmp_path.name}-temporary"
    temporary.mkdir()
    env = {**here.env, "TMPDIR": str(temporary)}
    command = [sys.executable, "-c", KILLED, install.host_binary("2.2.5"), candidate.installed]
    with subprocess.Popen(command, env=env) as run:
        family = []
        while "sleep" not in [
            each.info["name"] for each in psutil.process_iter(["name"]) if each in family
        ]:
            assert run.poll() is None
            time.sleep(0.1)
            family = psutil.Process(run.pid).children(recursive=True)
        run.kill()
    assert psutil.wait_procs(family, 10)[1] == []
    assert len(os.listdir(temporary)) == 1
    program.version_of(OPENCODE, install.host_binary("2.2.5"), here._replace(env=env))
    assert os.listdir(temporary) == []
