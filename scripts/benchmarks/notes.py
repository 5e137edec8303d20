"""`notes preview` beside `towncrier build --draft`, and beside git on a long history."""

from scripts.benchmarks import measure
from scripts.benchmarks.history import History, fragment
from scripts.benchmarks.measure import BIN, Command, relhyg
from tests.support.disk import write
from tests.support.home import scratch_env
from tests.support.repo import note


def run(scratch, rng, runs):
    env = scratch_env(scratch)
    measure.heading("notes preview")
    for count, target in ((10, 1), (300, 1), (3000, 2)):
        _beside_towncrier(scratch / str(count), env, rng, runs, count, target)
    _long_history(scratch, env, rng, runs)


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
    for flags in ("preview", "preview --format json"):
        commands.append(Command(f"notes {flags}", relhyg("notes", *flags.split()), root, env))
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
            Command("notes preview", relhyg("notes", "preview"), roots[0], env),
            Command("git log", walk, roots[1], env),
            Command("notes preview", relhyg("notes", "preview"), roots[1], env),
        ],
        runs,
    )
    case = "10 fragments in 20,000 commits"
    measure.show(case, git)
    added = long._replace(
        label="notes preview, less that on 10 commits", seconds=long.seconds - short.seconds
    )
    measure.show(case, added, git, 1)
