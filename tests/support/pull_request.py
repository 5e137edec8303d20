"""Builds the facts that the rules of `check-pr` judge, without a repository."""

from relhyg.release.checks.pull_request.facts import FileTexts, PullFacts
from relhyg.release.checks.pull_request.pull import Pull
from relhyg.repo.git import Blob, Change
from relhyg.repo.release_please import Config, Package
from relhyg.settings import CheckPrSettings, Settings
from tests.support.repo import CONFIG, MANIFEST


def facts(files=None, *, settings=None, packages=None, unreleased=(), **pull):
    """`files` holds each changed file's old and new text, and `packages` each one's options."""
    files = files or {}
    listed = []
    for path, options in (packages or {".": {}}).items():
        listed.append(Package(path, "a-b", options={"release-type": "node"} | options))
    return PullFacts(
        pull=Pull(**pull),
        config=Config(listed, CONFIG, MANIFEST, ["autorelease: pending"]),
        settings=Settings(check_pr=CheckPrSettings(**settings or {})),
        changes={path: Change(path, _blob(old), _blob(new)) for path, (old, new) in files.items()},
        unreleased=frozenset(unreleased),
        texts={path: FileTexts(*texts) for path, texts in files.items()},
    )


def _blob(text):
    """The text serves as the id, so that equal texts are one blob, as in git."""
    return None if text is None else Blob(text, "100644")
