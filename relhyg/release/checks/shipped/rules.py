"""The rules of `check-release`. Each judges one link of the chain from a version to its users."""

import shlex
from collections.abc import Callable
from enum import StrEnum
from typing import NamedTuple

from relhyg.findings import Finding, Severity
from relhyg.release.checks.shipped import dist_tags, notes_in_body
from relhyg.release.checks.shipped.facts import (
    GitHubRelease,
    MergedPull,
    NotOnNpm,
    Publication,
    ReleaseFacts,
    RepositoryFacts,
    Unread,
)

_NAMED_FRAGMENTS = 3


class LinkState(StrEnum):
    OK = "ok"
    WARNING = "warning"
    BROKEN = "broken"
    SKIPPED = "skipped"  # It does not apply, or an earlier link is broken.
    UNKNOWN = "unknown"


class ChainLink(NamedTuple):
    state: LinkState
    message: str = ""  # what is wrong and its fix, or why the link was not judged
    path: str | None = None
    command: str | None = None  # the one in the message, for those who want to copy it


class Chain(NamedTuple):
    package: str
    version: str
    tag: str
    links: dict[str, ChainLink]  # by rule


class ReleaseVerdict(NamedTuple):
    chains: list[Chain]
    findings: list[Finding]
    unread: list[str]  # why each unknown link could not be judged


_OK = ChainLink(LinkState.OK)
_SKIPS_GITHUB = ChainLink(LinkState.SKIPPED, "skip-github-release is set")
_AFTER_BREAK = ChainLink(LinkState.SKIPPED, "an earlier link is broken")
_SEVERITIES = {LinkState.BROKEN: Severity.ERROR, LinkState.WARNING: Severity.WARNING}


def _unknown(fact: Unread) -> ChainLink:
    return ChainLink(LinkState.UNKNOWN, fact.cause)


def _tag(facts: ReleaseFacts) -> ChainLink:
    if facts.newer_tag:
        message = (
            f"The manifest has {facts.package} at {facts.version}, but this branch is already "
            f"tagged {facts.newer_tag}. Set the manifest to that version, or release-please will "
            "propose one that exists."
        )
        return ChainLink(LinkState.BROKEN, message, facts.manifest_file)
    if facts.has_tag is True:
        return _OK
    if facts.skips_github:
        return _SKIPS_GITHUB
    if isinstance(facts.has_tag, Unread):
        return _unknown(facts.has_tag)
    if isinstance(facts.release, GitHubRelease):
        return ChainLink(LinkState.SKIPPED, "GitHub tags a draft when it is published")

    message = (
        f"{facts.package} {facts.version} has no tag {facts.tag}. Run the release workflow "
        "again, or tag the commit that set this version and push the tag."
    )
    if not facts.has_any_tag:
        message += " If the package has never been released, take it out of the manifest."
    if facts.makes_drafts:
        message += " A draft has no tag yet, and shows only to a token with `contents: write`."
    return ChainLink(LinkState.BROKEN, message, facts.manifest_file)


def _release(facts: ReleaseFacts) -> ChainLink:
    release = facts.release
    tag = shlex.quote(facts.tag)
    if isinstance(release, GitHubRelease):
        if not release.is_draft:
            return _OK
        command = f"gh release edit {tag} --draft=false"
        message = (
            f"The GitHub Release {facts.tag} is a draft, which users cannot see. "
            f"Publish it with `{command}`."
        )
        return ChainLink(LinkState.WARNING, message, command=command)
    if facts.skips_github:
        return _SKIPS_GITHUB
    if isinstance(release, Unread):
        return _unknown(release)

    command = f"gh release create {tag} --verify-tag"
    message = (
        f"The tag {facts.tag} has no GitHub Release. Run the release workflow again, or create "
        f"one with `{command}`."
    )
    if facts.makes_drafts:
        message += " A draft shows only to a token with `contents: write`."
    return ChainLink(LinkState.BROKEN, message, command=command)


