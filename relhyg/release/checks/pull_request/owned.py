"""The rule `release-owned`: nobody edits by hand what release-please writes."""

import re
from typing import Any

from relhyg.errors import FileError
from relhyg.findings import Finding, Severity
from relhyg.formats import jsonc, parsed
from relhyg.release.checks.pull_request import version_files
from relhyg.release.checks.pull_request.facts import FileTexts, PullFacts
from relhyg.release.checks.pull_request.version_files import VersionReader
from relhyg.release.notes.fragments import places
from relhyg.repo.git import Change
from relhyg.repo.release_please import Package

RULE = "release-owned"
_VERSIONED_NOTES = re.compile(r"(?P<folder>.*)/v?\d+\.\d+\.\d[^/]*\.md", re.I)


def check(facts: PullFacts) -> list[Finding]:
    if facts.is_adoption:
        return []

    findings = []
    added_packages: set[str] = set()
    manifest = facts.config.manifest_file
    if manifest is not None and manifest in facts.changes:
        before = _parse_manifest(facts.texts[manifest].old)
        after = _parse_manifest(facts.texts[manifest].new)
        # Adding, moving or removing a package, in both files, is the one edit made by hand.
        if facts.config.file in facts.changes and _keeps_versions(before, after):
            added_packages = after.keys() - before.keys()
        else:
            fix = "undo the edit, and use a `Release-As:` footer to choose a version"
            findings.append(_error(f"release-please keeps its manifest; {fix}", manifest))

    for package in facts.config.packages:
        if package.path not in added_packages:
            findings += _check_changelog(package, facts)
            findings += _check_version_files(package, facts)
    findings += _check_versioned_notes(facts)
    return findings


def changes_to_read(facts: PullFacts) -> list[Change]:
    """Returns the changed files that `check` needs as `facts.texts`."""
    if not facts.is_enabled(RULE) or facts.is_adoption:
        return []
    paths = {facts.config.manifest_file}
    for package in facts.config.packages:
        paths.update(file.path for file in version_files.of_package(package, facts.config))
    return [change for change in facts.changes.values() if change.path in paths]


def _parse_manifest(text: str | None) -> dict[str, Any]:
    """Returns the version of each package, or nothing if the manifest cannot be read."""
    if text is None:
        return {}
    try:
        return parsed.table(jsonc.parse(text, ""))
    except FileError:
        return {}


def _keeps_versions(before: dict[str, Any], after: dict[str, Any]) -> bool:
    """Whether the manifest still has packages, and those that stay have their old versions."""
    if not after:
        return False
    staying = before.keys() & after.keys()
    return all(before[path] == after[path] for path in staying)


def _check_changelog(package: Package, facts: PullFacts) -> list[Finding]:
    name = parsed.text_at(package.options, "changelog-path") or "CHANGELOG.md"
    path = package.file(name)
    if path not in facts.changes or package.options.get("skip-changelog"):
        return []
    fix = "undo the edit, and run `relhyg notes new SLUG`"
    return [_error(f"release-please writes the changelog; {fix}", path)]


def _check_version_files(package: Package, facts: PullFacts) -> list[Finding]:
    findings = []
    for file in version_files.of_package(package, facts.config):
        if file.path not in facts.changes:
            continue
        texts = facts.texts[file.path]
        if _changes_version(texts, file.read):
            fix = "put the old one back, and use a `Release-As:` footer to choose the next"
            message = f"release-please sets this version; {fix}"
            findings.append(_error(message, file.path, _changed_version_line(texts)))
    return findings


def _changes_version(texts: FileTexts, read_version: VersionReader) -> bool:
    if texts.old is None or texts.new is None:
        return False
    try:
        return read_version(texts.old) != read_version(texts.new)
    except FileError:
        return False  # The project's other checks will report a file that does not parse.


def _changed_version_line(texts: FileTexts) -> int:
    """Returns the number of the first new line that mentions a version, or else 1."""
    old_lines = set((texts.old or "").split("\n"))
    new_lines = (texts.new or "").split("\n")
    for number, line in enumerate(new_lines, start=1):
        if line not in old_lines and "version" in line.lower():
            return number
    return 1


def _check_versioned_notes(facts: PullFacts) -> list[Finding]:
    """A new file such as `docs/releases/v1.2.0.md` guesses a version that is not yet chosen."""
    folders = [owner.file(places.RELEASES) for owner in places.owners(facts.config)]
    findings = []
    for change in facts.changes.values():
        if change.old is not None:
            continue
        match = _VERSIONED_NOTES.fullmatch(change.path)
        if match and match["folder"] in folders:
            fix = f"move the text to {places.PENDING}/<slug>.md"
            findings.append(_error(f"release-please picks the next version; {fix}", change.path))
    return findings


def _error(message: str, path: str, line: int | None = None) -> Finding:
    return Finding(RULE, Severity.ERROR, message, path, line)
