"""Sets the scene for each job, and runs the real commands in it."""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support import programs, stand_in_host
from tests.support.home import Home, scratch_env
from tests.support.project import lock
from tests.support.registry import Registry, plugin_files
from tests.support.repo import Repo, note

ABOUT = """\
# The plugins and packages are made up. A small stand-in plays OpenCode here:
# it installs the plugins, but only reads their code to see whether it throws.
"""
PICTURE = """<svg viewBox="0 0 {width} {height}" xmlns="http://www.w3.org/2000/svg">
<style>.{unique_id}-matrix {{ font: {char_height}px monospace; }} {styles}</style>
<defs>{lines}</defs>{chrome}
<g transform="translate({terminal_x}, {terminal_y})" class="{unique_id}-matrix">{matrix}</g>
</svg>
"""


def cache_scene(home, registry):
    plugins = ("@acme/review", "metrics", "notify", "themes@1.0.0")
    home.configure(*plugins)
    for spec in plugins:
        registry.publish(spec.removesuffix("@1.0.0"), "1.0.0")
        home.install("npm", spec)
    next(home.cache.glob("npm/@acme/**/server.js")).unlink()
    registry.publish("notify", "1.1.0", days_old=2)
    registry.publish("themes", "2.0.0")
    faulty = plugin_files("metrics", "1.1.0")
    faulty["server.js"] += 'throw new Error("createMeter is not defined")\n'
    registry.publish("metrics", "1.1.0", days_old=1, files=faulty)
    yield ["clean-cache", "--yes"], 3


def release_scene(repo):
    repo.adopt().release("1.0.0")
    fragment = (
        "---\ntitle: Start twice as fast\ntype: feature\n---\n\nThe index is now read lazily.\n"
    )
    repo.merge({"src/start.js": "", note("faster-start"): fragment})
    repo.git("switch", "--quiet", "--create", "fix-crash")
    repo.commit("fix: crash", {"src/parse.js": ""})
    yield ["check-pr", "--title", "fix: stop the crash"], 1
    repo.merge({note("empty-file"): "---\ntype: fix\n---\n\n# An empty file is no crash\n"})
    yield ["notes", "preview"], 0


def freshness_scene(project, registry):
    packages = {
        "bundler": ("4.5.0", "7.1.2", 1130),
        "schema": ("3.18.0", "3.25.1", 420),
        "logger": ("2.3.1", "2.3.4", 24),
        "colours": ("5.0.0", "5.0.0", 0),
        "old-http": ("2.88.2", "2.88.2", 0),
    }
    for name, (locked, latest, days) in packages.items():
        warning = {"deprecated": "use fetch instead"} if name == "old-http" else {}
        registry.publish_library(name, locked, days_old=days + 10)
        registry.publish_library(name, latest, days_old=10, **warning)
    registry.advise("logger", "<2.3.4", title="Log injection through a crafted header")
    lock(project, {name: locked for name, (locked, _, _) in packages.items()})
    yield ["freshness"], 0


def path_with_stand_in(scratch):
    """Returns a PATH on which the user's own OpenCode and Kilo cannot be found."""
    launcher = stand_in_host.put_in(scratch / "bin")
    links = scratch / "programs"
    links.mkdir()
    return f"{launcher.parent}{os.pathsep}{programs.path_without(programs.HOSTS, links)}"


def transcript(scratch, colour):
    yield ABOUT
    home = Home(scratch / "home")
    home.path.mkdir()
    with Registry() as registry:
        env = scratch_env(home.path) | {"NPM_CONFIG_REGISTRY": registry.url, "COLUMNS": "80"}
        env["PATH"] = path_with_stand_in(scratch)
        env["NPM_CONFIG_GLOBALCONFIG"] = str(scratch / "no-npmrc")
        env |= {"FORCE_COLOR": "1"} if colour else {}
        repo = Repo(scratch / "project", env)
        scenes = (
            cache_scene(home, registry),
            release_scene(repo),
            freshness_scene(repo.path, registry),
        )
        for arguments, code in (step for scene in scenes for step in scene):
            command = [sys.executable, "-m", "relhyg", *arguments]
            done = subprocess.run(
                command, cwd=repo.path, env=env, capture_output=True, encoding="utf-8"
            )
            if done.returncode != code:
                sys.exit(done.stdout + done.stderr)
            prompt = f"$ relhyg {subprocess.list2cmdline(arguments)}"
            yield (f"\x1b[1;36m{prompt}\x1b[0m\n" if colour else f"{prompt}\n") + done.stdout


def draw(text, path):
    from rich.console import Console
    from rich.text import Text

    console = Console(record=True, width=80)
    console.print(Text.from_ansi(text))
    console.save_svg(path, title="relhyg", code_format=PICTURE, unique_id="demo")


parser = argparse.ArgumentParser(prog="scripts/demo")
parser.add_argument("--picture", metavar="FILE.svg", help="also draw the terminal")
picture = parser.parse_args().picture
sys.stdout.reconfigure(encoding="utf-8")
with tempfile.TemporaryDirectory() as folder:
    shown = "\n".join(transcript(Path(folder).resolve(), picture or sys.stdout.isatty()))
if picture:
    draw(shown, picture)
else:
    print(shown, end="")
