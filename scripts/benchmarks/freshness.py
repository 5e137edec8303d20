"""`freshness` beside `npm outdated`, `npm audit`, taze, pnpm and Bun, and on large lockfiles."""

import contextlib
import json
import shlex
import shutil
import subprocess
from functools import partial

from scripts.benchmarks import measure
from scripts.benchmarks.measure import Command, Timing, relhyg
from scripts.benchmarks.slow_registry import BYTES_PER_SECOND, LATENCY, SlowRegistry
from tests.real.install import tool
from tests.support.disk import write
from tests.support.home import scratch_env
from tests.support.project import lock

PROGRAMS = {"npm": ["node", tool("npm-11")], "pnpm": [tool("pnpm-12")], "bun": [tool("bun")]}
MEGABYTES = 120
# Two to connect, one for the latest release, and one for the packument of a package that is behind.
ROUND_TRIPS = 4
# For each lockfile: an entry that nothing asks for, and the text that it goes after.
PADDING = {
    "package-lock.json": (
        '"packages": {\n',
        '"node_modules/{name}": {{"version": "1.0.0", "integrity": "{hash}"}},\n',
    ),
    "bun.lock": ('"packages": {\n', '"{name}": ["{name}@1.0.0", "", {{}}, "{hash}"],\n'),
    "pnpm-lock.yaml": (
        "\npackages:\n",
        "\n  {name}@1.0.0:\n    resolution: {{integrity: {hash}}}\n",
    ),
    "yarn.lock": ("# lockfile\n", '\n"{name}@npm:^1":\n  version: 1.0.0\n  checksum: {hash}\n'),
}


def run(scratch, rng, runs):
    measure.heading("freshness beside its peers")
    for count in (20, 200):
        with SlowRegistry() as registry:
            registry.fill(rng, count)
            _beside_peers(scratch / str(count), registry, rng, runs)
    with contextlib.ExitStack() as servers:
        sizes = {
            count: _workspaces(
                scratch / f"all-{count}", servers.enter_context(SlowRegistry()), rng, count
            )
            for count in (20, 200, 2000)
        }
        measure.growth("dependencies, over 3, 30 and 300 workspaces", sizes, min(runs, 3))


