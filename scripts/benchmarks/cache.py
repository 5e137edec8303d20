"""`clean-cache` and `restore`, beside npm and the hosts' own commands."""

import shutil
import subprocess
import time
from functools import partial

from scripts.benchmarks import measure
from scripts.benchmarks.measure import Command, relhyg
from tests.real.install import HOSTS
from tests.real.opencode import OpenCode
from tests.support.disk import write
from tests.support.home import Home, scratch_env
from tests.support.registry import Registry, library_files

FILES_PER_PACKAGE = 50


def fill(home, registry, rng, plugins, files, layout="packages", stale=True):
    """Half the plugins may be stale. Each has a random tree of dependencies, 50 files apiece."""
    names = [f"{'@team/' * (n % 3 == 0)}plugin-{n}-{rng.randrange(1000)}" for n in range(plugins)]
    home.configure(*names)
    entries = []
    for number, name in enumerate(names):
        registry.publish(name, "1.0.0")
        if stale and number % 2:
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
    for version in HOSTS:
        with Registry() as registry:
            _five_updates(Home(scratch / version / "home"), registry, version, runs)
    with Registry() as registry:
        sizes = {
            n: _commands(Home(scratch / str(n)), registry, rng, n, 500)[1] for n in (2, 20, 200)
        }
        measure.growth("cache entries of 500 files", sizes, runs)


def _call(env, line):
    subprocess.run(relhyg(*line.split(), "-y"), env=env, check=True, capture_output=True)


def _roll_back(home, env):
    _call(env, "restore")
    _forget_rollbacks(home)


def _forget_rollbacks(home):
    (home.trash / "holds.json").unlink(missing_ok=True)


def _commands(home, registry, rng, plugins, files):
    names, stale = fill(home, registry, rng, plugins, files)
    env = scratch_env(home.path) | {"NPM_CONFIG_REGISTRY": registry.url}
    env["NPM_CONFIG_UPDATE_NOTIFIER"] = "false"

    def undo():
        assert not any(entry.exists() for entry in stale)
        _roll_back(home, env)

    purge = partial(_call, env, "clean-cache --no-reinstall")
    forget = partial(_forget_rollbacks, home)
    return names, [
        measure.ours("clean-cache --no-reinstall --yes", home.path, env, after=undo),
        measure.ours("clean-cache --prune --dry-run", home.path, env),
        measure.ours("restore --yes", home.path, env, before=purge, after=forget),
        measure.ours("trash", home.path, env, before=purge, after=undo),
    ]


def _beside_npm_install(home, registry, rng, runs):
    names, (purge, *_) = _commands(home, registry, rng, 2, 500)
    restore = partial(_roll_back, home, purge.env)
    ours = measure.ours("clean-cache --reinstall --yes", home.path, purge.env, after=restore)
    folder = home.path / "by-hand"
    install = ["npm", "install", "--no-audit", "--prefix", folder, names[1]]
    peer = Command(
        "npm install", install, home.path, purge.env, after=lambda: shutil.rmtree(folder)
    )
    measure.compare("2 plugins, 1 stale", [peer, *measure.in_both_formats([ours])], runs)


def _beside_opencode(home, registry, rng, runs):
    """Its background service is already running, as it is for a user."""
    names, _ = fill(home, registry, rng, 10, 500, "npm", stale=False)
    host = OpenCode(HOSTS[-1], home, registry)
    env = _with_host_on_path(host, home)
    check = [host.program, "plugin", "check"]
    peer = Command("opencode plugin check", check, home.path, host.env)
    ours = measure.ours("clean-cache --check", home.path, env, codes=(0, 1))
    try:
        _wait_until_listed(host, home, names[-1])
        measure.compare("10 plugins of 500 files, all current", [peer, ours], runs, 1)
        for name in names[1::2]:
            registry.publish(name, "1.1.0")
        measure.compare("10 plugins of 500 files, 5 stale", [peer, ours], runs, 1)
    finally:
        host.spawn("service", "stop").wait(30)


def _wait_until_listed(host, home, name):
    """At first the service reports no plugins."""
    check = [host.program, "plugin", "check"]
    for _ in range(60):
        done = subprocess.run(check, cwd=home.path, env=host.env, capture_output=True, text=True)
        if name in done.stdout:
            return
        time.sleep(0.5)
    raise SystemExit("opencode plugin check lists no plugins")


def _with_host_on_path(host, home):
    folder = home.path / "bin"
    folder.mkdir()
    (folder / host.name).symlink_to(host.program)
    return host.env | {"PATH": str(folder)}


def _five_updates(home, registry, version, runs):
    """The bare start has no plugin, and a home in which the host has run before."""
    empty = Home(write(home.path.with_name("empty"), {".keep": ""}))
    bare = OpenCode(version, empty, registry)
    host = OpenCode(version, home, registry)
    names = [f"small-{number}" for number in range(5)]
    home.configure(*(f"{name}@^1" for name in names))
    for name in names:
        registry.publish(name, "1.0.0")
    assert len(host.start(home.path)) == len(names)
    stale = shutil.copytree(home.cache, home.path / "stale", symlinks=True)
    for name in names:
        registry.publish(name, "1.1.0")

    def reset():
        shutil.rmtree(home.cache)
        shutil.copytree(stale, home.cache, symlinks=True)

    env = _with_host_on_path(host, home)
    start = Command(
        f"a bare start of {version}", [bare.program, *bare.bare_start], empty.path, bare.env
    )
    ours = measure.ours("clean-cache --yes", home.path, env, before=reset)
    peer, timing = measure.race([start, ours], runs)
    reset()
    megabytes, document = measure.own_megabytes(["clean-cache", "--yes"], home.path, env)
    assert [row["target"] for row in document["entries"] if row["action"] != "kept"] == [
        "1.1.0"
    ] * 5
    measure.show("no plugin", peer)
    measure.show(
        "5 small updates; relhyg's own MB", timing._replace(megabytes=megabytes), peer, 1.5
    )
    if version == HOSTS[-1]:
        _beside_plugin_update(host, home, names, reset, timing, min(runs, 3))


def _beside_plugin_update(host, home, names, reset, ours, runs):
    def start_service():
        reset()
        _wait_until_listed(host, home, names[-1])

    def stop_service():
        host.spawn("service", "stop").wait(30)
        assert len(list(home.cache.glob("npm/*/[0-9]*"))) == 2 * len(names)

    argv = [host.program, "plugin", "update"]
    label = "opencode plugin update, service running"
    command = Command(label, argv, home.path, host.env, before=start_service, after=stop_service)
    (peer,) = measure.race([command], runs)
    measure.show("5 small updates", peer)
    measure.show("5 small updates", ours, peer)
