"""What to say about a name that matches no plugin."""

import difflib
from collections.abc import Collection, Iterable, Sequence

from relhyg.errors import UsageError

MAX_SUGGESTIONS = 5


def near_matches(name: str, known: Iterable[str]) -> list[str]:
    """Returns the known names that resemble or contain `name`. Specs are left out."""
    wanted = name.lower()
    by_lower = {each.lower(): each for each in sorted(known) if "@" not in each[1:]}
    matches = difflib.get_close_matches(wanted, by_lower)
    if wanted:
        matches += [each for each in by_lower if wanted in each]
    return [by_lower[match] for match in dict.fromkeys(matches)]


def not_found(
    names: Iterable[str], known: Collection[str], where: str, problems: Sequence[str] = ()
) -> UsageError:
    """`problems` come first in the message, as they may be why a name was not found."""
    strangers = [name for name in names if name not in known]
    near: dict[str, None] = {}
    for name in strangers:
        near |= dict.fromkeys(near_matches(name, known))
    message = "; ".join([*problems, f"not found in the {where}: {', '.join(strangers)}"])
    if not near:
        return UsageError(message)
    return UsageError(message, f"did you mean {', '.join(list(near)[:MAX_SUGGESTIONS])}?")