def _workspaces(folder, registry, rng, count):
    registry.fill(rng, count)
    registry.is_slow = True
    lock(folder, registry.locked, workspaces=["packages/*"])
    for number in range(count * 3 // 20):
        chosen = rng.sample(list(registry.locked.items()), 15)
        write(
            folder,
            {f"packages/{number}/package.json": {"dependencies": {n: f"^{v}" for n, v in chosen}}},
        )
    env = scratch_env(folder / "home") | {"NPM_CONFIG_REGISTRY": registry.url}
    warm = measure.ours("freshness --fail-on unknown", folder, env)._replace(
        label="freshness, warm"
    )
    forget = partial(shutil.rmtree, folder / "home", ignore_errors=True)
    return [warm._replace(label="freshness, cold", before=forget), warm]


def _install(folder, manager, registry, env):
    """Locks the chosen versions, under caret ranges."""
    (folder / manager).mkdir(parents=True)
    for prefix in ("", "^"):
        wanted = {name: prefix + version for name, version in registry.locked.items()}
        write(
            folder / manager,
            {"package.json": {"dependencies": wanted}, ".npmrc": f"registry={registry.url}"},
        )
        subprocess.run(
            [*PROGRAMS[manager], "install"],
            cwd=folder / manager,
            env=env,
            check=True,
            capture_output=True,
        )


def _beside_peers(folder, registry, rng, runs):
    def env_of(name):
        quiet = {"NPM_CONFIG_UPDATE_NOTIFIER": "false", "NPM_CONFIG_AUDIT": "false"}
        home = folder / "homes" / name
        return (
            scratch_env(home) | quiet | {"NPM_CONFIG_REGISTRY": registry.url, "TMPDIR": str(home)}
        )

    def command(label, argv, project, cold):
        def prepare():
            if cold:
                shutil.rmtree(folder / "homes" / label, ignore_errors=True)
            (folder / "homes" / label).mkdir(parents=True, exist_ok=True)

        return Command(
            label,
            argv,
            folder / project,
            env_of(label),
            prepare,
            codes=(0,) if "freshness" in label else (0, 1),
        )

    (folder / "homes" / "install").mkdir(parents=True)
    for manager in PROGRAMS:
        _install(folder, manager, registry, env_of("install"))
    registry.is_slow = True
    count = len(registry.locked)
    ours = relhyg("freshness", "--fail-on", "unknown")
    for cold, target in ((True, 0.5 if count > 20 else 1), (False, 0.15 if count > 20 else None)):
        commands = [
            command(f"{m} outdated", [*argv, "outdated"], m, cold) for m, argv in PROGRAMS.items()
        ]
        both = "; ".join(
            shlex.join(map(str, [*PROGRAMS["npm"], word])) for word in ("outdated", "audit")
        )
        commands += [
            command("npm outdated and npm audit", ["sh", "-c", both], "npm", cold),
            command("taze", ["node", tool("taze"), "major"], "npm", cold),
            command("freshness", ours, "npm", cold),
            command("freshness --format json", [*ours, "--format", "json"], "npm", cold),
        ]
        if cold:
            commands.append(_start_up(command("freshness, start-up", ours, "one", cold), registry))
        npm, pnpm, bun, audited, taze, text, data, *start_up = measure.race(commands, runs)
        case = f"{count} dependencies, {'cold' if cold else 'warm'}"
        for peer in (npm, audited, pnpm, bun, taze):
            measure.show(case, peer)
        measure.show(case, text, npm, target)
        measure.show(case, data, npm, target)
        measure.show(case, text, audited)
        _show_memory(case, max(text.megabytes, data.megabytes))
        if cold:
            floor = _floor(command("freshness", ours, "npm", cold), *start_up, registry)
            measure.show(case, floor)
            # The floor is the fallback target, for a machine on which the first cannot be met.
            is_missed = count > 20 and text.seconds > target * npm.seconds
            fallback = 1.1 if is_missed else None
            measure.show(case, text, floor._replace(label="that floor"), fallback)
        measure.show(case, text, taze, 0.33 if cold and count > 20 else None)
        measure.show(case, text, bun, 0.5)
    if count > 20:
        padded = [_padded(folder, name, registry, rng) for name in PADDING]
        commands = [
            command("freshness", ours, path.name, False)._replace(label=f"freshness, {path.name}")
            for path in padded
        ]
        for timing in measure.race(commands, runs):
            measure.show("200 dependencies, warm, 1 MB lockfile", timing, npm, 0.5)


def _start_up(command, registry):
    """Turns a command into one that starts, and asks a registry with no delay about one package."""
    name, version = next(iter(registry.locked.items()))
    lock(command.cwd, {name: version})

    def before():
        command.before()
        registry.is_slow = False

    def after():
        registry.is_slow = True

    return command._replace(before=before, after=after)


def _floor(command, start_up, registry):
    """What a cold run would take if only start-up, round trips and bytes cost time."""
    command.before()
    registry.bytes_sent = 0
    subprocess.run(command.argv, cwd=command.cwd, env=command.env, check=True, capture_output=True)
    waiting = ROUND_TRIPS * LATENCY
    receiving = registry.bytes_sent / BYTES_PER_SECOND
    label = (
        f"floor: start-up {start_up.seconds:.2f} s, {ROUND_TRIPS} round trips {waiting:.2f} s,"
        f" {registry.bytes_sent / 1e6:.1f} MB {receiving:.2f} s"
    )
    return Timing(label, start_up.seconds + waiting + receiving, start_up.megabytes)


def _show_memory(case, megabytes):
    verdict = "met" if megabytes < MEGABYTES else "MISSED"
    print(f"| {case} | freshness, memory | | {megabytes:.0f} | | {MEGABYTES} MB ({verdict}) |")


def _padded(folder, name, registry, rng):
    entries = (f'\n"{n}@npm:^{v}":\n  version: {v}\n' for n, v in registry.locked.items())
    real = next(folder.glob(f"[bnp]*/{name}"), None)
    text = real.read_text() if real else "# lockfile\n" + "".join(entries)
    after, shape = PADDING[name]
    extra = (
        shape.format(name=f"extra-{n}", hash=rng.randbytes(45).hex()) for n in range(10**6 // 135)
    )
    manifest = json.loads((folder / "npm" / "package.json").read_text())
    return write(
        folder / name,
        {name: text.replace(after, after + "".join(extra), 1), "package.json": manifest},
    )
