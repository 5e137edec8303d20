import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from relhyg.errors import FileError
from relhyg.formats import jsonc

KEYS = st.text('ab"/\\{,é', max_size=3)
VALUES = st.recursive(
    st.none() | st.integers(-5, 5) | KEYS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=6,
)


@given(st.dictionaries(KEYS, VALUES, max_size=4), KEYS, VALUES, st.sampled_from([None, 2]))
def test_edits_change_one_member_and_stay_strict_json(table, key, value, indent):
    text = json.dumps({"x": 1, "in": table}, indent=indent)
    added = jsonc.with_member(text, ("in",), key, json.dumps(value))
    assert json.loads(added) == {"x": 1, "in": table | {key: value}}
    for each in table:
        rest = {name: item for name, item in table.items() if name != each}
        assert json.loads(jsonc.without(text, ("in",), each)) == {"x": 1, "in": rest}


@pytest.mark.parametrize("key", "abc")
def test_comments_and_trailing_commas_survive(key):
    text = '{ // one\n"a": 1, // two,\n"b": 2, /* } */ "c": 3, }'
    edited = jsonc.without(text, (), key)
    assert list(jsonc.parse(edited, "x")) == [each for each in "abc" if each != key]
    assert all(comment in edited for comment in ("// one", "// two", "/* } */"))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("[1]", "object"),
        ('{"a":' * 100_000, "limit"),
        ('{\n<<<<<<< HEAD\n"a": 1}', "x:2: has merge conflict"),
        ("/* never closed", "not valid"),
    ],
    ids=range(4),
)
def test_refusals(text, words):
    with pytest.raises(FileError, match=words):
        jsonc.parse(text, "x")
