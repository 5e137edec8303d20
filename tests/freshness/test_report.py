import json

import pytest

from tests.support.disk import write
from tests.support.project import lock


@pytest.fixture
def aged(project, registry):
    """Each package is locked at 1.5.0."""
    latest = {
        "same": "1.5.0",
        "patch": "1.5.2",
        "five": "1.10.0",
        "six": "1.11.0",
        "major": "2.0.0",
    }
    for name, version in latest.items():
        registry.publish_library(name, "1.5.0", days_old=400)
        registry.publish_library(name, version, days_old=35)
    lock(project, dict.fromkeys(latest, "1.5.0"))


@pytest.mark.parametrize("small_routes", [True, False])
def test_distances(aged, registry, freshness, small_routes):
    registry.has_small_routes = small_routes
    result = freshness()
    fields = ("state", "wanted", "minors_behind", "days_behind")
    assert {row["name"]: tuple(map(row.get, fields)) for row in result.json["dependencies"]} == {
        "same": ("current", "1.5.0", 0, 0),
        "patch": ("patch", "1.5.2", 0, 365),
        "five": ("minor", "1.10.0", 5, 365),
        "six": ("minor", "1.11.0", 6, 365),
        "major": ("major", "1.5.0", None, 365),
    }
    places = [(f["severity"], f["path"], f["line"]) for f in result.json["findings"]]
    assert (result.code, places) == (
        0,
        [("notice", "package.json", 7), ("notice", "package.json", 6)],
    )


def test_thresholds_selection_and_ignoring(aged, project, freshness):
    assert freshness("--fail-on", "behind").code == 1
    assert freshness("--fail-on", "deprecated", "--fail-on", "unknown").code == 0
    assert freshness("--fail-on", "behind", "--only", "s*", "--max-minors", "6").code == 0
    assert freshness("--only", "none").rules == ["only"]
    write(
        project,
        {"relhyg.toml": '[freshness]\nfail-on = ["behind"]\nignore."{six,major}" = "later"'},
    )
    assert (freshness().code, freshness().column("ignored")["six"]) == (0, "later")
    assert freshness("--max-minors", "4").code == 1


def test_the_table_puts_the_worst_first(aged, relhyg):
    table, summary, commands = relhyg("freshness").out.split("\n\n")
    names = [line.split()[0] for line in table.splitlines()]
    assert names == ["Package", "major", "six", "five", "patch"]
    assert summary.splitlines()[1] == "1 major, 2 minor, 1 patch, 1 current; 4.0 years behind."
    assert commands.splitlines()[1::2] == ["  npm update", '  npm install "major@^2.0.0"']


def test_odd_metadata(project, registry, freshness):
    for name in ("ahead", "undated", "untagged", "withdrawn"):
        registry.publish_library(name, "1.0.0")
        registry.publish_library(name, "1.1.0", tag="next" if name == "ahead" else "latest")
    del registry.packuments["undated"]["time"]
    registry.packuments["untagged"]["dist-tags"] = {}
    lock(project, {"ahead": "1.1.0", "undated": "1.0.0", "untagged": "1.0.0", "withdrawn": "1.0.5"})
    result = freshness()
    assert list(result.column("state").values()) == ["current", "minor", "minor", "minor"]
    assert list(result.column("days_behind").values()) == [0, None, 0, None]


def test_a_deprecation_shows_as_text_even_when_up_to_date(project, registry, relhyg, freshness):
    registry.publish_library("old", "1.0.0", deprecated="use <b> | @you\n::error::x\x1b[2J")
    lock(project, {"old": "1.0.0"})
    assert (freshness().column("state"), freshness().rules) == ({"old": "current"}, ["deprecated"])
    assert "use \\<b\\> \\| @&#8203;you" in relhyg("freshness", "--format", "markdown").out
    out = relhyg("freshness", "--format", "github").out
    assert "\x1b" not in out
    (command,) = [line for line in out.splitlines() if line.lstrip().startswith("::")]
    assert command.startswith("::notice file=package.json,line=3,title=deprecated::")


