import pytest

from relhyg.npm.resolution import candidates


@pytest.mark.parametrize(
    ("place", "folders"),
    [
        ("", []),
        (".", []),
        ("packages/@s/a", ["packages/@s/a", "packages/@s", "packages"]),
        ("node_modules/a", ["node_modules/a"]),
        (
            "node_modules/@s/a/node_modules/b",
            ["node_modules/@s/a/node_modules/b", "node_modules/@s/a"],
        ),
    ],
)
def test_the_nearest_comes_first(place, folders):
    nested = [f"{folder}/node_modules/x" for folder in folders]
    assert list(candidates("x", place)) == [*nested, "node_modules/x"]
