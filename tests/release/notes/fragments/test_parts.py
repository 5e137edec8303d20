import pytest

from relhyg.release.notes.fragments import fragment, parts, titles
from tests.support.disk import write
from tests.support.page import composed, texts
from tests.support.repo import note

OPENING = "# Title\n\nNews.\n\n"


@pytest.mark.parametrize(
    "part",
    [
        *("## Breaking changes\n\nNone.", "### BREAKING CHANGES:\n- **N/A**", "## Migration"),
        *("## Migration steps\nNo migration required.", "Known caveats\n---\n_None known._"),
        *("## Migration / breaking changes\nNone", "## Breaking changes: None"),
        *("Breaking changes: None", "**Breaking changes:** none.\n**Migration**: not needed"),
        "## Upgrading\n### Breaking changes\nThere are no breaking changes.\n\n---",
        "## Test plan\n- [x] ran it\n### Unit\n```\n# ok\n```",
        "## Test plan\n- Migration: ran it on a copy",
        "## Breaking changes\n<!-- Say what\nbreaks. -->\nNone",
        "## Breaking changes\n\n<!-- Say what breaks. -->",
        "## Invariant Audit\n- 1 (init): not touched",
    ],
)
def test_what_users_need_not_read_is_left_out(part):
    assert composed(OPENING + part) == "## Title\n\nNews."
    assert texts(composed(f"{OPENING}{part}\n\n## Why\nSo."), "h3", "p") == ["News.", "Why", "So."]


@pytest.mark.parametrize(
    "part",
    [
        *("## Migration\nNone required. Old files are read in place.", "## Default timeout\nNone"),
        *("## Migration\n`None`", "## Backward compatibility\nNone", "## Now twice as fast"),
        *("```\nMigration: None\n```", "Migration: none\nof the flags move.", "- Security: none"),
        *(
            "> ## Test plan\n> quoted",
            "## Test plan runner\nIt is new.",
            "## Migration\n![](a.png)",
        ),
        "- Migration: none\n\n  Unless you pin it.",
    ],
)
def test_in_doubt_the_text_stays(part):
    shown = texts(composed(OPENING + part), "h3", "p", "li", "code")
    assert shown == texts(OPENING + part, "h2", "p", "li", "code")


def test_what_the_rest_needs_survives_a_cut():
    text = "[a] b[^1]\n\n## Test plan\nran\n\n[a]: https://h.invalid\n\n### Migration\nMove it."
    page = composed(f"{text}\n\n## Invariant audit\nfine\n\n[^1]: Footnote")
    assert all(kept in page for kept in ("https://h.invalid", "Move it.", "Footnote"))
    assert "ran" not in page and "fine" not in page
    assert "The only text." in composed("# Test plan\nThe only text.")


@pytest.mark.parametrize("line", ["BREAKING CHANGE: a is gone", "**Migration:** run a first"])
def test_a_line_for_users_does_not_go_with_the_section_above_it(line):
    page = composed(f"{OPENING}## Test plan\n\n- checked\n\n{line}\n")
    assert page.endswith(f"News.\n\n{line}")


def test_the_sections_for_reviewers_are_configurable(preview, project):
    text = f"{OPENING}## QA\nchecked\n## Test plan\nplanned"
    write(project, {note("a"): text, "relhyg.toml": '[notes]\nomit-sections = ["qa"]'})
    assert texts(preview().json["markdown"], "p") == ["News.", "planned"]


@pytest.mark.parametrize(
    ("text", "is_breaking"),
    [
        ("- The `old` flag is gone.", True),
        ("No longer runs on Node 16.", True),
        ("No support for Node 16.", True),
        ("None of the old flags work.", True),
        ("`None` is rejected.", True),
        ("None, except that the flag is gone.", True),
        ("This is not backward compatible.", True),
        ("None.", False),
        ("None\nThe default stays.", False),
        ("None. Purely additive and opt-in.", False),
        ("**None** \N{EM DASH} the default stays.", False),
        ("- None\n- The default stays", False),
        ("None for default configurations. Others see a prompt.", False),
        ("No API changes; the flag is new.", False),
        ("No user-facing breaking changes.", False),
        ("This is not a breaking change.", False),
        ("All changes are backward-compatible.", False),
    ],
)
@pytest.mark.parametrize("form", ["## Breaking changes\n\n{}", "**BREAKING CHANGE:** {}"])
def test_a_real_breaking_section_makes_the_note_breaking(form, text, is_breaking):
    written = OPENING + form.format(text)
    assert parts.is_breaking(fragment.parse("a.md", written.encode())) is is_breaking
    assert composed(written).startswith("## Breaking changes") is is_breaking
    assert composed(f"---\ntype: fix\n---\n{written}").startswith("## Fixes")


@pytest.mark.parametrize(("answer", "is_breaking"), [("", False), ("None", False), ("Gone.", True)])
def test_a_hint_from_a_template_is_no_answer(answer, is_breaking):
    written = f"{OPENING}## Breaking changes\n<!-- Say what breaks. -->\n{answer}"
    assert parts.is_breaking(fragment.parse("a.md", written.encode())) is is_breaking


@pytest.mark.parametrize(
    ("subject", "shown"),
    [
        ("fix(cli)!: keep the cache (#12)", "keep the cache"),
        ("Keep `a_*b*` in __init__.py <b> `", "Keep a_*b* in __init__.py <b> `"),
        ("feat: see [it](x) (#1) (#2)", "see [it](x)"),
    ],
)
def test_a_subject_as_a_title(subject, shown):
    assert texts(f"# {titles.from_subject(subject)}", "h1") == [shown]


@pytest.mark.parametrize(
    ("heading", "shown"),
    [
        ("feat(cli): add a flag", ["Features", "add a flag"]),
        ("fix!: drop a flag", ["Breaking changes", "drop a flag"]),
        ("CI: faster runs", ["CI: faster runs"]),
        ("graph: faster runs", ["graph: faster runs"]),
    ],
)
def test_a_heading_that_is_written_like_a_commit(heading, shown):
    assert texts(composed(f"# {heading}\ntext"), "h2", "h3") == shown
    read = fragment.parse("a.md", f"# {heading}".encode())
    assert parts.is_breaking(read) is ("Breaking changes" in shown)
