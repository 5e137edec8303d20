import pytest

from relhyg.npm import spec, versions


@pytest.mark.parametrize(
    ("raw", "name", "package", "kind"),
    [
        ("@s/n", "@s/n", "@s/n", "range"),
        ("n@", "n", "n", "range"),
        ("n@1", "n", "n", "range"),
        ("n@x", "n", "n", "range"),
        ("n@=v1.2.3", "n", "n", "version"),
        ("n@vnext", "n", "n", "tag"),
        ("n@v1-lts", "n", "n", "tag"),
        ("a@npm:@s/n@^1", "a", "@s/n", "range"),
        ("npm:n", "n", "n", "range"),
        ("user/repo#main", None, None, "git"),
        ("n@github:user/repo", "n", None, "git"),
        ("git@git.example:user/repo.git", None, None, "git"),
        ("n@https://files.example/n.tgz", "n", None, "elsewhere"),
        ("n@workspace:*", "n", None, "elsewhere"),
        ("n@../n", "n", None, "elsewhere"),
        ("n@npm:../../x", "n", None, "elsewhere"),
    ],
)
def test_parse(raw, name, package, kind):
    assert spec.parse(raw)[1:4] == (name, package, kind)


def test_version_order():
    ordered = ["1.0.0-2", "1.0.0-10", "1.0.0-a", "1.0.0-a.1", "1.0.0-b", "1.0.0", "1.10.0+x"]
    assert sorted(ordered, key=versions.parse, reverse=True) == ordered[::-1]
