import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from relhyg.formats import yaml
from tests.real.install import ACTIONLINT, HOSTS, ROOT, WHEELS, host_binary
from tests.support.disk import write
from tests.support.github import TOKEN
from tests.support.project import lock
from tests.support.repo import Repo, note

BIN = Path(sys.executable).parent
# It fails to load if it, or any process above it, holds the job's token.
PLUGIN = """
import fs from "node:fs"
for (let pid = process.pid; pid > 1; ) {
  if (fs.readFileSync(`/proc/${pid}/environ`, "utf8").includes("TOKEN")) throw Error("a leak")
  pid = Number(fs.readFileSync(`/proc/${pid}/status`, "utf8").match(/PPid:\\s*(\\d+)/)[1])
}
export default async () => ({ tool: { greet: { description: "Greets", args: {}, execute() {} } } })
""".replace("TOKEN", TOKEN)
DESCRIBED = {"name": "demo", "version": "0.0.0", "type": "module", "main": "index.js"}


@pytest.fixture
def source(tmp_path, monkeypatch):
    """A repository of relhyg as it stands, and wheels of all that it needs in place of an index."""
    for name in ("PIP_FIND_LINKS", "UV_FIND_LINKS"):
        monkeypatch.setenv(name, str(WHEELS))
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("RELHYG_PYTHON", sys.executable)
    shutil.copytree(
        ROOT,
        tmp_path / "source",
        ignore=shutil.ignore_patterns(".git", ".real", ".venv*", "*cache*_", ".*cache"),
    )
    copy = Repo(tmp_path / "source")
    copy.commit("feat: all")
    return copy


@pytest.fixture
def action(source, project, tmp_path):
    """Runs the Action's step as a runner would. Returns its outputs and its summary."""
    described = yaml.read(source.path / "action.yml")
    (step,) = [each for each in described["runs"]["steps"] if "run" in each]
    assert "${{" not in step["run"]

    def run(command, event=None, tag=""):
        inputs = {"command": command, "tag": tag, "token": os.environ["GH_TOKEN"]}
        context = {f"${{{{ inputs.{name} }}}}": value for name, value in inputs.items()}
        runner = write(tmp_path / "runner", {"event": event or {}, "output": "", "summary": ""})
        env = os.environ | {
            name: context.get(value, sys.executable) for name, value in step["env"].items()
        }
        env |= {"GITHUB_ACTION_PATH": str(source.path), "RUNNER_TEMP": str(runner)}
        files = {"EVENT_PATH": "event", "OUTPUT": "output", "STEP_SUMMARY": "summary"}
        env |= {f"GITHUB_{name}": str(runner / file) for name, file in files.items()}
        script = write(runner, {"step.sh": step["run"]}) / "step.sh"
        code = subprocess.call(["bash", "-eo", "pipefail", script], cwd=project, env=env)
        outputs = dict(line.split("=") for line in (runner / "output").read_text().splitlines())
        assert outputs.keys() <= described["outputs"].keys()
        assert outputs["exit-code"] == str(code)
        return outputs, (runner / "summary").read_text()

    return run


def test_two_releases_through_the_action(repo, github, registry, action):
    def propose(branch, files):
        repo.git("switch", "--quiet", "-C", branch)
        repo.commit("wip", files)
        pull = {"title": "feat: it", "base": {"ref": "main"}, "head": {"ref": branch}}
        return action("check-pr", {"pull_request": pull})

    def land(branch, subject):
        repo.git("switch", "--quiet", "main")
        repo.git("merge", "--quiet", "--squash", branch)
        return repo.commit(subject)

    def failed_rules(command, **inputs):
        outputs, summary = action(command, **inputs)
        rules = re.findall(r"^\| error \| (\S+) ", summary.replace("\\", ""), re.M)
        assert outputs["exit-code"] == ("1" if rules else "0"), summary
        return rules

    # Python must not take a module from the repository that is being checked.
    repo.adopt().commit(
        "chore: files", {f"{name}.py": "raise SystemExit(9)" for name in ("venv", "relhyg", "pip")}
    )
    assert failed_rules("check-release") == []

    check_package = f"check-package --host {host_binary(HOSTS[1])} --require-tool greet"
    described = DESCRIBED | {"files": ["index.js"], "scripts": {"prepack": "node index.js"}}
    repo.commit("feat: a plugin", {"package.json": described, "index.js": PLUGIN})
    write(repo.path, {"index.js": "export default async () => { throw Error('broken') }"})
    assert failed_rules(check_package) == ["load", "required-tool"]
    repo.git("restore", "index.js")

    for number, version in enumerate(("1.0.0", "1.1.0"), 1):
        tag = f"v{version}"
        outputs, summary = propose("topic", {"src/a.js": version})
        assert (outputs["exit-code"], "fragment-required" in summary) == ("1", True)
        assert propose("topic", {note("change"): f"News of {version}."})[0]["findings"] == "0"
        land("topic", f"feat: it (#{number})")
        pull = github.open_pr()
        assert action("notes update-pr")[0] == {"fragments": "1", "updated": "1", "exit-code": "0"}
        assert propose(pull["head"]["ref"], repo.bump(version))[0]["exit-code"] == "0"

        # The release goes one step at a time, and the check names the next step each time.
        commit = land(pull["head"]["ref"], f"chore: release {version}")
        github.merge_pr(pull, "autorelease: pending")
        assert failed_rules("check-release") == ["tag", "stuck"]
        github.merge_pr(pull)
        repo.git("tag", tag)
        assert failed_rules("check-release") == ["release"]
        release = github.add_release(tag, commit)
        assert failed_rules("check-release") == ["notes"]
        assert action("notes update-release", tag=tag)[0]["updated"] == "1"
        assert failed_rules("check-release") == ["published"]
        assert failed_rules(check_package) == []
        registry.publish_library("demo", version, tag="next")
        assert failed_rules("check-release") == ["dist-tag"]
        registry.packuments["demo"]["dist-tags"]["latest"] = version
        assert failed_rules("check-release --wait 5") == []

        for body in (pull["body"], release["body"]):
            assert re.findall(r"News of (\S+)\.|\[#(\d)", body) == [
                ("", str(number)),
                (version, ""),
            ]
        assert action("notes archive")[0]["fragments"] == "1"
        assert propose("archive", {})[0] == {"findings": "0", "exit-code": "0"}
        land("archive", "chore: archive")

    assert failed_rules("check-release", tag="v1.0.0 v1.1.0 v1.2.0") == ["tag"]
    assert (repo.path / "docs/releases/v1.1.0/change.md").read_text() == "News of 1.1.0."
    assert action("notes lint '$(touch a)'; touch b")[0]["exit-code"] == "2"
    assert repo.git("status", "--porcelain") == ""


