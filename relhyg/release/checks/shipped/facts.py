"""What was observed about a release. The rules read nothing else."""

from typing import NamedTuple

from relhyg.npm.packument import Packument


class Unread(NamedTuple):
    """Stands in for a fact that could not be read."""

    cause: str


class GitHubRelease(NamedTuple):
    is_draft: bool
    body: str
    commit: str | None = None  # None if GitHub names only a branch


class ExpectedNote(NamedTuple):
    """A fragment that belongs in a release's body."""

    path: str
    title: str
    text: str


class Publication(NamedTuple):
    """What a package's registry holds."""

    name: str
    host: str
    packument: Packument | None  # None if the registry does not know the package
    dist_tag: str = "latest"  # the one that the package is published under
    own_registry: str | None = None  # its address, if that is the one in `publishConfig`
    may_be_hidden: bool = False  # Registries answer "not found" for a private package too.


class NotOnNpm(NamedTuple):
    """Stands in for the publication of a package that is not meant to have one."""

    reason: str


class ReleaseFacts(NamedTuple):
    """One version of one package, at each stage from the manifest to the registry."""

    package: str
    version: str
    tag: str
    has_tag: bool | Unread
    release: GitHubRelease | Unread | None
    notes: tuple[ExpectedNote, ...] | Unread
    publication: Publication | NotOnNpm | Unread
    newer_tag: str | None = None  # a later release on this branch that the manifest has missed
    has_any_tag: bool = True  # False if the package has no version tag at all
    skips_github: bool = False  # release-please's `skip-github-release`
    makes_drafts: bool = False  # release-please's `draft`
    manifest_file: str | None = None
    package_file: str | None = None


class MergedPull(NamedTuple):
    number: int | None
    base: str
    targets_default_branch: bool
    labels: frozenset[str]


class RepositoryFacts(NamedTuple):
    releases: tuple[ReleaseFacts, ...]
    unreleased: tuple[str, ...]  # the packages that have had no release yet
    merged: tuple[MergedPull, ...] | Unread
    pending_labels: tuple[str, ...]
    branch: str | None  # None if HEAD is detached
