"""All that the rules of `check-pr` know about a pull request."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple

from relhyg.findings import Finding, Severity
from relhyg.release.checks.pull_request.pull import Pull
from relhyg.release.notes.fragments.fragment import Fragment
from relhyg.repo.git import Change
from relhyg.repo.release_please import Config
from relhyg.settings import Settings


class FileTexts(NamedTuple):
    """A file before and after the pull request. None where it is absent or too large to read."""

    old: str | None
    new: str | None


class PullFacts(NamedTuple):
    pull: Pull
    config: Config
    settings: Settings
    changes: Mapping[str, Change]  # against the merge base, by path
    local_branch: str | None = None  # the branch that is checked out, if no event names one
    # The rest is read only if a rule needs it, because a clone may lack the history or content.
    unreleased: frozenset[str] = frozenset()  # the paths of the base's unreleased fragments
    written_fragments: tuple[Fragment, ...] = ()  # those that are added or edited
    texts: Mapping[str, FileTexts] = MappingProxyType({})  # of changed files that hold a version

    def is_enabled(self, rule: str) -> bool:
        return rule not in self.settings.check_pr.disable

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
