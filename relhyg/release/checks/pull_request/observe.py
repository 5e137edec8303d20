"""Reads from git all that the rules need to know."""

import functools
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from relhyg.errors import FileError
from relhyg.formats import jsonc, parsed, toml
from relhyg.release.checks.pull_request import bump, diff, fragments, message, visibility
from relhyg.release.checks.pull_request.facts import FileTexts, PullFacts, WrittenNote
from relhyg.release.checks.pull_request.owned import release_types
from relhyg.release.checks.pull_request.owned import rule as owned
from relhyg.release.checks.pull_request.owned.release_types import Describe
from relhyg.release.checks.pull_request.pull import Pull
from relhyg.release.notes.fragments import fragment, places, reach
from relhyg.repo.checkout import Checkout
from relhyg.repo.git import Blob, Change, Git
from relhyg.repo.release_please import Config
from relhyg.system import files


def read_facts(checkout: Checkout, config: Config, pull: Pull) -> PullFacts:
    git = checkout.repository
    base, head = diff.find_base_and_head(git, pull)
    changes = diff.read_changes(git, base, head, config)
    describe = functools.cache(functools.partial(_describe, checkout.root))
    facts = PullFacts(
        pull,
        config,
        checkout.settings,
        changes,
        local_branch=git.branch() if pull.branch is None else None,
        versions=_read_versions(config, describe),
        shipped=_read_shipped(config, describe),
        version_files=tuple(release_types.version_files(config, changes, describe)),
    )

    judged_by_content = owned.paths_to_read(facts) | visibility.paths_to_read(facts)
    texts = _read_texts(git, [changes[path] for path in judged_by_content])
    facts = facts._replace(texts=texts, notes=_read_notes(git, facts))

    if fragments.needs_history(facts):
        facts = facts._replace(unreleased=_read_unreleased(git, base, facts))
    if pull.keeps_commits and (facts.is_enabled(message.RULE) or facts.is_enabled(bump.RULE)):
        facts = facts._replace(messages=tuple(git.messages(base, head, ".")))
    if facts.is_enabled(owned.RULE) and owned.check(facts):
        # What looks like a hand edit may be a repair. Few runs get here, and tags are slow to load.
        from relhyg.release.checks.pull_request.owned import tagged

        facts = facts._replace(released=tagged.read_released(git, head, facts))
    return facts


def read_uncommitted_fragments(checkout: Checkout, config: Config) -> list[str]:
    """Returns the pending fragments that are new, edited or deleted in the working tree."""
    folders = [owner.file(places.PENDING) for owner in places.owners(config)]
    changed = checkout.repository.locally_changed(folders)
    return sorted(path for path in changed if places.is_fragment(path))


def _describe(root: Path, path: str) -> dict[str, Any]:
    """Returns a JSON or TOML file's content. Other tools report one that does not parse."""
    parse = toml.parse if path.endswith(".toml") else jsonc.parse
    try:
        text = files.read_text(root / path)
        return parse(text, path) if text else {}
    except FileError:
        return {}


def _read_versions(config: Config, describe: Describe) -> dict[str, str]:
    manifest = describe(config.manifest_file) if config.manifest_file else {}
    return owned.versions_in(manifest)


def _read_shipped(config: Config, describe: Describe) -> dict[str, list[str]]:
    shipped = {}
    for package in config.packages:
        listed = parsed.items(describe(package.file("package.json")).get("files"))
        entries = [entry for entry in listed if isinstance(entry, str)]
        shipped[package.path] = [entry.removeprefix("./").strip("/") for entry in entries]
    return shipped


def _read_notes(git: Git, facts: PullFacts) -> tuple[WrittenNote, ...]:
    new_blobs = {}
    old_blobs = {}
    for change in fragments.fragment_changes(facts):
        if change.new:
            new_blobs[change.path] = change.new
            if change.old:
                old_blobs[change.path] = change.old
    earlier = {each.path: each for each in fragment.from_git(git, old_blobs)}
    return fragments.written_notes(facts, fragment.from_git(git, new_blobs), earlier)


def _read_unreleased(git: Git, base: str, facts: PullFacts) -> frozenset[str]:
    """Returns the unreleased fragments of each package whose notes are edited or deleted.

    It reads the base as it is now, which may have been released since the branch left it.
    """
    # These are slow to load, and few pull requests need them.
    from relhyg.release.notes.history.additions import Additions
    from relhyg.release.notes.history.releases import History

    history = History(git, facts.config)
    touched = [change.path for change in facts.changes.values() if change.old]
    unreleased: set[str] = set()
    for package in facts.config.packages:
        folders = [owner.file(places.RELEASES) for owner in reach.sources(package, facts.config)]
        if not any(path.startswith(tuple(folders)) for path in touched):
            continue
        last_release = history.last(package, base)
        start = last_release.commit if last_release else None
        unreleased.update(Additions(git, start, base, folders).new())
    return frozenset(unreleased)


def _read_texts(git: Git, changes: list[Change]) -> dict[str, FileTexts]:
    blob_ids = []
    for change in changes:
        blob_ids += [blob.id for blob in (change.old, change.new) if blob]
    contents = git.read(blob_ids, files.SETTINGS_LIMIT)

    texts = {}
    for change in changes:
        old = _text_of(change.old, contents)
        new = _text_of(change.new, contents)
        texts[change.path] = FileTexts(old, new)
    return texts


def _text_of(blob: Blob | None, contents: Mapping[str, bytes | None]) -> str | None:
    if blob is None:
        return None
    data = contents.get(blob.id)
    if data is None:
        return None
    return files.decode(data).replace("\r\n", "\n")
