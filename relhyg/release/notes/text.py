"""Removes from a fragment's text the characters that must not be published."""

import re

# Pasted colour codes, control characters, and the characters that reorder text.
UNPRINTABLE = re.compile(
    "\x1b\\[[0-9;]*m|[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufeff]"
)


def one_line(text: str) -> str:
    """Joins the text into a single printable line, as a title needs."""
    joined = " ".join(text.split())
    return UNPRINTABLE.sub("", joined)
