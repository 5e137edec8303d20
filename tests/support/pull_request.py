"""Builds the facts that the rules of `check-pr` judge, without a repository."""

from relhyg.release.checks.pull_request import fragments
from relhyg.release.checks.pull_request.facts import FileTexts, PullFacts
from relhyg.release.checks.pull_request.owned import release_types
from relhyg.release.checks.pull_request.pull import Pull
from relhyg.release.notes.fragments import fragment
from relhyg.repo.git import Blob, Change
from relhyg.repo.release_please import Config, Package
from relhyg.settings import CheckPrSettings, Settings
from tests.support.repo import CONFIG, MANIFEST


def facts(files=None, *, settings=None, packages=None, unreleased=(), **pull):
    """`files` holds each changed file's old and new text, and `packages` each one's options."""
    files = files or {}
    listed = []
    for path, options in (packages or {".": {}}).items():
        name = "a-b" if path == "." else path
        listed.append(Package(path, name, name, options={"release-type": "node"} | options))
    known = PullFacts(
        pull=Pull(**pull),
        config=Config(listed, CONFIG, MANIFEST, ["autorelease: pending"]),
        settings=Settings(check_pr=CheckPrSettings(**settings or {})),
        changes={path: Change(path, _blob(old), _blob(new)) for path, (old, new) in files.items()},
        unreleased=frozenset(unreleased),
        texts={path: FileTexts(*texts) for path, texts in files.items()},
    )
    version_files = release_types.version_files(known.config, files, lambda path: {})
    written = []
    earlier = {}
    for path, old, new in fragments.fragment_changes(known):
        if new:
            written.append(fragment.parse(path, new.id.encode()))
        if old:
            earlier[path] = fragment.parse(path, old.id.encode())
    notes = fragments.written_notes(known, written, earlier)
    return known._replace(version_files=tuple(version_files), notes=notes)


def _blob(text):
    """The text serves as the id, so that equal texts are one blob, as in git."""
    return None if text is None else Blob(text, "100644")
