import pytest

from tests.support.disk import snapshot, write
from tests.support.repo import PENDING, note


@pytest.fixture
def lint(relhyg, project):
    def run(text, path=note("topic")):  # noqa: B008
        write(project, {path: text})
        return relhyg("notes", "lint", "--format", "json", path)

    return run


@pytest.mark.parametrize("title", ["Plain", 'Fix: "it" #1', "- 1.10", "größer"])
def test_new_starts_a_fragment_that_must_be_filled_in(relhyg, preview, project, title):
    assert relhyg("notes", "new", "topic", "--title", title, "--type", "feat").code == 0
    assert preview().titles == [title]
    assert relhyg("notes", "lint", "--format", "json").rules == ["template"]
    before = snapshot(project)
    assert relhyg("notes", "new", "topic").code == 2
    assert snapshot(project) == before


@pytest.mark.parametrize(
    "arguments", [["../x"], ["My Note"], ["readme"], ["v1.2.3"], ["a", "--type=x"]]
)
def test_new_refuses(relhyg, project, arguments):
    assert (relhyg("notes", "new", *arguments).code, snapshot(project)) == (2, {})


def test_new_uses_the_current_package(relhyg, repo, monkeypatch):
    repo.adopt({".": {}, "a": {}})
    monkeypatch.chdir(repo.path / "a")
    relhyg("notes", "new", "topic")
    assert (repo.path / note("topic", "a")).exists()


@pytest.mark.parametrize(
    "text",
    [
        *("Just a line.", "- a list", "# Node 20.1.0 is needed", "---\n\nA rule.", "```\n```"),
        "---\npr: 12\n'@team/a': patch\ntags: [a, b]\n---\ntext",
        "`<!--` `<cmd>`\n\n- ```\n  x\n  ```\n\n<!-- prettier-ignore -->\n[a]\n\n[A]: https://h.invalid",
        "\U0001f468\u200d\U0001f4bb\r\n".encode("utf-16"),
    ],
)
def test_free_form_passes(lint, text):
    result = lint(text)
    assert (result.code, result.rules) == (0, [])


@pytest.mark.parametrize(
    ("text", "rule", "line"),
    [
        (" \n", "empty", 1),
        ("---\ntype: fix\n---\n", "empty", 1),
        ("---\ntype: fix\ntitle: a: b\n---\ntext", "front-matter", 3),
        ("---\ntitle: a\n\ntext", "front-matter", 1),
        ("---\ntitle: a\ntype: braking\n---\ntext", "front-matter", 3),
        ("---\ntype: fix\n---\n\n## [1.2.3] - 2026-01-31\ntext", "version-heading", 5),
        ("a\n\n```js\ncode", "unclosed", 3),
        ("a\n\n> ```\n> code\n\nb", "unclosed", 3),
        ("a\n\n<!-- open\n\nb", "unclosed", 3),
        ("a\nb <!-- open", "unclosed", 2),
        ("a\n<!-- secret -->", "hidden-text", 2),
        ("a\nb\u202ec", "hidden-text", 2),
        ("a\n\n[//]: # (secret)", "hidden-text", 3),
        (b"a\ncaf\xe9", "unreadable", 2),
    ],
)
def test_findings(lint, text, rule, line):
    result = lint(text)
    assert (result.code, result.rules, result.json["findings"][0]["line"]) == (1, [rule], line)


@pytest.mark.parametrize(
    ("path", "rule"),
    [(note("My_Note"), "name"), (f"{PENDING}/sub/a.md", "place"), (note("a", "other"), "place")],
)
def test_names_and_places(lint, path, rule):
    assert lint("text", path).rules == [rule]


def test_annotations_and_summary_hold_a_name_as_text(relhyg, project, tmp_path, monkeypatch):
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(tmp_path / "summary"))
    write(project, {note("a,b%[c]"): "text"})
    out = relhyg("notes", "lint", "--format", "github").out
    assert out.startswith(f"::error file={PENDING}/a%2Cb%25[c].md,line=1,title=name::")
    assert "a,b%\\[c\\].md" in (tmp_path / "summary").read_text()


def test_types_are_configurable(preview, project):
    typed = {note(kind): f"---\ntype: {kind}\n---\ntext" for kind in ("fix", "security")}
    write(project, {**typed, "relhyg.toml": '[notes.types]\nsecurity = "Safety"\nfix = "Repairs"'})
    assert preview().json["markdown"].startswith("## Safety\n\n### security\n\ntext\n\n## Repairs")
