import pytest
from hypothesis import given, settings, strategies

from relhyg.errors import FileError
from relhyg.formats import yaml

WORDS = (
    "a",
    "b c",
    "1.10",
    "'q: #'",
    '"@s/n@npm:^1"',
    "x:y",
    "{}",
    "-",
    "#",
    "a #b",
    "'",
    "...",
    "",
)
lines = strategies.tuples(
    strategies.sampled_from(["", "", " ", "  ", "    "]),
    strategies.sampled_from(WORDS),
    strategies.sampled_from([":", ": ", ": ", ":  ", ""]),
    strategies.sampled_from(WORDS),
).map("".join)


@settings(max_examples=1000)
@given(strategies.lists(lines, max_size=4).map("\n".join))
def test_the_quick_reader_agrees_with_the_full_one_or_declines(text):
    assert yaml.parse_plain(text) is None or yaml.parse_plain(text) == (
        yaml.parse_any(text, "") or {}
    )


def test_the_quick_reader_takes_nested_mappings():
    text = "a:\n  '@b': 1.10\n\n  c:\n    d: e:f\n# note\ng: {}\nh:\n"
    assert yaml.parse_plain(text) == {"a": {"@b": "1.10", "c": {"d": "e:f"}}, "g": {}, "h": ""}


def aliases(levels):
    rows = [f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]" for n in range(1, levels + 1)]
    return "\n".join(["a0: &a0 []", *rows, ""])


def test_aliases_are_read():
    assert yaml.parse(aliases(2), "")["a2"] == [[[]] * 9] * 9


@pytest.mark.parametrize(
    "text",
    [
        aliases(12),
        aliases(12) + "? *a12\n: as a key",
        f"a: &a {'x' * 20_000}\nb: [{'*a, ' * 100}]",
        "a: &a [*a]",
        "a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(200)),
    ],
    ids=["wide", "key", "long", "circular", "deep"],
)
def test_aliases_count_as_written_out(text):
    with pytest.raises(FileError, match="the limit of"):
        yaml.parse(text, "")


@pytest.mark.parametrize(
    "nested",
    [
        lambda levels: "".join(f"{' ' * n}a:\n" for n in range(levels)),
        lambda levels: "a:\n" + "- " * (levels - 1) + "b",
        lambda levels: "a: " + "[" * (levels - 1) + "b" + "]" * (levels - 1),
    ],
)
def test_a_hundred_levels_are_read_and_no_more(nested):
    assert "a" in yaml.parse(nested(100), "")
    with pytest.raises(FileError, match="limit of 100 levels"):
        yaml.parse(nested(101), "")
