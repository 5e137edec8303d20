import pytest

from relhyg.errors import FileError
from relhyg.release.notes.fragments import fragment, lint
from relhyg.release.notes.fragments.fragment import EmptyFragment, Fragment
from relhyg.release.notes.fragments.front_matter import BadFrontMatter
from relhyg.repo.release_please import Config, Package
from relhyg.settings import Settings
from tests.support.repo import note


def rules(read):
    config = Config([Package("packages/alpha", "alpha", "alpha")], "config.json", None, [])
    return [finding.rule for finding in lint.lint(read, config, Settings())]


@pytest.mark.parametrize(
    ("problem", "rule"),
    [
        (FileError("file", "empty front matter of a package"), "unreadable"),
        (BadFrontMatter("file", "any words"), "front-matter"),
        (EmptyFragment("file", "any words"), "empty"),
    ],
)
def test_the_rule_does_not_depend_on_the_wording(problem, rule):
    assert rules(Fragment(note("topic"), problem=problem)) == [rule]


@pytest.mark.parametrize(
    ("data", "rule"),
    [
        (b"---\ntitle: a\n", "front-matter"),
        (b"---\ntitle: a: b\n---\ntext", "front-matter"),
        (b"---\ntitle: [a]\n---\ntext", "front-matter"),
        (b"---\npackage: {a: b}\n---\ntext", "front-matter"),
        (b"---\npackage: gamma\n---\ntext", "front-matter"),
        (b"---\ntitle: " + b"a" * 9000 + b"\n---\ntext", "front-matter"),
        (b" \n", "empty"),
        (b"caf\xe9 au lait", "unreadable"),
        (b">" * 101 + b" deep", "unreadable"),
    ],
    ids=lambda value: repr(value)[:40],
)
def test_the_rule_of_each_problem(data, rule):
    assert rules(fragment.parse(note("topic"), data)) == [rule]
