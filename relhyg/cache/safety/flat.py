"""A plugin's lines in the flat layout's package.json and bun.lock, which would pin it."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from relhyg.cache.safety import guard, trash
from relhyg.cache.safety.journal import Line
from relhyg.errors import FileError
from relhyg.formats import jsonc
from relhyg.npm.tree import LOCKFILE_LIMIT
from relhyg.system import disk, files

# bun.lock first: until package.json loses its line too, the host keeps loading the old copy.
_PLACES = {
    "bun.lock": (("workspaces", "", "dependencies"), ("packages",)),
    "package.json": (("dependencies",),),
}


def lines_of(root: Path, name: str) -> list[Line]:
    """Its own lines, and those of the dependencies that are nested inside its folder."""
    lines = []
    for file, places in _PLACES.items():
        text = _read(root / file)
        for parents in places if text else ():
            lines += [
                Line(file, parents, member.key, text[member.value_start : member.end])
                for member in jsonc.members(text, *parents)
                if member.key == name or member.key.startswith(f"{name}/")
            ]
    return lines


def rewrite(root: Path, drafts: Path, drop: Sequence[Line] = (), add: Sequence[Line] = ()) -> None:
    for file in _PLACES:
        text = before = _read(root / file) if _of(file, (*drop, *add)) else ""
        if not text:
            continue
        for line in _of(file, drop):
            text = jsonc.without(text, line.parents, line.key)
        for line in _of(file, add):
            text = jsonc.with_member(text, line.parents, line.key, line.value)
        if text != before:
            jsonc.parse(text.lstrip("\ufeff"), root / file)
            _write(root / file, text.encode(errors="surrogateescape"), drafts)


def _write(path: Path, data: bytes, drafts: Path) -> None:
    trash.insist(lambda _: files.write_atomically(path, data, drafts), str(path))


def _of(file: str, lines: Iterable[Line]) -> list[Line]:
    return [line for line in lines if line.file == file]


def _read(path: Path) -> str:
    """The text exactly as it is, or none where there is nothing to edit."""
    if disk.is_link(path):
        raise guard.Refusal(guard.Layer.STRUCTURE, f"{path} is a link")
    text = (files.read_bytes(path, LOCKFILE_LIMIT) or b"").decode(errors="surrogateescape")
    try:
        return text if jsonc.parse(text.lstrip("\ufeff"), path) else ""
    except FileError as error:
        if path.name == "package.json":
            return ""  # The host rebuilds a damaged one, and then it pins nothing.
        error.hint = "delete it, and OpenCode writes it anew"
        raise
