"""The Action's cold start beside a plain install. Both take their wheels from a local folder."""

import os
import shutil
import sys

from scripts.benchmarks import measure
from scripts.benchmarks.measure import Command
from tests.real.install import ROOT, WHEELS
from tests.support.home import scratch_env

TARGET = 0.4
PLAIN = (
    '"$RELHYG_PYTHON" -m venv "$RELHYG_VENV" && "$RELHYG_VENV/bin/pip" install -q -e "$0" '
    '&& "$RELHYG_VENV/bin/relhyg" notes lint'
)


def run(scratch, rng, runs):
    installed = scratch / "installed"
    env = scratch_env(scratch) | {
        "PIP_CONFIG_FILE": os.devnull,
        "PIP_NO_INDEX": "1",
        "PIP_NO_CACHE_DIR": "1",
        "PIP_FIND_LINKS": str(WHEELS),
        "RELHYG_PYTHON": sys.executable,
        "RELHYG_VENV": str(installed),
        "RELHYG_COMMAND": "notes lint",
        "GITHUB_OUTPUT": os.devnull,
    }

    def uninstall():
        shutil.rmtree(installed)

    commands = [
        Command("venv and pip install", ["sh", "-c", PLAIN, ROOT], ROOT, env, after=uninstall),
        Command("the Action", ["sh", ROOT / "scripts/action"], ROOT, env, after=uninstall),
    ]
    measure.heading("The Action on a cold machine")
    measure.compare("notes lint", commands, min(runs, 3), TARGET)
