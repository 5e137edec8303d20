"""The quick commands beside an empty typer command, and `check-pr` on large pull requests."""

import sys

from scripts.benchmarks import measure
from scripts.benchmarks.history import History, fragment
from scripts.benchmarks.measure import Command
from tests.support.home import scratch_env
from tests.support.repo import note

# The most that a command may take, as a multiple of the empty one.
QUICK_TARGET = 1.5
CHECK_PR_TARGET = 2


def _check_pr(folder, env, rng, file_count):
    """Builds a pull request with one fragment, and returns the command that checks it."""
    files = {}
    for number in range(file_count):
        area = rng.choice(["src", "tests", "docs"])
        files[f"{area}/{rng.randrange(50)}/{number}.js"] = "x"
    files[note("topic")] = fragment(rng)

    history = History(folder, env)
    history.release("1.0.0")
    history.commit("fix: it", files, "topic")
    history.finish("topic")
    return Command("check-pr", measure.relhyg("check-pr", "--title", "fix: it"), folder, env)


def run(scratch, rng, runs):
    env = scratch_env(scratch)
    by_size = {}
    for file_count in (50, 500, 5000):
        by_size[file_count] = [_check_pr(scratch / str(file_count), env, rng, file_count)]
    (check_pr,) = by_size[50]
    repo = check_pr.cwd

    empty_program = "import typer; typer.run(lambda: None)"
    empty = Command("empty typer", [sys.executable, "-c", empty_program], scratch, env)
    version = measure.ours("--version", scratch, env)
    new = measure.ours("notes new fresh", repo, env, after=(repo / note("fresh")).unlink)
    lint = Command("notes lint FILE", measure.relhyg("notes", "lint", note("topic")), repo, env)
    quick = [version, new, *measure.in_both_formats([lint])]

    case = "one fragment, 50 files"
    measure.heading("Start-up")
    measure.compare(case, [empty, *quick], runs * 3, QUICK_TARGET)
    measure.compare(case, [empty, *measure.in_both_formats([check_pr])], runs * 3, CHECK_PR_TARGET)
    measure.growth("files in the pull request", by_size, runs)
