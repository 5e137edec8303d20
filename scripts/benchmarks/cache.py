"""`clean-cache` beside one `npm view`."""

import subprocess

from scripts.benchmarks import measure
from scripts.benchmarks.measure import Command, relhyg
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
    measure.heading("clean-cache")
    for plugins, files, target in ((2, 50, None), (10, 5000, 1.25)):
        _case(Home(scratch / str(plugins)), rng, runs, plugins, files, target)


def _case(home, rng, runs, plugins, files, target):
    with Registry() as registry:
        names, stale = fill(home, registry, rng, plugins, files)
        env = scratch_env(home.path) | {"NPM_CONFIG_REGISTRY": registry.url}
        env["NPM_CONFIG_UPDATE_NOTIFIER"] = "false"

        def undo():
            assert not any(entry.exists() for entry in stale)
            subprocess.run(relhyg("restore", "-y"), env=env, check=True, capture_output=True)

        commands = [Command("npm view", ["npm", "view", names[1], "version"], home.path, env)]
        for flags in ("--yes", "--yes --format json"):
            argv = relhyg("clean-cache", *flags.split())
            commands.append(Command(f"clean-cache {flags}", argv, home.path, env, after=undo))
        measure.compare(f"{plugins} plugins of {files:,} files", commands, runs, target)
