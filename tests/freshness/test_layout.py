"""How the report reads: uses, links, commands, and the shape of the table and the page."""

import shlex

import cmarkgfm
import html5lib
import pytest
from hypothesis import given
from hypothesis import strategies as st

from relhyg.cli.output import freshness_columns
from relhyg.cli.output.terminal import Text, width_of
from tests.support.disk import write
from tests.support.project import lock

NOTES = "https://github.com/acme/a/releases"


def publish(registry, name, **manifest):
    registry.publish_library(name, "1.0.0", days_old=900)
    registry.publish_library(name, "2.0.0", **manifest)


def rendered(relhyg):
    page = relhyg("freshness", "--format", "markdown").out
    html = cmarkgfm.github_flavored_markdown_to_html(page, cmarkgfm.Options.CMARK_OPT_UNSAFE)
    return html5lib.parse(html, namespaceHTMLElements=False)


def test_uses_and_prod(project, registry, freshness):
    library = {
        "name": "library",
        "version": "1.0.0",
        "dependencies": {"run": "1"},
        "optionalDependencies": {"maybe": "1"},
        "devDependencies": {"tool": "1", "tested": "1"},
        "peerDependencies": {"peer": "1", "tested": "1"},
    }
    application = {"private": True, "dependencies": {"served": "1"}}
    lock(project, {}, workspaces=["w/*"])
    write(project, {"w/library/package.json": library, "w/app/package.json": application})
    shipped = {"run": "runtime", "maybe": "runtime", "peer": "runtime"}
    assert freshness("--prod").column("use") == shipped
    assert not [request for request in registry.requests if "tool" in request.path]
    others = {"tool": "development", "tested": "development", "served": "private"}
    assert freshness().column("use") == shipped | others
    write(project, {"w/library/package.json": library | {"private": True}})
    assert freshness().column("use")["served"] == "runtime"


@pytest.mark.parametrize("columns", ["60", "200"])
@pytest.mark.parametrize("place", ["release", "top"])
def test_release_notes_are_linked(
    project, registry, relhyg, freshness, monkeypatch, columns, place
):
    repository = {"repository": {"url": "git+https://user:secret@github.com/acme/a.git"}}
    publish(registry, "a", **(repository if place == "release" else {}))
    if place == "top":
        registry.packuments["a"] |= repository
    lock(project, {"a": "1.0.0"})
    monkeypatch.setenv("COLUMNS", columns)
    assert freshness().column("release_notes") == {"a": NOTES}
    assert NOTES in relhyg("freshness").out
    assert [link.get("href") for link in rendered(relhyg).iter("a")] == [NOTES]


@pytest.mark.parametrize("url", ["javascript:alert(1)", "https://a.invalid/)<img/src=x>|[b](c"])
def test_an_advisory_stays_text(project, registry, relhyg, url):
    publish(registry, "a")
    registry.advise("a", "*", url=url, title="](x) <img src=x> | \x1b[2J\n# Big")
    lock(project, {"a": "1.0.0"})
    page = rendered(relhyg)
    assert not [*page.iter("img"), *page.iter("h1")]
    assert all(link.get("href").startswith("https://a.invalid/") for link in page.iter("a"))
    assert "\x1b" not in relhyg("freshness").out


@pytest.fixture
def many(project, registry):
    names = [f"@scope/{'long-' * (number % 18)}{number}" for number in range(24)]
    for name in names:
        publish(registry, name, repository="acme/a")
    canary = "1.0.0-canary-4f604941-20240830"
    lock(project, dict.fromkeys(names, "1.0.0") | {names[0]: canary}, workspaces=["**"])
    manifest = {
        "dependencies": dict.fromkeys(names[:4], "^1"),
        "devDependencies": dict.fromkeys(names[4:], "^1"),
    }
    folder = "packages/" + "deep/" * 9
    write(project, {"package.json": {"workspaces": [folder]}, f"{folder}package.json": manifest})
    return names


@pytest.mark.parametrize("columns", [80, 120])
def test_the_table_fits(many, relhyg, monkeypatch, columns):
    monkeypatch.setenv("COLUMNS", str(columns))
    table = relhyg("freshness").out.partition("\nTo take")[0]
    title, header, *lines = table.splitlines()
    assert title == "Past the threshold (24)"
    assert max(map(len, [header, *lines])) <= columns
    assert all(name in table.replace("\n", "") for name in many)
    assert ({"Wanted", "Where"} <= set(header.split())) == (columns == 120)


CELLS = ("Package", "Locked", "Wanted", "Latest", "Where", "Release notes")


@given(st.fixed_dictionaries(dict.fromkeys(CELLS, st.text("a/", min_size=8))), st.integers(60, 140))
def test_any_row_fits(cells, room):
    cells = {name: text * 5 for name, text in cells.items()} | {"Where": cells["Where"] + "語" * 30}
    cells |= {"Behind": "100 breaking !", "Age": "10.0y", "Bar": "#####", "Use": "runtime"}
    widths = freshness_columns.fit({name: width_of(text) for name, text in cells.items()}, room)
    row = {name: Text(text) for name, text in cells.items()}
    for parts in freshness_columns.laid_out(row, widths):
        assert width_of("".join(part.text for part in parts).rstrip()) <= room
    assert room < 120 or {"Wanted", "Where"} <= set(widths)


def test_the_page_shows_what_ships_and_folds_the_rest(many, relhyg):
    page = rendered(relhyg)
    (shown,) = page.findall("body/table/tbody")
    (folded,) = page.findall("body/details/table/tbody")
    assert (len(shown), len(folded)) == (4, 20)
    assert {mark.text for mark in shown.iter("strong")} == {"1\xa0major\xa0!"}


@pytest.mark.parametrize(
    ("written", "is_by_hand"),
    [("npm:a@^1", True), ("catalog:", True), ("next", False), ("*", False)],
)
def test_no_command_would_do_harm_or_nothing(project, registry, relhyg, written, is_by_hand):
    publish(registry, "a")
    lock(project, {"a": "1.0.0"}, {"a": written}, catalog={"a": "^1"})
    out = relhyg("freshness").out
    assert "a@" not in out
    assert out.endswith("then:\n  npm install\n") == is_by_hand


def test_a_folders_name_stays_one_word_in_a_command(project, registry, freshness):
    publish(registry, "a")
    lock(project, {"a": "1.0.0"})
    folder = "w/it's $(odd) `too`"
    manifest = {"dependencies": {"a": "^1"}}
    write(project, {"package.json": {"workspaces": ["w/*"]}, f"{folder}/package.json": manifest})
    command = freshness().json["commands"]["beyond_range"]
    assert command.endswith(f" --workspace {shlex.quote(folder)}")


def test_the_mark_is_explained_and_each_package_is_counted_once(project, registry, relhyg):
    publish(registry, "a")
    registry.publish_library("b", "1.0.0", deprecated="use a")
    lock(project, {"a": "1.0.0", "b": "1.0.0"})
    out = relhyg("freshness", "--max-minors", "1").out
    assert "! marks a breaking update, or over 1 minor version behind." in out
    assert "1 major, 1 current (1 also deprecated);" in out
