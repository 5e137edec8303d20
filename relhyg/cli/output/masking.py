"""Replaces secrets with `***` before they are printed.

There are two kinds: the parts of any address that may hold one, and the values that this run
knows to be secret.
"""

from collections.abc import Callable, Iterable
from enum import Enum

from relhyg.system import known_secrets

MASK = "***"


def redact(text: str) -> str:
    """Masks both kinds."""
    spans = list(known_secrets.places_in(text))
    if _may_hold_an_address(text):
        from relhyg.system import addresses  # Its patterns take time to compile.

        spans += addresses.logins(text)
        spans += addresses.parameters(text)
    return _masked(text, spans)


def redact_known(text: str) -> str:
    """Masks only the known values, for public text whose addresses must stay as written."""
    return _masked(text, known_secrets.places_in(text))


def redact_json(value: object, mask: Callable[[str], str] = redact) -> object:
    """Returns a copy of JSON data in which every string value is masked."""
    if isinstance(value, Enum):
        return value  # Programs rely on these words, even if one is also somebody's password.
    if isinstance(value, str):
        return mask(value)
    if isinstance(value, dict):
        return {key: redact_json(item, mask) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [redact_json(item, mask) for item in value]
    return value


def _may_hold_an_address(text: str) -> bool:
    if ":" in text:
        return "@" in text or ":/" in text or ":\\" in text
    return "_/" in text or "_\\" in text


def _masked(text: str, spans: Iterable[tuple[int, int]]) -> str:
    """Spans that touch or overlap become one mask."""
    pieces: list[str] = []
    position = 0
    for start, end in sorted(spans):
        if start > position or not pieces:
            pieces += [text[position:start], MASK]
        position = max(position, end)
    pieces.append(text[position:])
    return "".join(pieces)