@pytest.mark.parametrize(
    ("files", "latest"),
    [
        ({".npmrc": "min-release-age=3"}, "1.1.0"),
        ({".npmrc": "min-release-age=3\nmin-release-age-exclude[]=@s/*"}, "1.2.0"),
        ({"pnpm-workspace.yaml": "minimumReleaseAge: 4320"}, "1.1.0"),
        (
            {
                "pnpm-workspace.yaml": "minimumReleaseAge: 99999\n"
                "minimumReleaseAgeExclude: ['@s/a@1.1.0']"
            },
            "1.1.0",
        ),
        ({".yarnrc.yml": 'npmMinimalAgeGate: "${AGE:-3d}"'}, "1.1.0"),
        ({"bunfig.toml": "[install]\nminimumReleaseAge = 259200"}, "1.1.0"),
        ({".yarnrc.yml": "npmMinimalAgeGate: 2w"}, "1.0.0"),
        (
            {".yarnrc.yml": "npmMinimalAgeGate: 2w\nnpmScopes:\n  s:\n    npmMinimalAgeGate: 3d"},
            "1.1.0",
        ),
        ({"manager": "pnpm@11.0.0"}, "1.1.0"),
        ({"manager": "pnpm@10.30.0"}, "1.2.0"),
    ],
)
def test_minimum_release_age(project, registry, freshness, files, latest):
    for version, days in (("1.0.0", 100), ("1.1.0", 10), ("1.2.0", 0)):
        registry.publish_library("@s/a", version, days_old=days)
    manifest = {"dependencies": {"@s/a": "^1"}, "packageManager": files.get("manager")}
    write(project, {"package.json": manifest, **files})
    result = freshness()
    assert result.column("latest") == result.column("wanted") == {"@s/a": latest}


def test_declared_support(project, registry, freshness):
    for name, version in (("peer", "3.0.0"), ("opencode-ai", "1.19.5"), ("@opencode/cli", "2.2.5")):
        registry.publish_library(name, version)
    lock(project, {}, {"peer": "^2"}, "peerDependencies", engines={"opencode": "^1.3"})
    result = freshness("--fail-on", "unknown")
    assert (result.code, result.rules) == (0, ["support", "support"])
    assert "@opencode/cli, 2.2.5" in result.json["findings"][1]["message"]


def test_a_failed_look_up_of_the_host_shows(project, registry, relhyg):
    lock(project, {}, engines={"opencode": ">=1"})
    assert "opencode-ai could not be checked" in relhyg("freshness").out


def test_an_early_stop_is_annotated(project, relhyg):
    assert relhyg("freshness", "--format", "github").out.startswith(
        "::error title=relhyg::there is"
    )


def test_vendored_pins(project, registry, freshness):
    registry.publish_library("sdk", "2.9.0")
    pins = [
        'package = "sdk"\nfile = "src/**/*.ts"',
        "package = 'sdk'\nfile = 'VERSION'\npattern = '^copy of (.+)$'",
        'package = "sdk"\nfile = "../outside"',
    ]
    files = {
        "src/a/b.ts": "// @other/sdk@1.0.0\n// From sdk@2.0.3.",
        "VERSION": "copy of 2.9.0\r\n",
    }
    settings = "".join(f"[[freshness.pins]]\n{pin}\n" for pin in pins)
    write(
        project, {**files, "../outside": "sdk@1.0.0", "package.json": {}, "relhyg.toml": settings}
    )
    result = freshness()
    rows = [(row["path"], row["line"], row["state"]) for row in result.json["dependencies"]]
    assert rows == [("src/a/b.ts", 2, "minor"), ("VERSION", 1, "current")]
    assert result.rules == ["lockfile", "pin-missing", "behind"]


@pytest.mark.parametrize("kind", ["comments", "issues"])
def test_publishing_keeps_one_up_to_date(aged, github, relhyg, tmp_path, monkeypatch, kind):
    event = {"pull_request": {"number": 7}} if kind == "comments" else {"schedule": "x"}
    monkeypatch.setenv("GITHUB_EVENT_PATH", str(write(tmp_path, {"e": json.dumps(event)}) / "e"))
    stranger = {
        "user": {"type": "User", "login": "other"},
        "issue": "7" if kind == "comments" else None,
    }
    github.add(kind, body="<!-- relhyg:freshness . -->", **stranger)
    for flags in ((), (), ("--only", "six")):
        assert relhyg("freshness", "--publish", *flags).code == 0
    assert [request.method for request in github.writes] == ["POST", "PATCH"]
    assert "| six |" in github.stores[kind][1]["body"]
    github.can_write = False
    result = relhyg("freshness", "--publish")
    assert (result.code, result.err[:8]) == (0, "warning:")


def test_a_long_report_is_cut_to_fit(project, github, relhyg):
    lock(project, {f"{'long-' * 30}{n}": "1.0.0" for n in range(500)})
    relhyg("freshness", "--publish")
    body = github.stores["issues"][0]["body"]
    assert body.endswith("for all of it.")
    assert body.count("<details>") == body.count("</details>") == 1
