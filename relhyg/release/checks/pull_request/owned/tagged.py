"""Reads from the tags what was released, so that a repair can be told from a hand edit."""

from collections.abc import Collection

from relhyg.release.checks.pull_request.facts import PullFacts
from relhyg.release.checks.pull_request.owned import release_types, rule
from relhyg.release.checks.pull_request.owned.repairs import Released, lines_of
from relhyg.release.notes.history.tags import PackageRelease, Tags
from relhyg.repo.git import Git
from relhyg.repo.release_please import Package
from relhyg.system import files


def read_released(git: Git, head: str, facts: PullFacts) -> dict[str, Released]:
    tags = Tags(git.tags(), facts.config)
    ancestors = set(git.ancestors(head)) if tags.commits else set()
    released = {}
    for package in facts.config.packages:
        releases = tags.releases(package)
        newest = max((each for each in releases if each.commit in ancestors), default=None)
        version, is_newest_tag = _released_version(git, package, tags, newest, facts)

        changelogs = [path for path in release_types.changelogs(package) if path in facts.changes]
        version_files = [file.path for file in facts.version_files if file.package == package]
        current = tags.release(package, version)
        texts = _texts_at(git, current, changelogs + version_files) if current else {}
        merged = {path: _merged_lines(git, path, releases, facts) for path in changelogs}
        released[package.path] = Released(version, is_newest_tag, texts, merged)
    return released


def _released_version(
    git: Git, package: Package, tags: Tags, newest: PackageRelease | None, facts: PullFacts
) -> tuple[str, bool]:
    """Returns the version that the package's files should have, and whether a tag proves it."""
    if facts.config.manifest_file is None:
        return (_written(newest), True) if newest else ("", False)
    if facts.config.manifest_file not in facts.changes:
        return facts.versions.get(package.path, ""), False

    before, after = rule.manifests(facts)
    wanted = after.get(package.path, "")
    release = tags.release(package, wanted)
    if not tags.has_own_prefix(package):
        newest = None  # Its tags look like another package's, so a higher one may be the other's.
    # The tag need not be on this branch, as a release branch may be merged back with a squash.
    if release is not None and not _is_overtaken(git, release, newest):
        return wanted, True
    return before.get(package.path, ""), False


def _is_overtaken(git: Git, release: PackageRelease, highest: PackageRelease | None) -> bool:
    if highest is None or highest.version <= release.version:
        return False
    # A version can sort below one that it builds on, as 1.0.0-beta10 does below 1.0.0-beta9.
    builds_on_it = git.merge_base(highest.commit, release.commit) == highest.commit
    return highest.commit == release.commit or not builds_on_it


def _written(release: PackageRelease) -> str:
    """Returns a release's version as its tag spells it."""
    start = f"{release.version.major}.{release.version.minor}.{release.version.patch}"
    return start + release.tag.partition(start)[2]


def _merged_lines(
    git: Git, path: str, releases: list[PackageRelease], facts: PullFacts
) -> frozenset[str]:
    """Returns a changelog's lines at each release that the pull request adds a heading for."""
    old, new = facts.texts[path]
    added = lines_of(new or "") - lines_of(old or "")
    headings = "\n".join(line for line in added if line.startswith("#"))
    lines: frozenset[str] = frozenset()
    for release in releases:
        if _written(release) in headings:
            lines |= lines_of(_texts_at(git, release, [path]).get(path, ""))
    return lines


def _texts_at(git: Git, release: PackageRelease, paths: Collection[str]) -> dict[str, str]:
    names = {f"{release.commit}:{path}": path for path in paths}
    contents = git.read(names, files.SETTINGS_LIMIT)
    texts = {}
    for name, data in contents.items():
        if data is not None:
            texts[names[name]] = files.decode(data).replace("\r\n", "\n")
    return texts
