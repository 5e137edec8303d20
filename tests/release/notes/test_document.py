import tracemalloc

import pytest

from relhyg.release.notes.markdown.document import Document, TooIntricate


@pytest.mark.parametrize(
    "text",
    [">" * 2**20, "- a\n" * 2**18, "*a* " * 2**18, "|a" * 500 + "\n" + "|-" * 500 + "\nb" * 999],
    ids=["quotes", "items", "emphasis", "cells"],
)
def test_hostile_markdown_is_refused_in_bounded_memory(text):
    tracemalloc.start()
    try:
        with pytest.raises(TooIntricate):
            Document(text)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 100 * 2**20
