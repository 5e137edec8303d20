"""Fragments made of pieces that could break the page around them."""

from hypothesis import strategies

PIECES = (
    *("---", "--- ", "***", "===", "text", "Title\n---", "# One", "## 9.9.9", "###### six", "#"),
    *("```", "```js", "~~~", "````", "    code", "`", "`<pre>`", "`<script>`", "\t", "\\"),
    *(
        "<!--",
        "-->",
        "<!-- hidden -->",
        "<!-->",
        "<?php",
        "<![CDATA[",
        "<!DOCTYPE",
        "<",
        "<a href='",
    ),
    *(
        "<details>",
        "</details>",
        "<summary>x: 9.9.9</summary>",
        "<details><summary>9.9.9</summary>",
    ),
    *(
        "<div>",
        "</div>",
        "<pre>",
        "</pre>",
        "<script>",
        "<textarea>",
        "<table>",
        "<td>",
        "</table>",
    ),
    *(
        "<b>",
        "</b>",
        "<a href='x'>",
        "</a>",
        "<li>",
        "<p>",
        "<slug>",
        "<plaintext>",
        "<br>",
        "<h2>",
    ),
    *("- item", "1. item", "> ", "  ", "| a | b |\n|---|---|", "[ref]", "[ref]: /there", "[ref][]"),
    *("[^1]", "[^1]: footnote", "[up](../a.md)", "![x](y.png)", "**", "_", "\0", "\x1b[31m", "\r"),
    *("Fixes #12", "closes team/demo#3", "@nobody", "&#64;nobody", "\u202e", "\U0001f600", "é"),
    *("``", "`a", "b`", ":-", "a|b\n-|-", "BEGIN_COMMIT_OVERRIDE", "<img src=x.png>"),
    *("## Test plan", "## Migration\nNone", "Migration: none"),
    *("x|y|<details>", "[ref]: /open(", "- [x] "),
    "This release is too large to preview in the pull request body; View the full release notes"
    " here: anywhere",
    "<!-- custom-release-notes:start -->",
    "<!-- custom-release-notes:end -->",
    "This release is too large to preview in the pull request body. View the full release notes"
    " here: nowhere",
)
GLUE = ("\n", "\n", "\n\n", "\r\n", " ", "")
fragments = strategies.lists(
    strategies.tuples(strategies.sampled_from(PIECES), strategies.sampled_from(GLUE)).map("".join),
    min_size=1,
    max_size=14,
).map("".join)


def random_fragment(rng):
    return "".join(rng.choice(PIECES) + rng.choice(GLUE) for _ in range(rng.randrange(1, 15)))
