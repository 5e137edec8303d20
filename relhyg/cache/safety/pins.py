"""An entry's lines in the files beside it, such as bun.lock, which would pin its old version."""

from collections.abc import Sequence
from pathlib import Path

from relhyg.cache.safety import guard, moves
from relhyg.cache.safety.journal import Line
from relhyg.errors import FileError
from relhyg.formats import jsonc
from relhyg.hosts.layouts.kind import Site
from relhyg.npm.tree import LOCKFILE_LIMIT
from relhyg.system import disk, files

_BYTE_ORDER_MARK = "\ufeff"


def lines_of(site: Site, name: str) -> list[Line]:
    """Returns a package's own lines, and those of the dependencies nested inside its folder."""
    lines = []
    for file, tables in site.kind.traits.pin_files.items():
        text = _read(site, file)
        if text is None:
            continue
        for parents in tables:
            for member in jsonc.members(text, *parents):
                if member.key == name or member.key.startswith(f"{name}/"):
                    value = text[member.value_start : member.end]
                    lines.append(Line(file, parents, member.key, value))
    return lines


def rewrite(site: Site, drafts: Path, drop: Sequence[Line] = (), add: Sequence[Line] = ()) -> None:
    """Edits each file atomically, by way of a draft in `drafts`. All other text stays."""
    for file in site.kind.traits.pin_files:
        dropped = [line for line in drop if line.file == file]
        added = [line for line in add if line.file == file]
        if dropped or added:
            _rewrite_file(site, file, drafts, dropped, added)


def _rewrite_file(site: Site, file: str, drafts: Path, drop: list[Line], add: list[Line]) -> None:
    before = _read(site, file)
    if before is None:
        return
    text = before
    for line in drop:
        text = jsonc.without(text, line.parents, line.key)
    for line in add:
        text = jsonc.with_member(text, line.parents, line.key, line.value)
    if text == before:
        return
    path = site.root.real / file
    jsonc.parse(text.lstrip(_BYTE_ORDER_MARK), path)  # A damaged record must not damage the file.
    data = text.encode(errors="surrogateescape")
    moves.retry_if_locked(lambda _: files.write_atomically(path, data, drafts), str(path))


def _read(site: Site, file: str) -> str | None:
    """Returns the text exactly as it is, or None if there is nothing to edit."""
    path = site.root.real / file
    if disk.is_link(path):
        raise guard.Refusal(guard.GuardLayer.STRUCTURE, f"{path} is a link")
    data = files.read_bytes(path, LOCKFILE_LIMIT) or b""
    text = data.decode(errors="surrogateescape")
    try:
        content = jsonc.parse(text.lstrip(_BYTE_ORDER_MARK), path)
    except FileError as error:
        if file == "package.json":
            return None  # The host rebuilds a damaged one, and then it pins nothing.
        error.hint = f"delete it, and {site.host.title} writes it anew"
        raise
    return text if content else None
