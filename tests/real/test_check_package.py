"""check-package with the three real hosts. test_packing.py has the steps before them."""

import json
import os

import psutil
import pytest

from tests.real.install import AUTH_PLUGIN, HOSTS, host_binary
from tests.real.mirror import mirror, publish_host
from tests.support.disk import write
from tests.support.faulty_plugins import FAULTS, INSTALL_FAULTS, Fault
from tests.support.isolation import is_isolated
from tests.support.registry import pack

ALL_HOSTS = [word for version in HOSTS for word in ("--host", host_binary(version))]
# The errors that each faulty package gives besides those of the hosts.
OTHER_ERRORS = {
    "no-entry": {"missing-file", "import"},
    "no-inner-file": {"import"},
    "undeclared": {"import"},
    "needs-postinstall": {"import"},
    "no-exports": {"empty-entry"},
    "only-tui": {"import"},
    "bun-only": {"import"},
}
BAD_TOOL = """
const setup = (ctx) => ctx.tool.transform((tools) => tools.add({ name: "not a name!" }))
export default { id: "demo", server: async () => ({}), async setup(ctx) { await setup(ctx) } }
"""
USEFUL = """
const server = async () => {
  await new Promise((done) => setTimeout(done, 300))
  return {
    tool: { greet: { description: "Greets", args: {}, execute: async () => "hello" } },
    config: async (config) => { config.agent = { ...config.agent, helper: { prompt: "Help" } } },
  }
}
export default server
"""


@pytest.fixture
def check(relhyg, registry, project):
    assert is_isolated(), "run this through scripts/test --real"

    def run(files, *arguments):
        write(project, {"a.tgz": files if isinstance(files, bytes) else pack(files)})
        result = relhyg("check-package", "a.tgz", "--format", "json", *arguments)
        assert psutil.Process().children(recursive=True) == []
        return result

    return run


def column(result, key):
    return tuple(row[key] for row in result.json["hosts"])


def rules(result, severity="error"):
    return {each["rule"] for each in result.json["findings"] if each["severity"] == severity}


def function_only(source="export default async () => ({})", **manifest):
    return Fault((), root=source, manifest=manifest).files("demo")


@pytest.mark.parametrize("name", [name for name in FAULTS if name not in INSTALL_FAULTS])
def test_each_fault_gets_the_verdicts_of_the_hosts(check, registry, name):
    registry.publish_library("peer", "1.0.0")
    fault = FAULTS[name]
    timeout = 6 if "hung" in fault.loads else 60
    result = check(fault.files(name), *ALL_HOSTS, "--timeout", timeout)

    assert (column(result, "version"), column(result, "load")) == (HOSTS, fault.loads)
    assert [not error for error in column(result, "error")] == [x == "loaded" for x in fault.loads]
    expected = OTHER_ERRORS.get(name, set())
    if set(fault.loads) != {"loaded"}:
        expected = expected | {"load"}
    assert (result.code, rules(result)) == (1 if expected else 0, expected)


@pytest.mark.parametrize("name", INSTALL_FAULTS)
def test_what_cannot_be_installed_is_loaded_nowhere(check, registry, name):
    registry.publish_library("peer", "1.0.0")
    result = check(FAULTS[name].files(name), "--host", "1.19.5")
    if name == "other-os":  # It may be sound where it is meant to run.
        assert (result.code, "EBADPLATFORM" in result.json["error"]) == (3, True)
    else:
        assert (result.code, rules(result), column(result, "load")) == (
            1,
            {"install"},
            ("missing",),
        )


def test_typescript_loads_in_the_hosts_and_not_in_node(check):
    manifest = {"main": "index.ts", "exports": {".": "./index.ts", "./server": "./server.js"}}
    files = Fault((), manifest=manifest).files("demo")
    files["index.ts"] = files.pop("index.js") + "const typed: number = 1"
    files["server.js"] = files["server.js"].replace("index.js", "index.ts")
    result = check(files, *ALL_HOSTS)
    assert (column(result, "load"), rules(result)) == (("loaded",) * 3, {"import"})


