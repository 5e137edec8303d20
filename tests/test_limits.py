"""Each size in docs/limits.md is accepted and the next one is not, and each wait ends."""

import json
import os
import time
from pathlib import Path

import pytest

from relhyg.cache import lookup as cache_lookup
from relhyg.errors import FileError, RelhygError
from relhyg.formats import jsonc, toml
from relhyg.freshness.registries import lookup
from relhyg.hosts import lock as host_lock
from relhyg.npm import install, versions
from relhyg.npm.tree import Tree
from relhyg.release.notes.fragments import fragment
from relhyg.repo import git
from relhyg.repo import github as api
from relhyg.repo.checkout import Checkout
from relhyg.system import locks
from relhyg.system.http import client
from tests.support.disk import write
from tests.support.marks import posix
from tests.support.project import lock
from tests.support.repo import CONFIG, note
from tests.support.server import Reply

KIB = 1024
MIB = 1024 * KIB
PAGE = (Path(__file__).parent.parent / "docs" / "limits.md").read_text()
PIN = "[[freshness.pins]]\npackage = 'a'\nfile = 'pinned'\npattern = '^v(.+)'\n"


@pytest.mark.parametrize(
    ("command", "file", "start", "limit", "stated"),
    [
        ("notes lint", note("a"), "# A\n\n", 256 * KIB, "256 KiB"),
        ("notes lint", "relhyg.toml", "#", 8 * MIB, "8 MiB"),
        ("notes lint", CONFIG, "{}", 8 * MIB, "8 MiB"),
        ("check-pr --body-file body", "body", "a", MIB, "1 MiB"),
        ("check-pr", "event", "{}", 32 * MIB, "32 MiB"),
        ("freshness", "pinned", "", 32 * MIB, "32 MiB"),
        ("freshness", "package.json", "{}", 8 * MIB, "8 MiB"),
        ("freshness", ".npmrc", "#", 8 * MIB, "8 MiB"),
        ("freshness", "pnpm-workspace.yaml", "#", MIB, "1 MiB"),
        ("freshness", "package-lock.json", '{"packages": {}}', 128 * MIB, "128 MiB"),
        ("clean-cache", "opencode.json", "{}", 8 * MIB, "8 MiB"),
    ],
)
def test_a_file_may_fill_its_limit_and_no_more(
    repo, registry, relhyg, monkeypatch, command, file, start, limit, stated
):
    write(repo.path, {"package.json": {}, "event": {}, "pinned": "", "relhyg.toml": PIN, file: ""})
    monkeypatch.setenv("GITHUB_EVENT_PATH", str(repo.path / "event"))
    for size in (limit, limit + 1):
        (repo.path / file).write_bytes(start.encode().ljust(size))
        result = relhyg(*command.split())
        is_refused = f"the limit of {stated}" in result.out + result.err
        assert is_refused is (size > limit), result
    assert os.path.basename(file) in result.out + result.err
    (repo.path / file).unlink()


def test_a_cache_entrys_lockfile(project):
    start = json.dumps({"packages": {"a": {}}}).encode()
    for size, packages in ((64 * MIB, {"a": {}}), (64 * MIB + 1, {})):
        (project / "package-lock.json").write_bytes(start.ljust(size))
        assert Tree(project).recorded("package-lock.json") == packages
    (project / "package-lock.json").unlink()


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        (lambda size: "---\n" + "title: a\n#".ljust(size - 1) + "\n---\ntext", 8 * KIB),
        (lambda size: f"---\ntitle: {'a' * size}\n---\ntext", 300),
    ],
    ids=["front matter", "title"],
)
def test_the_parts_of_a_fragment(text, limit):
    assert not fragment.parse(note("a"), text(limit).encode()).problem
    assert fragment.parse(note("a"), text(limit + 1).encode()).problem


