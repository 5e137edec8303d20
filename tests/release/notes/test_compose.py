import re

import pytest
from hypothesis import example, given, settings

from relhyg.release.notes import body, compose
from relhyg.release.notes.markdown.defuse import defuse
from tests.support import hostile
from tests.support.page import LINKS, composed, dom, html, prose, sections, texts


@pytest.mark.parametrize(
    ("text", "headings"),
    [
        ("---\ntitle: 1.10\n---\n# Other", ["## 1.10", "### Other"]),
        ("---\nTitle: 'Same'\n---\n# Same\n## Why", ["## Same", "### Why"]),
        ("# Topic #\n### Why\n##### Deep", ["## Topic", "### Why", "#### Deep"]),
        ("Two\nlines\n===\n\nWhy\n---\n", ["## Two lines", "### Why"]),
        ("---\ntitle: Fix #12 again\ntype: # none\n---", ["## Fix #12 again"]),
        ("## One\n## Two", ["## n0", "### One", "### Two"]),
        ("## What changed\ntext", ["## n0", "### What changed"]),
        (
            "## Topic\n## What changed\ntext\n## Why\nso",
            ["## Topic", "### What changed", "### Why"],
        ),
        ("## Topic\ntext\n## Root cause\nso", ["## Topic", "### Root cause"]),
        ("## Topic\n## Part\ntext\n## Why\nso", ["## Topic", "### Part", "### Why"]),
        ("## One\ntext\n## Two\ntext\n## Why\nso", ["## n0", "### One", "### Two", "### Why"]),
        ("text\n# Late", ["## n0", "### Late"]),
        ("---\n\nA rule opens it.", ["## n0"]),
    ],
)
def test_headings(text, headings):
    assert re.findall(r"^#.*", composed(text), re.M) == headings


def test_types_group_fragments():
    typed = [f"---\ntype: {kind}\n---\ntext" for kind in ("fix", "Feat", "BREAKING", "fix")]
    page = composed("untyped", *typed)
    assert texts(page, "h2", "h3") == [
        *("Breaking changes", "n3", "Features", "n2", "Fixes", "n1", "n4", "Other changes", "n0")
    ]
    assert "type:" not in page


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_encodings_and_line_ends_read_the_same(encoding):
    text = "---\ntype: fix\n---\n# Größe\n\n```\n---\n```\n"
    assert composed(text.replace("\n", "\r\n").encode(encoding)) == composed(text)


@pytest.mark.parametrize(
    "text",
    [
        "```yaml\n---\n\ta: 1\n\n---\n   ```\nafter",
        "  ~~~\n---\n  b\n  ~~~",
        "```\n<details>\nfixes #1 @you\n---",
        "> `` `a`\n> <b> ``, and `x\ny` @you",
        "<pre>\n---\n@you\n</pre>",
        "`<b> @you fixes #1` and\n\n    <!-- indented\n",
    ],
)
def test_code_renders_as_written(text):
    assert texts(defuse(composed(text)), "pre", "code") == texts(text, "pre", "code") != []


def test_an_unclosed_comment_shows_and_leaves_code_alone():
    page = composed("<!-- open\n\n```\n<div>\n```\n\nrun <cmd>")
    assert texts(page, "p", "code") == ["<!-- open", "<div>\n", "run <cmd>"]


def test_whole_html_is_kept():
    text = "<details><summary>More</summary>\n\n<kbd>Ctrl</kbd><br>\n\nend</details>"
    assert composed(text).endswith(text)


def test_references_and_footnotes_stay_with_their_fragment():
    texts_ = [
        f"[a][1] [1][] x[^1]\n\n[1]: https://{n}.invalid\n\n[^1]: {n}" for n in ("one", "two")
    ]
    page = composed(*texts_, "[1] [^1]")
    addresses = [a.get("href") for a in dom(page).iter("a") if "//" in a.get("href")]
    assert addresses == ["https://one.invalid"] * 2 + ["https://two.invalid"] * 2
    assert [text.split()[0] for text in texts(page, "li")] == ["one", "two"]
    assert "[1] [^1]" in texts(page, "p")


def test_relative_links_lead_into_the_repository():
    page = html(composed("[a](../../guide.md#top) ![b](shot.png) [c](#here)"))
    assert f'href="{LINKS.web}/blob/cccccccccccc/docs/guide.md#top"' in page
    assert f'src="{LINKS.web}/raw/cccccccccccc/docs/releases/pending/shot.png"' in page
    assert 'href="#here"' in page


@pytest.mark.parametrize(
    "text",
    [
        *("Fixes #1", "closed: a/b#1", "**Resolves** #1", "fix\nGH-1", "Fi&#120;es #1", "(@you)"),
        *("fixes [it](https://h.invalid/a/b/issues/1)", "close https://h.invalid/a/b/issues/1"),
        *("@team/all", "&#64;you", "<div>@you</div>", "*a*@you", "\\@you"),
    ],
)
def test_keywords_and_mentions_are_split(text):
    shown = "".join(dom(defuse(text)).itertext())
    assert shown.count("\u200b") == 1
    assert shown.replace("\u200b", "") == "".join(dom(text).itertext())


@pytest.mark.parametrize(
    "text", ["a fix for #1", "a@b.invalid", "https://h.invalid/@you", "prefix #1"]
)
def test_other_text_is_not(text):
    assert defuse(text) == text


