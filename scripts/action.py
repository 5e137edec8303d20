"""Splits the Action's command as a shell would, without letting one read it, and runs it."""

import os
import shlex
import subprocess
import sys

ANNOTATING = (["check-pr"], ["freshness"], ["notes", "lint"])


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
    tag = {"TAG_NAME": os.environ["RELHYG_TAG"]} if os.environ.get("RELHYG_TAG") else {}
    return subprocess.call([sys.executable, "-I", "-m", "relhyg", *arguments], env=os.environ | tag)


code = run()
with open(os.environ["GITHUB_OUTPUT"], "a") as outputs:
    print(f"exit-code={code}", file=outputs)
sys.exit(code)
