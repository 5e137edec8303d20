"""Reads from git all that the rules need to know."""

from collections.abc import Mapping

from relhyg.release.checks.pull_request import diff, fragments, owned
from relhyg.release.checks.pull_request.facts import FileTexts, PullFacts
from relhyg.release.checks.pull_request.pull import Pull
from relhyg.release.notes.fragments import fragment, places
from relhyg.release.notes.history.additions import Additions
from relhyg.release.notes.history.releases import History
from relhyg.repo.checkout import Checkout
from relhyg.repo.git import Blob, Change, Git
from relhyg.repo.release_please import Config
from relhyg.system import files


def read_facts(checkout: Checkout, config: Config, pull: Pull) -> PullFacts:
    git = checkout.repository
    base, head = diff.find_base_and_head(git, pull)
    changes = diff.read_changes(git, base, head, config)
    facts = PullFacts(pull, config, checkout.settings, changes)

    if pull.branch is None:
        facts = facts._replace(local_branch=git.branch())
    if fragments.needs_history(facts):
        facts = facts._replace(unreleased=_read_unreleased(git, base, facts))
    written = fragment.from_git(git, fragments.blobs_to_lint(facts))
    texts = _read_texts(git, owned.changes_to_read(facts))
    return facts._replace(written_fragments=tuple(written), texts=texts)


def _read_unreleased(git: Git, base: str, facts: PullFacts) -> frozenset[str]:
    """Returns the unreleased fragments of each package whose notes are edited or deleted.

    It reads the base as it is now, which may have been released since the branch left it.
    """
    history = History(git, facts.config)
    touched = [change.path for change in facts.changes.values() if change.old]
    unreleased: set[str] = set()
    for package in facts.config.packages:
        folders = [package.file(places.RELEASES)]
        if places.has_shared_folder(facts.config):
            folders.append(places.RELEASES)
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
