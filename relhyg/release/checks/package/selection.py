"""Decides what to check: a tarball, a folder, or the packages that release-please publishes."""

from pathlib import Path
from typing import NamedTuple

from relhyg.errors import UsageError
from relhyg.formats import jsonc, parsed
from relhyg.npm.tree import Manifest
from relhyg.repo import release_please
from relhyg.repo.checkout import Checkout
from relhyg.system import files


class Source(NamedTuple):
    """Where a package comes from."""

    path: Path  # a folder or a tarball
    place: str  # its package.json or the tarball, from the repository's root
    manifest_text: str = ""  # as written; empty for a tarball
    is_folder: bool = True

    @property
    def manifest(self) -> Manifest:
        return jsonc.parse(self.manifest_text, self.place)

    def line_of(self, *keys: str) -> int | None:
        """Returns the line of a key in package.json, or of the nearest key above it."""
        if not self.is_folder:
            return None
        for depth in reversed(range(len(keys))):
            for member in jsonc.members(self.manifest_text, *keys[:depth]):
                if member.key == keys[depth]:
                    return files.line_at(self.manifest_text, member.value_start)
        return None


class Selection(NamedTuple):
    chosen: list[Source]
    released: list[Source]  # all that the repository publishes, which may depend on each other


def select(target: Path, checkout: Checkout) -> Selection:
    if not target.is_dir():
        if not target.is_file():
            raise UsageError(f"{target} does not exist", "name a package's folder or tarball")
        return Selection([Source(target, checkout.relative(target), is_folder=False)], [])

    config = release_please.load(checkout.root, checkout.settings.notes)
    is_configured = any((checkout.root / name).exists() for name in config.own_files)
    released = _published_by(config, checkout) if is_configured else []
    if is_configured and target.samefile(checkout.root):
        return Selection(released, released)

    source = _read_source(target, checkout)
    if source is None:
        raise UsageError(f"there is no package.json in {target}", "name a package's folder")
    if _is_private(source) and _has_workspaces(source):
        message = f"{source.place} is the private root of several packages"
        raise UsageError(message, "name the folder of one")
    return Selection([source], released)


def by_name(sources: list[Source]) -> dict[str, Source]:
    return {parsed.text_at(source.manifest, "name") or "": source for source in sources}


def _published_by(config: release_please.Config, checkout: Checkout) -> list[Source]:
    published = []
    for package in config.packages:
        source = _read_source(checkout.root / package.path, checkout)
        if source is None:
            if package.options["release-type"] == "node":
                missing = package.file("package.json")
                raise UsageError(f"release-please releases {missing}, which does not exist")
            continue
        # A project in another language may keep a nameless package.json for its tools.
        is_for_npm = package.options["release-type"] == "node" or "name" in source.manifest
        if is_for_npm and not _is_private(source):
            published.append(source)
    return published


def _read_source(folder: Path, checkout: Checkout) -> Source | None:
    file = folder / "package.json"
    text = files.read_text(file)
    if text is None:
        return None
    return Source(folder.resolve(), checkout.relative(file), text)


def _is_private(source: Source) -> bool:
    return bool(source.manifest.get("private"))  # npm takes any true value, such as "true".


def _has_workspaces(source: Source) -> bool:
    return "workspaces" in source.manifest or (source.path / "pnpm-workspace.yaml").exists()
