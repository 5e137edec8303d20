"""All that the rules of `check-pr` know about a pull request."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple

from relhyg.findings import Finding, Severity
from relhyg.release.checks.pull_request.owned.release_types import VersionFile
from relhyg.release.checks.pull_request.owned.repairs import Released
from relhyg.release.checks.pull_request.pull import Pull
from relhyg.release.notes.fragments.fragment import Fragment
from relhyg.repo.git import Change
from relhyg.repo.release_please import Config, Package
from relhyg.settings import Settings


class FileTexts(NamedTuple):
    """A file before and after the pull request. None where it is absent or too large to read."""

    old: str | None
    new: str | None


class WrittenNote(NamedTuple):
    """A fragment that the pull request adds, edits or moves."""

    fragment: Fragment
    packages: list[Package]  # those whose releases show it
    is_new: bool = False
    is_edited: bool = False
    breaks: tuple[Package, ...] = ()  # those for which it is breaking, and was not before


class PullFacts(NamedTuple):
    pull: Pull
    config: Config
    settings: Settings
    changes: Mapping[str, Change]  # against the merge base, by path
    local_branch: str | None = None  # the branch that is checked out, if no event names one
    versions: Mapping[str, str] = MappingProxyType({})  # in the manifest, by package path
    # The `files` of each package's package.json, by package path.
    shipped: Mapping[str, list[str]] = MappingProxyType({})
    version_files: tuple[VersionFile, ...] = ()  # those that are changed
    # The rest is read only if a rule needs it, because a clone may lack the history or content.
    unreleased: frozenset[str] = frozenset()  # the paths of the base's unreleased fragments
    notes: tuple[WrittenNote, ...] = ()
    texts: Mapping[str, FileTexts] = MappingProxyType({})  # of the files that are judged by content
    messages: tuple[tuple[str, str], ...] = ()  # the id and message of each of its commits
    released: Mapping[str, Released] = MappingProxyType({})  # by package path

    def is_enabled(self, rule: str) -> bool:
        return rule not in self.settings.check_pr.disable

    @property
    def packages(self) -> list[Package]:
        """The packages for which release-please will count the merged commit."""
        if not self.changes:
            return self.config.packages  # An empty commit counts for all.
        by_path = {}
        for path in self.changes:
            for package in self.config.packages_changed_by(path):
                by_path[package.path] = package
            if len(by_path) == len(self.config.packages):
                break
        return list(by_path.values())

    def released_of(self, package: Package) -> Released:
        return self.released.get(package.path, Released())

    def owner_of(self, path: str) -> Package | None:
        """Returns the innermost package around a file, unless that package excludes the file."""
        around = [each for each in self.config.packages if path.startswith(f"{each.path}/")]
        if not around:
            around = [each for each in self.config.packages if each.path == "."]
        innermost = max(around, key=lambda package: len(package.path), default=None)
        if innermost is None or innermost.excludes(path):
            return None
        return innermost

    @property
    def deleted_blobs(self) -> set[str]:
        """A file that is added with one of these ids was only moved."""
        return {change.old.id for change in self.changes.values() if change.old and not change.new}

    @property
    def has_exempt_author(self) -> bool:
        """Bots and the authors in the settings need write no fragment and no description."""
        author = self.pull.author
        exempt = [name.lower() for name in ("Copilot", *self.settings.check_pr.exempt_authors)]
        return author.endswith("[bot]") or author.lower() in exempt

    @property
    def is_adoption(self) -> bool:
        """Whether the pull request sets up release-please, by adding all of its files."""
        for path in self.config.own_files:
            change = self.changes.get(path)
            if change is None or change.old is not None:
                return False
        return True


def skipped(rule: str, cause: str) -> Finding:
    """Returns the notice that a rule was not checked."""
    return Finding(rule, Severity.NOTICE, f"skipped, as {cause}")
