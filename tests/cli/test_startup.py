"""Imports are most of a short run, so each command loads only the heavy modules it needs."""

import subprocess
import sys

import pytest

from tests.support.project import lock
from tests.support.repo import note

HEAVY = {"msgspec", "nodesemver", "packaging", "psutil", "pydantic", "pyjson5", "pyromark"}
HEAVY |= {"platformdirs", "requests", "rich", "ruamel", "sqlite3", "ssl", "tomllib", "wcmatch"}
PROBE = """
import sys
from relhyg.cli import app
code = app.run(sys.argv[1:])
print(code, *sys.modules, file=sys.stderr)
"""


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("--version", set()),
        ("--help", set()),
        ("notes lint", {"pyromark"}),
        ("notes preview", {"pyromark"}),
        ("check-pr", {"pyromark"}),
        ("clean-cache", {"msgspec"}),
        ("freshness", {"msgspec", "platformdirs"}),
    ],
)
def test_heavy_modules(repo, registry, relhyg, command, expected):
    registry.publish_library("a", "1.0.0")
    lock(repo.path, {"a": "1.0.0"})
    repo.commit("start")
    repo.git("switch", "--quiet", "--create", "topic")
    repo.commit("feat: it", {note("topic"): "---\ntype: fix\n---\n# Title"})
    relhyg("freshness")
    done = subprocess.run(
        [sys.executable, "-c", PROBE, *command.split()], capture_output=True, text=True
    )
    code, *loaded = done.stderr.split()
    assert (code, HEAVY.intersection(loaded)) == ("0", expected)
