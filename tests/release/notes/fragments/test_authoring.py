import pytest

from relhyg.release.notes.fragments.fragment import PLACEHOLDER
from relhyg.settings import CheckPrSettings
from tests.support.disk import snapshot, write
from tests.support.repo import CONFIG, PENDING, note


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
    assert result.code == 0
    assert set(result.rules) <= {"title"}


@pytest.mark.parametrize(
    ("text", "rule", "line"),
    [
        (" \n", "empty", 1),
        ("---\ntype: fix\n---\n", "empty", 1),
        ("---\ntype: fix\ntitle: a: b\n---\ntext", "front-matter", 3),
        ("---\ntitle: a\ntpye: fix\n---\ntext", "front-matter", 3),
        ("---\ntpye: patch\n---\ntext", "front-matter", 2),
        ("---\nTitel: a\n---\ntext", "front-matter", 2),
        ("---\npakage: a\n---\ntext", "front-matter", 2),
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
    found = [(each["rule"], each["line"]) for each in result.json["findings"]]
    assert (result.code, [each for each in found if each[0] != "title"]) == (1, [(rule, line)])


@pytest.mark.parametrize(
    ("path", "rule"),
    [(note("My_Note"), "name"), (f"{PENDING}/sub/a.md", "place"), (note("a", "other"), "place")],
)
def test_names_and_places(lint, path, rule):
    assert lint("# Title", path).rules == [rule]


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


@pytest.mark.parametrize(
    ("text", "rules"),
    [
        ("Just text.", ["title"]),
        ("## What changed\ntext", ["title"]),
        ("<!-- prettier-ignore -->\n## Faster\n## Why\ntext", []),
        ("---\ntitle: Faster\ndate: today\ntime: now\nsubtitle: b\npage: 2\n---", []),
    ],
)
def test_a_missing_title_is_a_warning(lint, text, rules):
    result = lint(text)
    assert (result.code, result.rules) == (0, rules)


@pytest.mark.parametrize(
    "word",
    [
        *CheckPrSettings().title_types,
        *("Added", "Changed", "Deprecated", "Removed", "Fixed", "Security"),
        *("fix(cli)", "feat(cli)!", "i18n", "infra"),
    ],
)
@pytest.mark.parametrize("own_types", ["", '[notes.types]\nnews = "News"'])
def test_types_that_other_conventions_have(lint, relhyg, project, word, own_types):
    config = {"packages": {".": {}}, "changelog-sections": [{"type": "i18n"}]}
    settings = f'[check-pr]\ntitle-types = ["infra"]\n{own_types}'
    write(project, {CONFIG: config, "relhyg.toml": settings})
    assert lint(f"---\ntype: {word}\n---\n# Title").rules == []
    assert relhyg("notes", "new", "other", "--type", word).code == 0


def test_instructions_are_not_fragments_but_a_note_about_agents_is(relhyg, preview, project):
    names = ("AGENTS.md", "CLAUDE.md", "CLAUDE.local.md", "Gemini.md", "CONTRIBUTING.md")
    others = ("README.de.md", "_template.md", "copilot-instructions.md", "CODEOWNERS")
    write(project, {f"{PENDING}/{name}": "text" for name in (*names, *others)})
    write(project, {note("agents"): "# Agents"})
    assert (preview().titles, relhyg("notes", "lint").code) == (["Agents"], 0)


@pytest.mark.parametrize(
    ("packages", "names", "owners"),
    [
        ("abc", ["a"], ["a"]),
        ("abc", ["@team/a", "A"], ["a"]),
        ("abc", ["a", "b"], ["."]),
        (".abc", ["a", "b"], ["a", "b"]),
    ],
)
def test_new_for_named_packages(relhyg, preview, repo, packages, names, owners):
    repo.adopt({name: {} for name in packages})
    result = relhyg("notes", "new", "topic", *(f"--package={name}" for name in names))
    assert result.out.replace("\\", "/").split() == [note("topic", owner) for owner in owners]
    assert preview("--package", "a").titles == ["Topic"]
    assert preview("--package", "c").titles == []


def test_new_writes_for_all_packages_or_none(relhyg, repo):
    repo.adopt({".": {}, "a": {}, "b": {}}).add("topic", package="b")
    for other in ("b", "unknown"):
        assert relhyg("notes", "new", "topic", "--package=a", "--package", other).code == 2
    assert repo.git("status", "--porcelain") == ""


@pytest.mark.parametrize(
    ("matter", "folder", "rules"),
    [
        ("package: a", "a", []),
        ("package: b", "a", ["package"]),
        ('"@team/b": minor', "a", ["package"]),
        ("package: a", ".", ["package"]),
        ("type: fix", "hidden", ["package"]),
        ("type: fix", "carried", []),
    ],
)
def test_a_note_that_will_not_appear_where_expected(lint, repo, matter, folder, rules):
    skipped = {"skip-github-release": True}
    root = {"exclude-paths": ["hidden"]}
    repo.adopt({".": root, "a": {}, "b": {}, "hidden": skipped, "carried": skipped})
    result = lint(f"---\n{matter}\n---\n# Title", note("topic", folder))
    assert (result.code, result.rules) == (0, rules)


def test_the_template_tells_of_types_and_preview_warns_until_it_is_filled_in(relhyg, project):
    relhyg("notes", "new", "topic")
    text = (project / note("topic")).read_text()
    assert "`type:` with one of breaking, security, feature, fix, other" in text
    untouched = relhyg("notes", "preview")
    assert untouched.code == 0
    assert f"warning: {note('topic')}" in untouched.err

    write(project, {note("topic"): text.replace(PLACEHOLDER, "It starts faster.")})
    written = relhyg("notes", "preview")
    assert (written.err, "type" in written.out) == ("", False)
    assert relhyg("notes", "lint", "--format", "json").rules == []
