"""The quick commands beside an empty typer command, and `check-pr` on large pull requests."""

import sys

from scripts.benchmarks import measure
from scripts.benchmarks.history import History, fragment
from scripts.benchmarks.measure import Command
from tests.support.home import scratch_env
from tests.support.repo import note


def _pull_request(folder, env, rng, files):
    history = History(folder, env)
    history.release("1.0.0")
    paths = [
        f"{rng.choice(['src', 'tests', 'docs'])}/{rng.randrange(50)}/{n}.js" for n in range(files)
    ]
    history.commit("fix: it", dict.fromkeys(paths, "x") | {note("topic"): fragment(rng)}, "topic")
    history.finish("topic")
    return Command("check-pr", measure.relhyg("check-pr", "--title", "fix: it"), folder, env)


def run(scratch, rng, runs):
    env = scratch_env(scratch)
    sizes = {
        files: [_pull_request(scratch / str(files), env, rng, files)] for files in (50, 500, 5000)
    }
    (check,) = sizes[50]
    lint = measure.ours(f"notes lint {note('topic')}", check.cwd, env)._replace(
        label="notes lint FILE"
    )
    new = measure.ours("notes new fresh", check.cwd, env, after=(check.cwd / note("fresh")).unlink)
    commands = [
        Command(
            "empty typer",
            [sys.executable, "-c", "import typer; typer.run(lambda: None)"],
            scratch,
            env,
        ),
        *(measure.ours("--version", scratch, env), new),
        *measure.in_both_formats([lint, check]),
    ]
    measure.heading("Start-up")
    measure.compare("one fragment, 50 files", commands, runs * 3, 1.5)
    measure.growth("files in the pull request", sizes, runs)
