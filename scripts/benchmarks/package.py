"""`check-package`, beside the bare starts of the three hosts that it tries."""

import shutil
import tarfile

from scripts.benchmarks import measure
from scripts.benchmarks.measure import Command, Timing
from tests.real.install import HOSTS
from tests.real.mirror import publish_host
from tests.real.opencode import OpenCode
from tests.support.disk import write
from tests.support.home import Home, scratch_env
from tests.support.registry import Registry

PLUGIN = {
    "package.json": {
        "name": "small",
        "version": "1.0.0",
        "type": "module",
        "main": "index.js",
        "exports": {".": "./index.js", "./server": "./server.js"},
        "engines": {"opencode": ">=1"},
    },
    "index.js": "export const start = async () => ({})",
    "server.js": 'export default { id: "small", server: async () => ({}), async setup() {} }',
}


def run(scratch, rng, runs):
    with Registry() as registry:
        for version in HOSTS:
            publish_host(registry, version)
        env = scratch_env(scratch / "home") | {"NPM_CONFIG_REGISTRY": registry.url}
        folder = write(scratch / "small", PLUGIN)
        memory = {"fetching three hosts": _own_megabytes(folder, env)}
        memory["with the hosts cached"] = _own_megabytes(folder, env)
        _beside_bare_starts(scratch, folder, env, registry, runs)

        sizes = {}
        for count in (20, 200, 2000):
            tarball = _tarball(scratch / f"files-{count}", count, rng)
            sizes[count] = [measure.ours("check-package a.tgz", tarball.parent, env)]
            memory[f"{count:,} files"] = _own_megabytes(tarball.parent, env, tarball.name)
        measure.growth("packed files of 20 KB, on three hosts", sizes, min(runs, 3))

    print("\n### Peak MB of relhyg itself in check-package\n")
    print("| Case | Peak MB | Target |\n|---|--:|---|")
    for case, megabytes in memory.items():
        print(f"| {case} | {megabytes:.0f} | 100 ({'met' if megabytes < 100 else 'MISSED'}) |")


def _beside_bare_starts(scratch, folder, env, registry, runs):
    """A bare start has no plugin, and a home in which the host has run before."""
    starts = []
    for version in HOSTS:
        home = Home(write(scratch / version / "home", {".keep": ""}))
        host = OpenCode(version, home, registry)
        argv = [host.program, *host.bare_start]
        starts.append(Command(f"OpenCode {version}", argv, home.path, host.env))

    *bare, ours = measure.race([*starts, measure.ours("check-package", folder, env)], runs)
    together = Timing("their sum", sum(t.seconds for t in bare), max(t.megabytes for t in bare))
    measure.heading("check-package beside the hosts' bare starts")
    for timing in (*bare, together):
        measure.show("no plugin", timing)
    measure.show("a small plugin's folder", ours, together, 1.25)


def _tarball(folder, count, rng):
    filler = {f"lib/{n}.js": f"// {rng.randbytes(10_000).hex()}" for n in range(count)}
    unpacked = write(folder / "package", PLUGIN | filler)
    with tarfile.open(folder / "a.tgz", "w:gz", compresslevel=1) as archive:
        archive.add(unpacked, "package")
    shutil.rmtree(unpacked)
    return folder / "a.tgz"


def _own_megabytes(folder, env, *arguments):
    megabytes, document = measure.own_megabytes(["check-package", *arguments], folder, env)
    assert [host["load"] for host in document["hosts"]] == ["loaded"] * len(HOSTS)
    return megabytes
