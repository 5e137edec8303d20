"""Searches texts with a project's own regular expression, under a time limit.

A pull request can set a pattern that takes years to match. Python cannot interrupt a match on
every system, so the search runs in a process of its own.
"""

import json
import sys
from collections.abc import Sequence
from pathlib import Path

from relhyg.system import process
from relhyg.system.process import ProcessError

# What a pattern's one group matched, and its offset in the text.
GroupMatch = tuple[str, int]

# The watchdog ends the search even if relhyg itself has been killed.
_PROGRAM = """
import faulthandler, json, re, sys
pattern, texts, seconds = json.load(sys.stdin)
faulthandler.dump_traceback_later(seconds + 1, exit=True)
search = re.compile(pattern, re.MULTILINE).finditer
print(json.dumps([[(m[1], m.start(1)) for m in search(text) if m[1]] for text in texts]))
"""


def search(
    pattern: str, texts: Sequence[str], seconds: float, env: dict[str, str]
) -> list[list[GroupMatch]]:
    """Returns the matches in each text, or raises a ProcessError if the search did not finish."""
    python = Path(sys.executable)
    output = process.run(
        [python.name.removesuffix(".exe"), "-I", "-S", "-c", _PROGRAM],
        cwd=python.parent,
        env=env | {"PATH": str(python.parent)},
        timeout=seconds,
        feed=json.dumps([pattern, texts, seconds]).encode(),
    )
    if output.code != 0:
        raise ProcessError("the search stopped early")
    matches: list[list[GroupMatch]] = json.loads(output.stdout)
    return matches