def _notes(facts: ReleaseFacts) -> ChainLink:
    if not isinstance(facts.release, GitHubRelease):
        return _release(facts)  # With no release to read, this is skipped or unknown as that is.
    if isinstance(facts.notes, Unread):
        return _unknown(facts.notes)
    missing = notes_in_body.missing(facts.notes, facts.release.body)
    if not missing:
        return _OK

    named = ", ".join(note.path for note in missing[:_NAMED_FRAGMENTS])
    if len(missing) > _NAMED_FRAGMENTS:
        named += f" and {len(missing) - _NAMED_FRAGMENTS} more"
    command = f"relhyg notes update-release --tag {shlex.quote(facts.tag)}"
    message = f"The GitHub Release {facts.tag} lacks the notes from {named}. Run `{command}`."
    return ChainLink(LinkState.BROKEN, message, command=command)


def _published(facts: ReleaseFacts) -> ChainLink:
    publication = facts.publication
    if isinstance(publication, NotOnNpm):
        return ChainLink(LinkState.SKIPPED, publication.reason)
    if isinstance(publication, Unread):
        return _unknown(publication)
    if dist_tags.has_version(publication, facts.version):
        return _OK

    message = (
        f"{publication.host} does not have {publication.name}@{facts.version}. Run the publishing "
        f"job again, or publish from the commit of {facts.tag}."
    )
    if publication.packument is None:
        message += ' If this package is not meant for a registry, set "private": true.'
    if publication.may_be_hidden:
        message += " If its access is restricted, give npm's settings a token that can read it."
    return ChainLink(LinkState.BROKEN, message, facts.package_file)


def _dist_tag(facts: ReleaseFacts) -> ChainLink:
    if not isinstance(facts.publication, Publication):
        return _published(facts)  # With no answer to read, this is skipped or unknown as that is.
    misplaced = dist_tags.complaint(facts.publication, facts.version)
    if misplaced:
        return ChainLink(LinkState.BROKEN, misplaced.message, facts.package_file, misplaced.command)
    return _OK


# In the order in which a release passes them.
LINKS: dict[str, Callable[[ReleaseFacts], ChainLink]] = {
    "tag": _tag,
    "release": _release,
    "notes": _notes,
    "published": _published,
    "dist-tag": _dist_tag,
}


def follow(facts: ReleaseFacts) -> Chain:
    """Judges each link up to the first broken one, since the rest usually follow from that."""
    links = dict.fromkeys(LINKS, _AFTER_BREAK)
    for name, rule in LINKS.items():
        links[name] = rule(facts)
        if links[name].state is LinkState.BROKEN:
            break
    return Chain(facts.package, facts.version, facts.tag, links)


def awaits_registry(facts: ReleaseFacts) -> bool:
    """Whether a publish that is still on its way would mend the chain."""
    links = follow(facts).links
    unsettled = (LinkState.BROKEN, LinkState.UNKNOWN)
    return links["published"].state in unsettled or links["dist-tag"].state in unsettled


def _stuck(pull: MergedPull, facts: RepositoryFacts) -> Finding | None:
    # release-please takes a pull request for its own only if it has all of the labels.
    if not facts.pending_labels or not pull.labels.issuperset(facts.pending_labels):
        return None
    labels = ", ".join(f"`{label}`" for label in facts.pending_labels)
    message = (
        f"Release pull request #{pull.number} is merged but still labelled {labels}, so "
        f"release-please opens no new one for {pull.base}. Run the release workflow again; if "
        "the release is already complete, remove the label."
    )
    is_elsewhere = facts.branch not in (None, pull.base) and not pull.targets_default_branch
    return Finding("stuck", Severity.WARNING if is_elsewhere else Severity.ERROR, message)


def judge(facts: RepositoryFacts) -> ReleaseVerdict:
    chains = [follow(release) for release in facts.releases]
    findings = []
    unread = []
    for chain in chains:
        for name, link in chain.links.items():
            if link.state in _SEVERITIES:
                findings.append(Finding(name, _SEVERITIES[link.state], link.message, link.path))
            elif link.state is LinkState.UNKNOWN:
                unread.append(link.message)

    if isinstance(facts.merged, Unread):
        unread.append(facts.merged.cause)
    else:
        for pull in facts.merged:
            finding = _stuck(pull, facts)
            if finding:
                findings.append(finding)

    for package in facts.unreleased:
        findings.append(Finding("tag", Severity.NOTICE, f"There is no release of {package} yet."))
    # Packages that share a tag, or a registry, would repeat each other.
    return ReleaseVerdict(chains, list(dict.fromkeys(findings)), list(dict.fromkeys(unread)))