def test_the_install_sees_no_token_and_finds_the_python_library(source, tmp_path):
    """The stand-in for setup-python's Python notes its environment, and then fails to install."""
    python = tmp_path / "tool/bin/python"
    script = f'#!/bin/sh\nenv >>{tmp_path}/seen\n[ "$2" = -c ]'
    write(tmp_path / "tool", {"bin/python": script, "lib/libpython3.13.so.1.0": ""})
    python.chmod(0o755)
    env = {"RELHYG_PYTHON": str(python), "RUNNER_TEMP": str(tmp_path), "RELHYG_COMMAND": "-h"}
    env |= {"GH_TOKEN": "s3cret", "GITHUB_TOKEN": "s3cret"}
    assert subprocess.call(["sh", source.path / "scripts/action"], env=os.environ | env) != 0
    seen = (tmp_path / "seen").read_text()
    assert seen.count(f"LD_LIBRARY_PATH={tmp_path}/tool/lib\n") == 2
    assert "s3cret" not in seen


def test_a_wheel_with_another_hash_is_refused_and_the_next_run_recovers(source):
    def run():
        command = [source.path / "scripts/run", "--version"]
        return subprocess.run(command, capture_output=True, text=True)

    pins = source.path / "scripts/pins.txt"
    true_pins = pins.read_text()
    pins.write_text(re.sub(r"sha256:\w{8}", "sha256:00000000", true_pins))
    refused = run()
    assert (refused.returncode, "DO NOT MATCH THE HASHES" in refused.stderr) == (3, True)
    pins.write_text(true_pins)
    assert run().stdout.startswith("relhyg ")
    assert run().stderr == ""  # Nothing is installed a second time.


def test_actionlint_passes_on_our_workflows_and_those_in_the_docs(source):
    pages = "".join(path.read_text() for path in (ROOT / "README.md", *ROOT.glob("docs/*.md")))
    workflows = [
        block for block in re.findall(r"```yaml\n(.*?)```", pages, re.S) if "jobs:" in block
    ]
    assert len(workflows) >= 3
    # As a local action, its inputs are checked too.
    local = (text.replace("OWNER/relhyg@main", "./") for text in workflows)
    write(source.path, {f".github/workflows/docs-{n}.yml": text for n, text in enumerate(local)})
    assert subprocess.call([ACTIONLINT], cwd=source.path) == 0


def test_pre_commit_runs_the_hook(source, repo):
    hooks = [{"repo": str(source.path), "rev": source.head, "hooks": [{"id": "notes-lint"}]}]
    for text, code in (("```", 1), ("fine", 0)):
        repo.commit("wip", {".pre-commit-config.yaml": {"repos": hooks}, note("topic"): text})
        done = subprocess.run([BIN / "pre-commit", "run", "-a"], capture_output=True, text=True)
        assert (done.returncode, "[unclosed]" in done.stdout) == (code, bool(code)), done.stdout


@pytest.mark.parametrize("installer", ["pip", "uvx"])
@pytest.mark.parametrize("form", ["wheel", "git"])
def test_an_installed_copy_does_all_three_jobs(
    source, repo, outdated, registry, tmp_path, installer, form
):
    pip = [sys.executable, "-m", "pip", "--quiet"]
    package = f"git+{source.path.as_uri()}"
    if form == "wheel":
        subprocess.run(
            [*pip, "wheel", "--no-deps", "-w", tmp_path / "dist", source.path], check=True
        )
        (package,) = (tmp_path / "dist").iterdir()
    command = [BIN / "uvx", "--no-index", "--python", sys.executable, "--from", package, "relhyg"]
    if installer == "pip":
        subprocess.run(
            [sys.executable, "-m", "venv", "--without-pip", tmp_path / "env"], check=True
        )
        subprocess.run(
            [*pip, "--python", tmp_path / "env/bin/python", "install", package], check=True
        )
        command = [tmp_path / "env/bin/relhyg"]
    outdated("packages")
    lock(repo.path, {"demo": "1.0.0"})
    repo.commit(
        "feat: it",
        {note("topic"): "---\ntags: [a]\n---\nNews.", "relhyg.toml": 'required-version = "0"'},
    )
    for arguments, words in (
        ("clean-cache -y", "Updated"),
        ("notes preview", "News."),
        ("freshness", "1 minor"),
    ):
        assert words in subprocess.check_output([*command, *arguments.split()], text=True)
