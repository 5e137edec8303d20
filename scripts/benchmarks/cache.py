"""`clean-cache` and `restore`, beside one `npm view` and OpenCode 2's `plugin check`."""

import shutil
import subprocess
import time
from functools import partial

from scripts.benchmarks import measure
from scripts.benchmarks.measure import Command, relhyg
from tests.real.install import HOSTS, host_binary
from tests.real.opencode import OpenCode
from tests.support.disk import write
from tests.support.home import Home, scratch_env
from tests.support.registry import Registry, library_files

FILES_PER_PACKAGE = 50


def fill(home, registry, rng, plugins, files, layout="packages"):
    """Half the plugins are stale; each has a random tree of dependencies, 50 files apiece."""
    names = [f"{'@team/' * (n % 3 == 0)}plugin-{n}-{rng.randrange(1000)}" for n in range(plugins)]
    home.configure(*names)
    entries = []
    for number, name in enumerate(names):
        registry.publish(name, "1.0.0")
        if number % 2:
            registry.publish(name, "1.1.0")
        libraries = [f"lib-{number}-{n}" for n in range(files // FILES_PER_PACKAGE)]
        needs = {each: {} for each in (name, *libraries)}
        for index, library in enumerate(libraries):
            for user in rng.choices([name, *libraries[:index]], k=2):
                needs[user][library] = "^1.0.0"
        entries.append(home.install(layout, name, dependencies=needs[name]))
        for library in libraries:
            content = library_files(library, "1.0.0", dependencies=needs[library], readme="x" * 900)
            sources = {f"src/{n % 5}/{n}.js": "" for n in range(FILES_PER_PACKAGE - len(content))}
            write(home.modules(layout, entries[-1]) / library, content | sources)
    return names, entries[1::2]


def run(scratch, rng, runs):
    measure.heading("clean-cache beside its peers")
    with Registry() as registry:
        home = Home(scratch / "npm-view")
        names, commands = _commands(home, registry, rng, 10, 5000)
        view = Command("npm view", ["npm", "view", names[1], "version"], home.path, commands[0].env)
        measure.compare(
            "10 plugins of 5,000 files", [view, *measure.in_both_formats(commands[:1])], runs, 1.25
        )
    with Registry() as registry:
        _beside_npm_install(Home(scratch / "reinstall"), registry, rng, runs)
    with Registry() as registry:
        _beside_opencode(Home(scratch / "opencode"), registry, rng, runs)
    with Registry() as registry:
        sizes = {
            n: _commands(Home(scratch / str(n)), registry, rng, n, 500)[1] for n in (2, 20, 200)
        }
        measure.growth("cache entries of 500 files", sizes, runs)


def _call(env, command):
    subprocess.run(relhyg(command, "-y"), env=env, check=True, capture_output=True)


def _commands(home, registry, rng, plugins, files):
    names, stale = fill(home, registry, rng, plugins, files)
    env = scratch_env(home.path) | {"NPM_CONFIG_REGISTRY": registry.url}
    env["NPM_CONFIG_UPDATE_NOTIFIER"] = "false"

    def undo():
        assert not any(entry.exists() for entry in stale)
        _call(env, "restore")

    return names, [
        measure.ours("clean-cache --yes", home.path, env, after=undo),
        measure.ours("clean-cache --prune --dry-run", home.path, env),
        measure.ours("restore --yes", home.path, env, before=partial(_call, env, "clean-cache")),
    ]


def _beside_npm_install(home, registry, rng, runs):
    names, (purge, *_) = _commands(home, registry, rng, 2, 500)
    restore = partial(_call, purge.env, "restore")
    ours = measure.ours("clean-cache --reinstall --yes", home.path, purge.env, after=restore)
    folder = home.path / "by-hand"
    install = ["npm", "install", "--no-audit", "--prefix", folder, names[1]]
    peer = Command(
        "npm install", install, home.path, purge.env, after=lambda: shutil.rmtree(folder)
    )
    measure.compare("2 plugins, 1 stale", [peer, *measure.in_both_formats([ours])], runs)


def _beside_opencode(home, registry, rng, runs):
    """Its background service is already running, as it is for a user."""
    names, _ = fill(home, registry, rng, 10, 500, "npm")
    host = OpenCode(HOSTS[-1], home, registry)
    check = [host_binary(host.version), "plugin", "check"]
    try:
        for _ in range(30):  # At first the service reports no plugins.
            if (
                names[-1]
                in subprocess.run(
                    check, cwd=home.path, env=host.env, capture_output=True, text=True
                ).stdout
            ):
                break
            time.sleep(1)
        else:
            raise SystemExit("opencode plugin check lists no plugins")
        ours = measure.ours("clean-cache --dry-run", home.path, host.env)
        peer = Command("opencode plugin check", check, home.path, host.env)
        measure.compare("10 plugins of 500 files", [peer, ours], runs, 0.5)
    finally:
        host.spawn("service", "stop").wait(30)
