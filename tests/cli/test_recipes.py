"""Runs the recipes for unattended updates just as docs/clean-cache.md gives them."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import stand_in_host
from tests.support.disk import write
from tests.support.marks import posix
from tests.support.registry import plugin_files

pytestmark = posix
PAGE = (Path(__file__).resolve().parents[2] / "docs/clean-cache.md").read_text("utf-8")
(CRON_LINE,) = re.findall(r"```crontab\n(.*?)\n```", PAGE, re.S)
(FUNCTION,) = re.findall(r"```sh\n(opencode\(\).*?)```", PAGE, re.S)
SHELLS = [shell for shell in ("sh", "bash", "zsh") if shutil.which(shell)]
HOSTS_EXIT_CODE = 7


def script(path, text):
    write(path.parent, {path.name: f"#!/bin/sh\n{text}\n"})
    path.chmod(0o755)
    return path


def cached_version(entry):
    (manifest,) = entry.glob("*/node_modules/demo/package.json")
    return re.search(r'"version": "(.*?)"', manifest.read_text())[1]


@pytest.fixture
def entry(outdated):
    return outdated("npm")


@pytest.fixture
def installed_relhyg(home):
    return script(
        home.path / ".local/bin/relhyg", f'exec {shlex.quote(sys.executable)} -m relhyg "$@"'
    )


@pytest.fixture
def cron(home, registry, installed_relhyg):
    """Like cron, it gives the command a bare environment and no terminal."""
    stand_in_host.put_in(home.path / ".opencode/bin")
    write(home.path, {".npmrc": f"registry={registry.url}\n"})
    *_schedule, command = CRON_LINE.split(maxsplit=5)
    assert "%" not in command  # cron would take it for a line break.
    env = {name: os.environ[name] for name in ("HOME", "NPM_CONFIG_GLOBALCONFIG")}
    return lambda: subprocess.run(
        ["/bin/sh", "-c", command],
        cwd=home.path,
        env=env | {"PATH": "/usr/bin:/bin"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )


@pytest.fixture
def start_host(tmp_path, entry, installed_relhyg, monkeypatch):
    """Outside a trial, this host prints its arguments, its input and the version it would load."""
    stand_in = shlex.quote(str(stand_in_host.put_in(tmp_path / "stand-in")))
    host = script(
        tmp_path / "bin/opencode",
        f"""case $1 in serve | --version) exec {stand_in} "$@" ;; esac
        printf '[%s]' "$@"
        cat
        grep -o '1[.][01][.]0' {shlex.quote(str(entry))}/*/node_modules/demo/package.json
        exit {HOSTS_EXIT_CODE}""",
    )
    monkeypatch.setenv("PATH", f"{host.parent}:{installed_relhyg.parent}", prepend=":")
    program = f"set -e\n{FUNCTION}\nopencode run 'two words' '' '*'"
    return lambda shell="sh": subprocess.run(
        [shell, "-c", program], input="piped ", capture_output=True, text=True
    )


def test_cron_tries_and_takes_an_update_and_is_then_silent(cron, entry):
    first = cron()
    assert (first.returncode, cached_version(entry)) == (0, "1.1.0")
    assert f"OpenCode {stand_in_host.VERSION} will first try" in first.stdout
    second = cron()
    assert (second.returncode, second.stdout, second.stderr) == (0, "", "")


def test_cron_reports_a_faulty_update_once(cron, entry, registry):
    faulty = plugin_files("demo", "1.1.0") | {"server.js": 'throw new Error("boom")\n'}
    registry.publish("demo", "1.1.0", files=faulty)
    first = cron()
    assert (first.returncode, "(boom)" in first.stdout) == (3, True)
    second = cron()
    assert (second.returncode, second.stdout, second.stderr) == (0, "", "")
    assert cached_version(entry) == "1.0.0"


@pytest.mark.parametrize("shell", SHELLS)
def test_the_function_updates_and_then_starts_the_host(start_host, shell):
    done = start_host(shell)
    assert (done.returncode, done.stdout) == (HOSTS_EXIT_CODE, "[run][two words][][*]piped 1.1.0\n")
    assert "Updated demo@latest" in done.stderr


@pytest.mark.parametrize("trouble", ["no network", "relhyg fails"])
def test_the_function_starts_the_host_in_any_case(
    start_host, installed_relhyg, monkeypatch, trouble
):
    if trouble == "no network":
        monkeypatch.setenv("NPM_CONFIG_REGISTRY", "http://127.0.0.1:1/")
    else:
        script(installed_relhyg, "cat; echo crashed; exit 1")
    done = start_host()
    assert (done.returncode, done.stdout) == (HOSTS_EXIT_CODE, "[run][two words][][*]piped 1.0.0\n")
    assert done.stderr