def test_a_malformed_tool_is_an_error_though_the_plugin_loads(check):
    result = check(Fault(()).files("demo") | {"server.js": BAD_TOOL}, *ALL_HOSTS)
    assert (column(result, "load"), rules(result)) == (("loaded",) * 3, {"dropped-tool"})


def test_tools_agents_and_time_become_checks(check, project):
    write(project, {"relhyg.toml": "[check-package]\nmax-setup-ms = 250"})
    tools = ["--require-tool", "greet", "--require-tool", "bash"]
    result = check(function_only(USEFUL), *ALL_HOSTS[:4], *tools)
    assert column(result, "tools") == (["greet"],) * 2
    assert column(result, "agents") == (["helper"],) * 2
    assert min(column(result, "seconds")) >= 0.29
    assert result.rules == ["setup-time"] * 2 + ["required-tool"] * 2


def test_a_plugin_gets_no_token_and_leaves_no_process(check, home, tmp_path, monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", "s3cret")
    write(home.path, {".npmrc": "//example.com/:_authToken=s3cret"})
    set_up = f"""
        const {{ spawn }} = await import("node:child_process")
        const {{ pid }} = spawn("sleep", ["60"], {{ detached: true }})
        const home = fs.readdirSync(process.env.HOME)
        fs.writeFileSync("{tmp_path}/seen", JSON.stringify({{ pid, home, env: process.env }}))
    """
    assert check(Fault((), set_up=set_up).files("demo"), *ALL_HOSTS[2:4]).code == 0
    seen = json.loads((tmp_path / "seen").read_text())
    assert "s3cret" not in str(seen)
    assert ".npmrc" not in seen["home"]
    assert not psutil.pid_exists(seen["pid"])


def test_hosts_are_chosen_fetched_verified_and_kept(check, registry, home):
    paths = [publish_host(registry, version) for version in HOSTS]
    declared = function_only(engines={"opencode": "^1.2.0"})
    sound = registry.tarballs[paths[0]]
    registry.tarballs[paths[0]] = sound[:-1] + b"?"
    result = check(declared)
    assert (result.code, "fails its integrity check" in result.json["error"]) == (3, True)
    assert os.listdir(home.path / ".cache/relhyg/hosts") == []

    registry.tarballs[paths[0]] = sound
    result = check(declared)
    assert (result.code, column(result, "version")) == (0, ("1.2.27", "1.19.5"))

    del registry.tarballs[paths[1]]
    result = check(function_only(keywords=["opencode-plugin"]))
    assert (result.code, column(result, "version")) == (0, ("1.19.5", "2.2.5"))
    assert rules(result, "warning") == {"load"}
    assert "^1.19.5" in result.out

    registry.stop()
    assert check(declared).code == 3
    assert check(declared, "--host", "1.19.5").code == 0


@pytest.mark.parametrize(
    ("spec", "tools", "agents", "errors"),
    [
        ("opencode-swarm@5.1.0", 3, 7, {"load"}),
        (AUTH_PLUGIN, 1, 0, {"load", "import"}),  # It imports a folder, which only Bun can.
        ("opencode-gemini-auth@1.3.8", 0, 0, {"load", "import"}),
    ],
)
def test_published_plugins(check, registry, spec, tools, agents, errors):
    # These peers are never imported, and were left out when the plugins were installed.
    for peer, version in {"typescript": "5.9.3", "arctic": "2.2.2", "hono": "4.0.0"}.items():
        registry.publish_library(peer, version)
    result = check(registry.tarballs[mirror(registry, spec)], *ALL_HOSTS, "--timeout", 90)
    assert column(result, "load") == ("loaded", "loaded", "failed")
    for row in result.json["hosts"][:2]:
        assert (len(row["tools"]), len(row["agents"])) == (tools, agents)
    assert "must export a default definition" in column(result, "error")[2]
    assert rules(result) == errors
