"""The rule `release-owned`: what only release-please may write."""

import re
from collections.abc import Callable, Iterator
from functools import partial

from relhyg.errors import FileError
from relhyg.findings import Finding, Severity
from relhyg.formats import jsonc, parsed, toml, yaml
from relhyg.release.checks.pull_request.diff import Diff
from relhyg.release.notes.fragments import places
from relhyg.repo.release_please import Package
from relhyg.system import files

Reader = Callable[[str], object]  # from a file's text to the version in it
_VERSIONED_NOTES = re.compile(r"(.*)/v?\d+\.\d+\.\d[^/]*\.md", re.I)


def _field(parse: Callable[[str, object], object], *paths: str) -> Reader:
    return lambda text: [parsed.text_at(parse(text, ""), *path.split(".")) for path in paths]


def _first(pattern: str) -> Reader:
    return lambda text: re.findall(pattern, text, re.M)[:1]


def _marked(text: str) -> object:
    lines = (line for line in text.split("\n") if "x-release-please-version" in line)
    return [re.findall(r"\d+\.\d+\.\d+\S*", line)[:1] for line in lines]


def _maven(text: str) -> object:
    own = re.split("<(?:dependenc|build|profiles)", text.rpartition("</parent>")[2])[0]
    return re.findall("<version>([^<]*)", own)[:1]


_JSON, _YAML = _field(jsonc.parse, "version"), _field(yaml.parse, "version")
_ASSIGNED = _first(r"""\b_*(?i:version)_*\s*[:=]\s*["']?(\d[^\s"',]*)""")
_PYTHON = _first(r"""^__version__\s*=\s*["']([^"']*)""")
_VERSION_FILES: dict[str, dict[str, Reader]] = {
    "node": {"package.json": _JSON},
    "expo": {"package.json": _JSON, "app.json": _field(jsonc.parse, "expo.version")},
    "python": {
        "pyproject.toml": _field(toml.parse, "project.version", "tool.poetry.version"),
        **dict.fromkeys(("setup.cfg", "setup.py"), _ASSIGNED),
        **dict.fromkeys(("NAME/__init__.py", "src/NAME/__init__.py", "version.py"), _PYTHON),
    },
    "rust": {"Cargo.toml": _field(toml.parse, "package.version", "workspace.package.version")},
    "php": {"composer.json": _JSON, "VERSION": str.strip},
    "simple": {"version.txt": str.strip},
    "maven": {"pom.xml": _maven},
    "helm": {"Chart.yaml": _YAML},
    "dart": {"pubspec.yaml": _YAML},
    "elixir": {"mix.exs": _first(r'(?:@version|version:)\s+"([^"]*)')},
    "r": {"DESCRIPTION": _ASSIGNED},
}
_PARSERS = {"json": jsonc.parse, "toml": toml.parse, "yaml": yaml.parse}
_error = partial(Finding, "release-owned", Severity.ERROR)


def untouched(diff: Diff) -> Iterator[Finding]:
    packages, manifest = diff.config.packages, diff.config.manifest_file
    if manifest in diff.changes:
        old, new = (_version(lambda text: jsonc.parse(text, ""), t) for t in _texts(diff, manifest))
        before, after = parsed.table(old), parsed.table(new)
        staying = before.keys() & after.keys()
        # Adding, moving or removing a package is the one edit that is made by hand.
        if (
            diff.config.file in diff.changes
            and after
            and all(before[p] == after[p] for p in staying)
        ):
            packages = [p for p in packages if p.path in before or p.path not in after]
        else:
            fix = "undo the edit, and use a `Release-As:` footer to choose a version"
            yield _error(f"release-please keeps its manifest; {fix}", manifest)
    for package in packages:
        changelog = package.file(
            parsed.text_at(package.options, "changelog-path") or "CHANGELOG.md"
        )
        if changelog in diff.changes and not package.options.get("skip-changelog"):
            fix = "undo the edit, and run `relhyg notes new SLUG`"
            yield _error(f"release-please writes the changelog; {fix}", changelog)
        for name, reader in _version_files(package, has_config=manifest is not None):
            if package.file(name) in diff.changes:
                yield from _same_version(diff, package.file(name), reader)
    folders = [owner.file(places.RELEASES) for owner in places.owners(diff.config)]
    for path, change in diff.changes.items():
        if not change.old and (match := _VERSIONED_NOTES.fullmatch(path)) and match[1] in folders:
            fix = f"move the text to {places.PENDING}/<slug>.md"
            yield _error(f"release-please picks the next version; {fix}", path)


def _version_files(package: Package, has_config: bool) -> Iterator[tuple[str, Reader]]:
    kinds = [package.options["release-type"]] if has_config else _VERSION_FILES
    readers = {name: read for kind in kinds for name, read in _VERSION_FILES.get(kind, {}).items()}
    for name, reader in readers.items():
        yield name.replace("NAME", package.name.replace("-", "_") or "NAME"), reader
    if chosen := parsed.text_at(package.options, "version-file"):
        yield chosen, _first(r"\d+\.\d+\.\d+[\w.+-]*")
    for extra in parsed.items(package.options.get("extra-files")):
        path = extra if isinstance(extra, str) else parsed.text_at(extra, "path")
        parse = _PARSERS.get(parsed.text_at(extra, "type") or "")
        field = (parsed.text_at(extra, "jsonpath") or "").removeprefix("$.")
        if path:
            yield path, _field(parse, field) if parse else _marked


def _same_version(diff: Diff, path: str, reader: Reader) -> Iterator[Finding]:
    old, new = _texts(diff, path)
    before, after = _version(reader, old), _version(reader, new)
    if None not in (before, after) and before != after:
        kept = set((old or "").split("\n"))
        lines = enumerate((new or "").split("\n"), 1)
        line = next((n for n, text in lines if text not in kept and "version" in text.lower()), 1)
        fix = "put the old one back, and use a `Release-As:` footer to choose the next"
        yield _error(f"release-please sets this version; {fix}", path, line)


def _texts(diff: Diff, path: str) -> list[str | None]:
    _, *blobs = diff.changes[path]
    contents = diff.git.read((blob.id for blob in blobs if blob), files.SETTINGS_LIMIT)
    found = (contents.get(blob.id) if blob else None for blob in blobs)
    return [None if data is None else files.decode(data).replace("\r\n", "\n") for data in found]


def _version(reader: Reader, text: str | None) -> object:
    try:
        return None if text is None else reader(text)
    except FileError:
        return None  # Other checks will report a file that does not parse.