@pytest.mark.parametrize(
    ("parse", "opening", "closing"),
    [(jsonc.parse, '{"a":', "}"), (jsonc.parse, '{"a":', ",}"), (toml.parse, "a=", "")],
)
def test_settings_nest_a_hundred_levels(parse, opening, closing):
    assert parse(opening + "[" * 99 + "]" * 99 + closing, "")
    with pytest.raises(FileError, match="nested"):
        parse(opening + "[" * 100_000 + "]" * 100_000 + closing, "")


def test_versions_and_ranges():
    assert versions.parse("1.0.0-".ljust(256, "a"))
    assert not versions.parse("1.0.0-".ljust(257, "a"))
    assert versions.satisfies("1.0.0", "1 ||".ljust(2047) + "2")
    assert not versions.satisfies("1.0.0", "1 ||".ljust(2048) + "2")


@pytest.mark.parametrize(
    ("value", "stated"),
    [
        (client.MAX_BODY // MIB, "| {} MiB unpacked"),
        (cache_lookup.DEADLINE_SECONDS, "git remotes | {} s"),
        (host_lock.PATIENCE_SECONDS, "install lock | {:.0f} s"),
        (locks.OTHER_RUN_SECONDS, "the same cache | {:.0f} s"),
        (install.TIMEOUT // 60, "install with npm | {} min"),
        (lookup.SILENCE_SECONDS, "and {} s for a silent registry"),
        (api.TIMEOUT, "and {} s for a silent server"),
        (api.DEADLINE, "with its retries | {} s"),
        (git.TIMEOUT // 60, "git command | {} min"),
    ],
)
def test_the_page_states_the_values_that_other_tests_shorten(value, stated):
    assert stated.format(value) in PAGE


def trickle(server):
    def send(out):
        out.write(b"HTTP/1.1 200 OK\r\nX-Slow: ")
        for _ in range(3000):
            if server.stopping.wait(0.02):
                return
            out.write(b"a")

    return lambda _: send


@pytest.fixture
def promptly():
    """Without its limit, each of these waits would last a minute."""
    started = time.monotonic()
    yield
    assert time.monotonic() - started < 30


def pulls(machine):
    checkout = Checkout(machine._replace(env=dict(os.environ)), machine.cwd)
    return api.GitHub(checkout, writes=False).pages("pulls")


def test_a_hundred_pages_from_github(github, machine):
    github.fault = lambda _: Reply(200, [{}], {"Link": f'<{github.url}more>; rel="next"'})
    with pytest.raises(RelhygError, match="limit of 100 pages"):
        list(pulls(machine))
    assert len(github.requests) == 100


@pytest.mark.parametrize("limit", ["TIMEOUT", "DEADLINE"])
def test_a_silent_or_slow_github(github, machine, monkeypatch, promptly, limit):
    monkeypatch.setattr(api, limit, 0.3)
    github.fault = github.hang if limit == "TIMEOUT" else trickle(github)
    with pytest.raises(RelhygError, match="in time"):
        list(pulls(machine))


@pytest.mark.parametrize("is_silent", [True, False])
def test_a_silent_or_slow_registry(project, registry, freshness, monkeypatch, promptly, is_silent):
    lock(project, {"a": "1.0.0"})
    if is_silent:
        monkeypatch.setattr(lookup, "SILENCE_SECONDS", 0.3)
        registry.fault = registry.hang
    else:
        write(project, {"relhyg.toml": "[freshness]\ndeadline = 1"})
        registry.fault = trickle(registry)
    assert "in time" in freshness().column("reason")["a"]


@posix
def test_a_stuck_git(repo, relhyg, tmp_path, monkeypatch, promptly):
    folder = write(tmp_path / "bin", {"git": "#!/bin/sh\nsleep 60"})
    (folder / "git").chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setattr(git, "TIMEOUT", 0.3)
    result = relhyg("notes", "preview")
    assert (result.code, "git did not finish" in result.err) == (3, True)


def test_another_relhyg_that_keeps_its_lock(tmp_path, promptly):
    path = tmp_path / "lock"
    with locks.exclusive(path), pytest.raises(RelhygError), locks.exclusive(path, patience=0.2):
        pass
