import fnmatch
import random
import subprocess
import sys

import pytest

from relhyg.errors import UsageError
from relhyg.formats import globs
from tests.support.disk import write
from tests.support.marks import posix


@pytest.mark.parametrize(
    ("pattern", "name", "expected"),
    [
        ("*", "@scope/name", True),
        ("@scope*", "@scope/name", True),
        ("@types/*", "@Types/Node", True),
        ("react", "react-dom", False),
        ("{a,b{c,d}}", "bd", True),
        ("v{1..3}", "v2", False),
        ("[!a]", "b", True),
        ("[^a]", "b", False),
        ("[[:alpha:]]", "b", False),
        ("@(a|b)", "a", False),
        ("!a", "b", False),
        ("a\\b", "a\\b", True),
    ],
)
def test_names(pattern, name, expected):
    assert globs.names([pattern])(name) is expected


@pytest.mark.parametrize(
    ("patterns", "path", "expected"),
    [
        ([], "a", False),
        (["src"], "src/deep/a.js", True),
        (["src"], "lib/src/a.js", False),
        (["src"], "SRC/a.js", False),
        (["src/**"], "src", True),
        (["./src/"], "src/a.js", True),
        (["src\\*.js"], "src/a.js", True),
        (["*.md"], "docs/a.md", False),
        (["**/*.md"], "a.md", True),
        (["**/*.yml"], ".github/.ci.yml", True),
        (["**/test"], "../common/test", True),
        (["a**b"], "a/b", False),
        (["**", "!docs"], "docs/a.md", False),
        (["**", "!docs", "docs/{api,cli}"], "docs/api/a.md", True),
    ],
)
def test_paths(patterns, path, expected):
    assert globs.paths(patterns)(path) is expected


def test_wildcards_mean_what_they_do_in_the_standard_library():
    rng = random.Random(1)
    pieces = ["a", "b", "*", "?", "[ab]", "[!a]", "[^a]", "[", "]", "^", ":", "!", "|"]
    for _ in range(300):
        pattern = "x" + "".join(rng.choices(pieces, k=rng.randint(1, 4)))
        for _ in range(10):
            name = "x" + "".join(rng.choices("aab.^:[", k=rng.randint(0, 3)))
            expected = fnmatch.fnmatchcase(name, pattern)
            assert globs.names([pattern])(name) is expected, (pattern, name)
            assert globs.paths([pattern])(name) is expected, (pattern, name)


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        (".", {"."}),
        ("apps/*", {"apps/web", "apps/[id]"}),
        ("apps/[id]", {"apps/[id]"}),
        ("apps/.hidden", {"apps/.hidden"}),
        ("{apps,absent}/w?b", {"apps/web"}),
        ("**/a.json", {"apps/web/a.json", "apps/[id]/a.json"}),
    ],
)
def test_find(tmp_path, pattern, expected):
    folders = ("web", "[id]", ".hidden", "node_modules")
    write(tmp_path, {f"apps/{folder}/a.json": "" for folder in folders})
    assert globs.find(tmp_path, pattern) == expected


@posix
def test_only_a_single_star_follows_a_link(tmp_path):
    write(tmp_path, {"real/a.json": ""})
    (tmp_path / "link").symlink_to("real")
    assert globs.find(tmp_path, "**/a.json") == {"real/a.json"}
    assert globs.find(tmp_path, "*/a.json") == {"real/a.json", "link/a.json"}


@pytest.mark.parametrize("matcher", [globs.names, globs.paths])
def test_limits(matcher):
    thousand = "{0,1,2,3,4,5,6,7,8,9}" * 3
    assert matcher(["a" * 1000])("a" * 1000)
    assert matcher([thousand])("507")
    with pytest.raises(UsageError, match="limit of 1000 characters"):
        matcher(["a" * 1001])
    for pattern in (thousand + "{a,b}", "{a,b}" * 200):
        with pytest.raises(UsageError, match="limit of 1000 alternatives"):
            matcher([pattern])


def test_many_wildcards_do_not_take_exponential_time():
    # A regular expression cannot be interrupted, so this runs in a process that can be killed.
    script = """
from relhyg.formats import globs
for piece in ("*a", "*?", "*[ab]", "**/a/", "**/*/", "**/*a*a/"):
    pattern = piece * 40 + "c"
    assert not globs.names([pattern])("a" * 200)
    assert not globs.paths([pattern])("a" * 200)
    assert not globs.paths([pattern])("aaa/a/" * 100 + "b")
"""
    subprocess.run([sys.executable, "-c", script], check=True, timeout=60)
