"""Outside text as Markdown that shows it and does nothing else."""

import re

# Splits a mention or a closing keyword for GitHub, and shows as nothing.
ZERO_WIDTH = "&#8203;"
_ACTIVE = re.compile(r"[\\`*\[\]<>|~&$]|(?<![^\W_])_|_(?![^\W_])")


def escape(text: str) -> str:
    return _ACTIVE.sub(r"\\\g<0>", " ".join(text.split()))


def inert(text: str) -> str:
    """Also pings nobody and refers to no issue."""
    return re.sub(r"(?<!\w)@|#(?=\d)", rf"\g<0>{ZERO_WIDTH}", escape(text))


def fence_for(text: str) -> str:
    return "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
