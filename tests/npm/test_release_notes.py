import pytest

from relhyg.npm import release_notes

RELEASES = "https://github.com/team/demo/releases"


@pytest.mark.parametrize(
    ("repository", "homepage", "expected"),
    [
        ("team/demo", None, RELEASES),
        ("github:team/demo#main", None, RELEASES),
        ({"url": "git+https://github.com/team/demo.git"}, "https://demo.example", RELEASES),
        ({"url": "git+ssh://git@github.com/team/demo.git"}, None, RELEASES),
        ({"url": "git://www.GitHub.com/team/demo"}, None, RELEASES),
        ("git@github.com:team/demo.git", None, RELEASES),
        ("https://github.com/team/demo/tree/main/packages/a", None, RELEASES),
        ("https://me:s3cret@github.com/team/demo?token=s3cret", None, RELEASES),
        ("gitlab:team/sub/demo", None, "https://gitlab.com/team/sub/demo/-/releases"),
        ("ssh://git@git.example:2222/demo.git", None, "https://git.example/demo"),
        ("https://git.example/a b)[c", None, "https://git.example/a%20b%29%5Bc"),
        (None, "https://demo.example/docs/#readme", "https://demo.example/docs"),
        ({"url": 7}, "javascript:alert(1)", None),
        ("file:///home/me/demo", None, None),
        ("https://[", None, None),
    ],
)
def test_link(repository, homepage, expected):
    assert release_notes.link(repository, homepage) == expected
