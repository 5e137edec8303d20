"""Reads what a tarball holds, in one pass."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from relhyg.errors import FileError
from relhyg.formats import jsonc, parsed
from relhyg.npm import spec, tarball, versions
from relhyg.npm.tree import Manifest
from relhyg.release.checks.package import secrets
from relhyg.release.checks.package.secrets import Secret
from relhyg.system import files

MANIFEST = "package.json"


class PackedContents(NamedTuple):
    manifest: Manifest  # as packed, which is not always as written
    paths: frozenset[str]  # of the files
    links: tuple[str, ...] = ()
    secrets: tuple[Secret, ...] = ()

    @property
    def name(self) -> str:
        return parsed.text_at(self.manifest, "name") or ""

    @property
    def version(self) -> str:
        return parsed.text_at(self.manifest, "version") or ""


def read(archive: Path, label: str) -> PackedContents:
    """Raises a FileError unless this is the sound tarball of a package."""
    paths = set()
    links = []
    found_secrets = []
    manifest_data = None
    for packed in tarball.read(archive, label):
        if packed.is_link:
            links.append(packed.path)
            continue
        paths.add(packed.path)
        chunks: Iterable[bytes] = packed.chunks
        if packed.path == MANIFEST:
            manifest_data = _read_manifest(chunks, label)
            chunks = [manifest_data]
        if secret := secrets.find(packed.path, chunks):
            found_secrets.append(secret)

    if manifest_data is None:
        raise FileError(label, f"holds no {MANIFEST}, so it is not an npm package")
    manifest = jsonc.parse(files.decode(manifest_data), f"{label}: {MANIFEST}")
    contents = PackedContents(manifest, frozenset(paths), tuple(links), tuple(found_secrets))
    if not spec.is_name(contents.name) or versions.parse(contents.version) is None:
        raise FileError(label, f"its {MANIFEST} needs a valid name and version")
    return contents


def _read_manifest(chunks: Iterable[bytes], label: str) -> bytes:
    data = b""
    for chunk in chunks:
        data += chunk
        if len(data) > files.SETTINGS_LIMIT:
            raise files.too_large(f"{label}: {MANIFEST}", files.SETTINGS_LIMIT)
    return data
