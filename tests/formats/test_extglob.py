import random
import subprocess
import sys

import pytest
from wcmatch import fnmatch

from relhyg.errors import UsageError
from relhyg.formats import extglob


@pytest.mark.parametrize(
    ("step", "name", "expected"),
    [
        ("!(old)", "new", True),
        ("!(old)", "old", False),
        ("!(old)", "older", True),
        ("!(*-old|test)", "a-old", False),
        ("app-!(old)", "app-old", False),
        ("[^a]", "b", True),
        ("(a|b)", "a", False),
    ],
)
def test_names(step, name, expected):
    assert extglob.name_matches(step, name) is expected


def test_groups_mean_what_they_do_in_wcmatch():
    rng = random.Random(1)
    pieces = ["a", "b", "[ab]", "@(a|bb)", "+(a|ab)", "*(b|a?)", "?(ab)", "@(*b|a)"]
    for _ in range(200):
        step = "x" + "".join(rng.choices(pieces, k=rng.randint(1, 3)))
        for _ in range(10):
            name = "x" + "".join(rng.choices("ab", k=rng.randint(0, 5)))
            expected = fnmatch.fnmatch(name, step, flags=fnmatch.EXTMATCH)
            assert extglob.name_matches(step, name) is expected, (step, name)


def test_number_ranges():
    assert sorted(extglob.expand("./v{08..10}/")) == [["v08"], ["v09"], ["v10"]]


def test_limits():
    with pytest.raises(UsageError, match="group inside a group"):
        extglob.expand("+(a|*(b))")
    with pytest.raises(UsageError, match="limit of 10 groups"):
        extglob.name_matches("@(a)" * 11, "a")


def test_groups_do_not_take_exponential_time():
    script = """
from relhyg.formats import extglob
assert not extglob.name_matches("+(a|aa)" * 10 + "b", "a" * 100)
assert not extglob.path_matches(["**", "a"] * 40 + ["b"], ["a"] * 100)
"""
    subprocess.run([sys.executable, "-c", script], check=True, timeout=60)
