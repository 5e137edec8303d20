"""The order in which Node looks for a package."""

from collections.abc import Iterator


def candidates(name: str, place: str) -> Iterator[str]:
    """Yields where Node looks for `name` from the folder `place`, nearest first.

    Paths are relative to the project, as in a lockfile. `place` is an installed package
    (`node_modules/a`), a workspace (`packages/a`), or the project itself (empty or `.`).
    """
    folder = place
    while folder not in ("", "."):
        parent, _, base = folder.rpartition("/")
        # No installer puts a node_modules directly in another one, or in a scope's folder.
        is_scope = base.startswith("@") and parent.rpartition("/")[2] == "node_modules"
        if base != "node_modules" and not is_scope:
            yield f"{folder}/node_modules/{name}"
        folder = parent
    yield f"node_modules/{name}"
