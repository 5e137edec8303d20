"""The decisions of selecting, publishing and archiving, without git, GitHub or files."""

import pytest

from relhyg.release.notes import archive, body, publish, selection
from relhyg.release.notes.archive import ReleasedFragment
from relhyg.release.notes.fragments.fragment import Fragment
from relhyg.release.notes.fragments.outline import Outline
from relhyg.release.notes.gather import Notes
from relhyg.release.notes.history.tags import PackageRelease, version_in
from relhyg.release.notes.publish import PublishTarget
from relhyg.release.notes.selection import FoundFragment, Span, SpanContents
from relhyg.repo.release_please import Config, Package
from tests.support.page import LINKS, sections

ALPHA = Package("packages/alpha", "alpha", "alpha", "alpha-v")
BETA = Package("packages/beta", "beta", "beta", "beta-v")
MONOREPO = Config([ALPHA, BETA], "config.json", "manifest.json", [])
PENDING = "docs/releases/pending/topic.md"
ARCHIVED = "docs/releases/v1.0.0/topic.md"


def found(path, text="text", packages=()):
    return FoundFragment(Fragment(path, text, packages=packages), Outline("Title", text))


@pytest.mark.parametrize(
    ("path", "named", "beta_start", "components", "has_problem"),
    [
        (PENDING, (), "start", ("alpha", "beta"), False),
        (PENDING, ("beta",), "start", ("beta",), False),
        (PENDING, ("packages/alpha",), "start", ("alpha",), False),
        (PENDING, ("alpha", "gamma"), "start", ("alpha", "beta"), True),
        (PENDING, (), None, ("alpha", "beta"), False),
        (ARCHIVED, (), "start", ("alpha", "beta"), False),
        (ARCHIVED, (), None, ("alpha",), False),
    ],
)
def test_who_gets_a_shared_fragment(path, named, beta_start, components, has_problem):
    added = [found(path, packages=named)]
    archived_earlier = frozenset([] if beta_start else [ARCHIVED])
    observed = [
        SpanContents(Span(ALPHA, "start", "end"), added),
        SpanContents(Span(BETA, beta_start, "end"), added, archived_earlier=archived_earlier),
    ]
    [note] = selection.select(observed, MONOREPO)
    assert note.components == components
    assert (note.fragment.problem is not None) == has_problem


def test_a_fragment_in_a_package_goes_to_that_package_whatever_it_names():
    added = [found(ALPHA.file(PENDING), packages=("beta",))]
    [note] = selection.select([SpanContents(Span(ALPHA, "start", "end"), added)], MONOREPO)
    assert note.components == ("alpha",)


@pytest.mark.parametrize(
    ("text", "missing_texts", "selected"),
    [
        ("new", set(), ["added.md", "draft.md"]),
        ("new", {"released"}, ["added.md", "draft.md"]),
        ("released", {"released"}, ["added.md"]),
        ("", {""}, ["added.md", "draft.md"]),  # Two unreadable files are not the same file.
    ],
)
def test_an_uncommitted_file_is_new_unless_it_was_renamed(text, missing_texts, selected):
    contents = SpanContents(
        Span(ALPHA, "start", "end"),
        added=[found("added.md")],
        uncommitted=[found("draft.md", text)],
        missing_texts=frozenset(missing_texts),
    )
    assert [note.fragment.path for note in selection.select([contents], MONOREPO)] == selected


LONG_TEXT = "x" * 1000
PUBLISHED = f"{body.START}\n\n## Title\n\n{LONG_TEXT}\n\n{body.END}\n\ntheirs"
SHORTENED = PUBLISHED.replace(
    LONG_TEXT, f"[Read this note]({LINKS.web}/blob/cccccccccccc/docs/releases/pending/n0.md)"
)
SAVED_IN_A_BROWSER = PUBLISHED.replace("\n", "\r\n")


@pytest.mark.parametrize(
    ("current", "count", "limit", "wanted", "needs_write", "is_shortened", "has_room"),
    [
        ("theirs", 1, len(PUBLISHED), PUBLISHED, True, False, True),
        ("theirs", 1, len(PUBLISHED) - 1, SHORTENED, True, True, True),
        ("theirs", 1, 10, "theirs", False, False, False),
        ("theirs", 0, 10, "theirs", False, False, True),
        (PUBLISHED, 1, 5000, PUBLISHED, False, False, True),
        (SAVED_IN_A_BROWSER, 1, 5000, SAVED_IN_A_BROWSER, False, False, True),
        (PUBLISHED, 0, 5000, "theirs", True, False, True),
    ],
    ids=["fits", "one too long", "no room", "no notes", "same", "same with CRLF", "withdrawn"],
)
def test_the_plan_for_a_body(current, count, limit, wanted, needs_write, is_shortened, has_room):
    fragments = [f"# Title\n{LONG_TEXT}"] * count
    target = PublishTarget("PR #1", "pulls/1", limit, Notes(sections(*fragments), LINKS, {}))
    assert publish.plan_body(current, target) == (wanted, needs_write, is_shortened, has_room)


@pytest.mark.parametrize(
    ("destination", "facts", "reason"),
    [
        (ARCHIVED, {}, None),
        (ARCHIVED, {"has_local_changes": True}, "it has uncommitted changes"),
        (ARCHIVED, {"destination_exists": True}, f"{ARCHIVED} exists"),
        (ARCHIVED, {"destination_is_behind_link": True}, f"{ARCHIVED} leads out of the archive"),
        ("v1.0.0/topic.md", {}, "v1.0.0/topic.md leads out of the archive"),
    ],
)
def test_when_a_released_fragment_stays(destination, facts, reason):
    move = archive.decide(ReleasedFragment(PENDING, destination, **facts))
    assert move == (PENDING, destination, reason)


OLDER = PackageRelease(version_in("2.0.0"), "alpha-v2.0.0", "older")
NEWER = PackageRelease(version_in("1.0.0"), "beta-v1.0.0", "newer")


@pytest.mark.parametrize(
    ("named", "held_by_alpha", "held_by_beta", "expected"),
    [
        ((), {PENDING: OLDER}, {PENDING: NEWER}, OLDER),
        ((), {PENDING: OLDER}, {}, None),
        (("alpha",), {PENDING: OLDER}, {}, OLDER),
        (("beta",), {PENDING: OLDER}, {PENDING: NEWER}, NEWER),
        (("beta",), {PENDING: OLDER}, {}, None),
    ],
)
def test_a_shared_fragment_waits_for_its_packages(named, held_by_alpha, held_by_beta, expected):
    held = [(ALPHA, held_by_alpha), (BETA, held_by_beta)]
    shared = Fragment(PENDING, packages=named)
    assert archive.release_of_shared(shared, held, {"newer": 0, "older": 1}) == expected
