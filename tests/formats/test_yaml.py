from hypothesis import given, settings, strategies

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
