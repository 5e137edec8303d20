"""The rule `release-owned`: nobody edits by hand what release-please writes."""

import posixpath
import re
from collections import Counter
from typing import Any

from relhyg.errors import FileError
from relhyg.findings import Finding, Severity
from relhyg.formats import jsonc
from relhyg.release.checks.pull_request.facts import FileTexts, PullFacts
from relhyg.release.checks.pull_request.owned import release_types
from relhyg.release.checks.pull_request.owned.readers import Reader
from relhyg.release.checks.pull_request.owned.selectors import UnknownSelector
from relhyg.release.notes.fragments import places
from relhyg.repo.git import Change
from relhyg.repo.release_please import Package

RULE = "release-owned"
_VERSIONED_NOTES = r"(?i)(?P<folder>.*)/v?\d+\.\d+\.\d[^/]*\.md"


def check(facts: PullFacts) -> list[Finding]:
    if facts.is_adoption:
        return []
    added = _added_packages(facts)
    established = [package for package in facts.config.packages if package.path not in added]
    return [
        *_check_manifest(facts),
        *_check_changelogs(established, facts),
        *_check_version_files(added, facts),
        *_check_versioned_notes(facts),
    ]


def paths_to_read(facts: PullFacts) -> set[str]:
    """Returns the changed files that `check` needs as `facts.texts`."""
    paths = {file.path for file in facts.version_files}
    for package in facts.config.packages:
        paths.update(release_types.changelogs(package))
    if facts.config.manifest_file:
        paths.add(facts.config.manifest_file)
    return paths.intersection(facts.changes)


def versions_in(manifest: dict[str, Any]) -> dict[str, str]:
    """Returns the version of each package, by its path as `Package` spells it."""
    return {posixpath.normpath(path.strip("/")): str(value) for path, value in manifest.items()}


def _parse_manifest(text: str | None) -> dict[str, str]:
    """Returns no versions if the manifest cannot be read."""
    if text is None:
        return {}
    try:
        return versions_in(jsonc.parse(text, ""))
    except FileError:
        return {}


def manifests(facts: PullFacts) -> tuple[dict[str, str], dict[str, str]]:
    """Returns the manifest before and after the pull request, if it changes."""
    texts = facts.texts.get(facts.config.manifest_file or "", FileTexts(None, None))
    return _parse_manifest(texts.old), _parse_manifest(texts.new)


def _added_packages(facts: PullFacts) -> set[str]:
    """A package is added, or moved, by hand: in the config and in the manifest together."""
    if facts.config.file not in facts.changes:
        return set()
    before, after = manifests(facts)
    return after.keys() - before.keys()


def _check_manifest(facts: PullFacts) -> list[Finding]:
    manifest = facts.config.manifest_file
    if manifest is None or manifest not in facts.changes:
        return []
    before, after = manifests(facts)
    if not after:
        return [_error("release-please needs its manifest; undo the edit", manifest)]

    findings = []
    added = _added_packages(facts)
    for package in facts.config.packages:
        path = package.path
        if path in added or before.get(path) == after.get(path):
            continue
        if facts.released_of(package).is_newest_tag:
            continue
        fix = "undo the edit, and use a `Release-As:` footer to choose a version"
        if path in after:
            tag = f"{package.tag_prefix}{after[path]}"
            fix += f" (a repair passes if {tag} is the newest tag; `git fetch --tags` gets it)"
        findings.append(_error(f"release-please keeps its manifest; {fix}", manifest))
    return findings


def _check_changelogs(packages: list[Package], facts: PullFacts) -> list[Finding]:
    writers: dict[str, list[Package]] = {}  # Packages can share a changelog.
    for package in packages:
        for path, is_created in release_types.changelogs(package).items():
            change = facts.changes.get(path)
            if change and (is_created or change.old) and not _keeps_text(change, facts):
                writers.setdefault(path, []).append(package)

    findings = []
    for path, sharing in writers.items():
        old, new = facts.texts[path]
        releases = [facts.released_of(package) for package in sharing]
        if not any(each.explains_changelog(path, old or "", new or "") for each in releases):
            fix = "undo the edit, and run `relhyg notes new SLUG`"
            findings.append(_error(f"release-please writes the changelog; {fix}", path))
    return findings


def _keeps_text(change: Change, facts: PullFacts) -> bool:
    """Whether a file is only moved here, or saved with another mode or other line ends."""
    if change.new is None:
        return False
    if change.old is None:
        return change.new.id in facts.deleted_blobs
    old, new = facts.texts[change.path]
    return old is not None and old == new


def _check_version_files(added_packages: set[str], facts: PullFacts) -> list[Finding]:
    findings: dict[str, Finding] = {}  # one for each file
    for file in facts.version_files:
        if file.package.path in added_packages:
            continue
        texts = facts.texts[file.path]
        try:
            values = replacements(texts, file.read)
            if values:
                values -= _released_values(file.path, facts)
        except UnknownSelector as selector:
            message = f"its version is not guarded, as relhyg cannot read `{selector}`"
            findings.setdefault(file.path, Finding(RULE, Severity.NOTICE, message, file.path))
            continue
        if values:
            fix = "put the old one back, and use a `Release-As:` footer to choose the next"
            message = f"release-please sets this version; {fix}"
            findings[file.path] = _error(message, file.path, _line_of(min(values), texts))
    return list(findings.values())


def replacements(texts: FileTexts, read: Reader) -> set[str]:
    """Returns the values that took another's place. Adding or removing a place replaces nothing."""
    if texts.old is None or texts.new is None:
        return set()
    try:
        old = Counter(read(texts.old))
        new = Counter(read(texts.new))
    except FileError:
        return set()  # The project's other checks will report a file that does not parse.
    if not old - new:
        return set()
    return set(new - old)


def _released_values(path: str, facts: PullFacts) -> set[str]:
    """Returns what may stand in a file, in which several packages may write."""
    values: set[str] = set()
    for file in facts.version_files:
        if file.path == path:
            values |= facts.released_of(file.package).values(path, file.read)
    return values


def _line_of(value: str, texts: FileTexts) -> int:
    """Returns the number of the first new line that holds a reader's value, or else 1."""
    written = value.rpartition(" ")[2]
    old_lines = set((texts.old or "").split("\n"))
    for number, line in enumerate((texts.new or "").split("\n"), start=1):
        if line not in old_lines and written in line:
            return number
    return 1


def _check_versioned_notes(facts: PullFacts) -> list[Finding]:
    """A new file such as `docs/releases/v1.2.0.md` guesses a version that is not yet chosen."""
    folders = [owner.file(places.RELEASES) for owner in places.owners(facts.config)]
    findings = []
    for change in facts.changes.values():
        if change.old is not None or places.RELEASES not in change.path:
            continue
        match = re.fullmatch(_VERSIONED_NOTES, change.path)
        if match and match["folder"] in folders:
            fix = f"move the text to {places.PENDING}/<slug>.md"
            findings.append(_error(f"release-please picks the next version; {fix}", change.path))
    return findings


def _error(message: str, path: str, line: int | None = None) -> Finding:
    return Finding(RULE, Severity.ERROR, message, path, line)
