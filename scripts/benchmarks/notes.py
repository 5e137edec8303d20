"""The `notes` commands; `preview` beside `towncrier build --draft`, and beside git."""

import contextlib

from scripts.benchmarks import measure
from scripts.benchmarks.history import History, fragment
from scripts.benchmarks.measure import BIN, Command
from tests.support.disk import write
from tests.support.github import GitHub, release_pr_body
from tests.support.home import scratch_env
from tests.support.repo import note


def run(scratch, rng, runs):
    env = scratch_env(scratch)
    measure.heading("notes preview beside its peers")
    for count, target in ((10, 1), (300, 1), (3000, 2)):
        _beside_towncrier(scratch / str(count), env, rng, runs, count, target)
    _long_history(scratch, env, rng, runs)
    with contextlib.ExitStack() as servers:
        sizes = {
            count: _all_commands(
                scratch / f"all-{count}", env, rng, count, servers.enter_context(GitHub())
            )
            for count in (30, 300, 3000)
        }
        measure.growth("fragments, six to a release", sizes, runs)


def _all_commands(folder, env, rng, count, github):
    history = History(folder, env)
    for number in range(count):
        if number and number % 6 == 0:
            history.release(version := f"1.{number // 6}.0")
        history.commit("feat: more", {note(f"topic-{rng.randrange(10**9)}"): fragment(rng)})
    repo, env = history.finish(), env | github.env
    targets = (
        github.open_pr(),
        github.add_release(f"v{version}", repo.git("rev-parse", f"v{version}")),
    )

    def erase():
        for target in targets:
            target["body"] = release_pr_body()

    def put_back():
        repo.git("clean", "-fdq")
        repo.git("checkout", "--", ".")

    return [
        *(measure.ours(f"notes {line}", folder, env) for line in ("preview", "lint")),
        measure.ours("notes update-pr", folder, env, before=erase),
        measure.ours(
            "notes update-release", folder, env | {"TAG_NAME": f"v{version}"}, before=erase
        ),
        measure.ours("notes archive", folder, env, after=put_back),
    ]


def _beside_towncrier(folder, env, rng, runs, count, target):
    history = History(folder / "ours", env)
    history.release("1.0.0")
    theirs = {
        "towncrier.toml": '[tool.towncrier]\nname = "x"\ndirectory = "news"\nfilename = "N.md"'
    }
    for number in range(count):
        text = theirs[f"news/{number + 1}.feature.md"] = fragment(rng)
        history.commit("feat: more", {note(f"topic-{rng.randrange(10**9)}"): text})
    root = history.finish().path
    draft = [BIN / "towncrier", "build", "--draft", "--version", "1.1.0"]
    commands = [Command("towncrier", draft, write(folder / "theirs", theirs), env)]
    commands += measure.in_both_formats([measure.ours("notes preview", root, env)])
    measure.compare(f"{count:,} fragments, a commit each", commands, runs, target)


def _long_history(scratch, env, rng, runs):
    roots = []
    for commits in (10, 20_000):
        history = History(scratch / f"history-{commits}", env)
        history.release("1.0.0")
        for number in range(commits):
            files = {f"src/{rng.randrange(50)}/{rng.randrange(20)}.js": str(number)}
            if number % (commits // 10) == 0:
                files[note(f"topic-{number}")] = fragment(rng)
            history.commit("fix: more", files)
        roots.append(history.finish().path)
    walk = ["git", "log", "--first-parent", "--raw", "v1.0.0..", "--", "docs/releases"]
    short, git, long = measure.race(
        [
            measure.ours("notes preview", roots[0], env),
            Command("git log", walk, roots[1], env),
            measure.ours("notes preview", roots[1], env),
        ],
        runs,
    )
    case = "10 fragments in 20,000 commits"
    measure.show(case, git)
    added = long._replace(
        label="notes preview, less that on 10 commits", seconds=long.seconds - short.seconds
    )
    measure.show(case, added, git, 1)