@settings(max_examples=400)
@given(hostile.fragments)
@example("`a\n@nobody `\n:-")
@example("`\n:-\n<b>\n`")
@example("> `a\n<b>\n`")
@example("[^1]: x`\n<b>\n`")
@example("b`<div>\n`a a|b\n-|-")
@example("text\n`<details>|x`\n-|-")
@example("http://a.invalid/b`<b> `")
@example("http://a.invalid/b\\<b>")
@example("<details>\n\ntext\n\n## Test plan\n\n</details>")
def test_no_fragment_reaches_past_itself(text):
    page = "\n\n".join(defuse(s.whole) for s in sections(text, "# Next\n\n[ref] [^1] plain"))
    whole = body.with_notes("theirs", page)
    assert not re.search(
        r"^---[ \t]*$|[\x00-\x08\x0b-\x1f\u202e]|is too large to|N_COMMIT_", whole, re.M
    )
    assert (whole.count(body.START), whole.count(body.END)) == (1, 1)
    assert body.with_notes(whole, "") == "theirs"
    tree = dom(whole)
    top = [(e.tag, e.text, len(e)) for e in tree if isinstance(e.tag, str) and e.tag != "section"]
    assert top[-3:] == [("h2", "Next", 0), ("p", "[ref] [^1] plain", 0), ("p", "theirs", 0)]
    assert not any(re.search(r"(?<!\w)@\w|\bFixes #", run) for run in prose(tree))


def test_the_largest_shrink_first_and_breaking_ones_last():
    parts = sections("---\ntype: breaking\n---\n" + "B" * 200, "M" * 500, "S" * 300)
    seen = []
    for limit in range(2500, 0, -10):
        text = compose.fit(parts, LINKS, lambda text, limit=limit: len(text) <= limit)
        assert len(text or "") <= limit
        state = text and "".join(re.findall(r"([BMS])\1{9,}", text) + re.findall(r"\d more", text))
        if state not in seen:
            seen.append(state)
    assert seen == ["BMS", "BS", "B", "", "1 more", "2 more", "3 more", None]


def test_one_giant_does_not_shrink_the_rest():
    parts = sections("---\ntype: breaking\n---\n" + "B" * 9000, "S" * 300)
    assert "S" * 300 in compose.fit(parts, LINKS, lambda text: len(text) < 1000)


@pytest.mark.parametrize(
    ("text", "route", "name"),
    [
        ("[a](<my shot.png>)", "blob", "my%20shot.png"),
        ('[a `](`](a\\_b.md "t](x")', "blob", "a_b.md"),
        ("[](\n a&amp;b.md)", "blob", "a&b.md"),
        ("![a][r]\n\n[r]: <my shot.png>", "raw", "my%20shot.png"),
        ('<img alt="src=x" SRC = "my shot.png">', "raw", "my%20shot.png"),
        ("see <a href=guide.md#top>it</a>", "blob", "guide.md#top"),
        ("<picture><source srcset='a.png 2x'></picture>", "raw", "a.png 2x"),
        ("> <video\n> poster='x'>\n\n<video src='a.mp4'></video>", "raw", "a.mp4"),
    ],
)
def test_every_spelling_of_a_relative_address(text, route, name):
    addresses = [
        element.get(key)
        for element in dom(composed(text)).iter()
        for key in ("href", "src", "srcset")
    ]
    expected = f"{LINKS.web}/{route}/cccccccccccc/docs/releases/pending/{name}"
    assert [address for address in addresses if address] == [expected]


def test_a_picture_in_a_link():
    page = html(composed("[![a](a.png)](b.md) <a href='https://h.invalid/?a&amp;b'>c</a>"))
    assert re.findall(r"/(blob|raw)/\S*/(\w\.\w+)", page) == [("blob", "b.md"), ("raw", "a.png")]
    assert "href='https://h.invalid/?a&amp;b'" in page


def typed(kind, title, text="text"):
    return f"---\ntype: {kind}\n---\n# {title}\n{text}"


def test_a_long_release_opens_with_its_titles():
    kinds = ("fix", "feat", "security", "docs", "major", "fix")
    notes = [typed(kind, f"Note {number}") for number, kind in enumerate(kinds)]
    page = composed(*notes)
    assert [element.tag for element in dom(page)][:3] == ["p", "ul", "h2"]
    assert texts(page, "li") == [
        *("Breaking: Note 4", "Security: Note 2", "Note 1", "Note 0", "Note 5", "Note 3")
    ]
    assert texts(page, "h2")[:3] == ["Breaking changes", "Security", "Features"]
    assert texts(composed(*notes[:3]), "li") == []
    assert len(texts(composed(*[typed("fix", "Long", "word " * 500)] * 3), "li")) == 3


@pytest.mark.parametrize("title", ["1. One", "``` x", "# x", "- - -", "<div>a</div>", "[a]: b"])
def test_a_title_stays_one_item_of_the_list(title):
    page = composed(*[f"---\ntitle: '{title}'\n---\ntext"] * 6)
    listed = [text.replace("\u200b", "") for text in texts(page, "li")]
    assert listed == texts(page, "h2")


def test_the_list_never_costs_a_note_or_a_breaking_text():
    notes = [typed("fix", f"A fix, number {n}", "x" * 400) for n in range(9)]
    parts = sections(typed("breaking", "Gone", "B" * 400), *notes)
    seen = []
    for limit in range(6000, 500, -20):
        text = compose.fit(parts, LINKS, lambda text, limit=limit: len(text) <= limit)
        assert len(text) <= limit
        seen.append(("In this release" in text, "BBB" in text, "more]" in text))
    assert list(dict.fromkeys(seen)) == [
        *((True, True, False), (False, True, False), (False, False, False), (False, False, True))
    ]


def test_a_root_package_with_no_name_gets_a_heading_in_words(repo, preview):
    repo.adopt({".": {"package-name": ""}, "a": {}})
    repo.add("root")
    repo.add("inner", package="a")
    assert texts(preview().json["markdown"], "h2") == ["General", "a"]
