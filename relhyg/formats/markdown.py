"""Turns outside text into Markdown that shows the text and does nothing else."""

import re

# An invisible character. GitHub sees no mention or closing keyword in a word that it splits.
ZERO_WIDTH = "&#8203;"
# The characters that Markdown acts on. An underscore inside a word is not one of them.
_ACTIVE = re.compile(r"[\\`*\[\]<>|~&$]|(?<![^\W_])_|_(?![^\W_])")
# The `@` of `@name`, and the `#` of `#12`.
_MENTION_OR_REFERENCE = re.compile(r"(?<!\w)@|#(?=\d)")
# Code that starts a word, as an address just before it would run on over the backtick. A `|`
# would end a table's cell even in code, and a `<` could spell one of relhyg's hidden markers.
_CODE_SPAN = re.compile(r"((?<!\S)\(?`[^`|<]+`(?!`))")


def escape(text: str) -> str:
    """Puts the text on one line, with a backslash before each character that Markdown acts on."""
    return escape_keeping_spaces(" ".join(text.split()))


def escape_keeping_spaces(text: str) -> str:
    """Escapes a piece of a line."""
    return _ACTIVE.sub(r"\\\g<0>", text)


def inert(text: str) -> str:
    """Escapes the text, and also keeps it from notifying anyone or linking to an issue."""
    return _without_mentions(escape(text))


def inert_keeping_code(message: str) -> str:
    """Like `inert`, but a command in backticks stays code, so that it can be copied."""
    pieces = _CODE_SPAN.split(" ".join(message.split()))
    for index in range(0, len(pieces), 2):
        pieces[index] = _without_mentions(escape_keeping_spaces(pieces[index]))
    return "".join(pieces)


def _without_mentions(escaped: str) -> str:
    return _MENTION_OR_REFERENCE.sub(rf"\g<0>{ZERO_WIDTH}", escaped)


def fence_for(text: str) -> str:
    """Returns a code fence that no run of backticks in the text can close."""
    length = 3
    for backticks in re.findall("`+", text):
        length = max(length, len(backticks) + 1)
    return "`" * length
