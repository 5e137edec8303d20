"""The error for a name that matches no plugin."""

from collections.abc import Collection, Iterable, Sequence

from relhyg.errors import UsageError


def reject_names(
    names: Iterable[str], known: Collection[str], where: str, problems: Sequence[str] = ()
) -> None:
    import difflib

    strangers = [name for name in names if name not in known]
    by_lower = {name.lower(): name for name in sorted(known) if "@" not in name[1:]}
    near = [
        by_lower[match]
        for name in map(str.lower, strangers)
        for match in (
            *difflib.get_close_matches(name, by_lower),
            *(each for each in by_lower if name and name in each),
        )
    ]
    hint = f"did you mean {', '.join([*dict.fromkeys(near)][:5])}?" if near else ""
    raise UsageError(
        "; ".join([*problems, f"not found in the {where}: {', '.join(strangers)}"]), hint
    )
