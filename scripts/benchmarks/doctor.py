"""`doctor` on ten healthy plugins, beside one bare start of the same host."""

import subprocess

from scripts.benchmarks import cache, measure
from scripts.benchmarks.measure import Command, relhyg
from tests.real.install import HOSTS
from tests.real.opencode import OpenCode
from tests.support.home import LAYOUTS, Home
from tests.support.registry import Registry

PLUGINS = 10


def run(scratch, rng, runs):
    measure.heading("doctor beside one start of the host")
    for version, layout in zip(HOSTS, LAYOUTS, strict=True):
        for files in (0, 5000):
            with Registry() as registry:
                home = Home(scratch / f"{version}-{files}" / "home")
                cache.fill(home, registry, rng, PLUGINS, files, layout)
                size = f"{files:,} files" if files else "3 files"
                commands = _commands(version, home, registry)
                measure.compare(f"{version}, {PLUGINS} plugins of {size}", commands, runs, 2)


def _commands(version, home, registry):
    """The bare start has a home of its own, with no plugins. Its first run is not timed."""
    bare = Home(home.path.with_name("bare"))
    bare.configure()
    host = OpenCode(version, bare, registry)
    start = Command("a bare start", [host.program, *host.bare_start], bare.path, host.env)
    env = host.env | {"HOME": str(home.path)}
    doctor = relhyg("doctor", "--host-program", host.program)
    said = subprocess.run(doctor, cwd=home.path, env=env, capture_output=True, text=True)
    assert f"{PLUGINS} plugins load." in said.stdout, said
    return [start, Command("doctor", doctor, home.path, env)]
