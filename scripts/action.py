"""Splits the Action's command as a shell would, without letting one read it, and runs it."""

import os
import shlex
import subprocess
import sys

ANNOTATING = (
    ["check-pr"],
    ["check-package"],
    ["check-release"],
    ["freshness"],
    ["notes", "lint"],
)


def run():
    try:
        arguments = shlex.split(os.environ.get("RELHYG_COMMAND", ""))
    except ValueError as error:
        print(f"error: the command cannot be read ({error})", file=sys.stderr)
        return 2
    for command in ANNOTATING:
        if arguments[: len(command)] == command:
            # A --format of the user's own comes later, and wins.
            arguments[len(command) : len(command)] = ["--format", "github"]

    env = dict(os.environ)
    tags = env.get("RELHYG_TAG", "")
    if arguments[:1] == ["check-release"]:
        arguments += [f"--tag={tag}" for tag in tags.split()]
    elif tags:
        env["TAG_NAME"] = tags
    return subprocess.call([sys.executable, "-I", "-m", "relhyg", *arguments], env=env)


code = run()
with open(os.environ["GITHUB_OUTPUT"], "a") as outputs:
    print(f"exit-code={code}", file=outputs)
sys.exit(code)
