"""What check-pr says of a pull request, beside what the real release-please does with it."""

import html
import itertools
import json
import random
import re
import subprocess
from pathlib import Path

import pytest

from relhyg.release.checks.pull_request import commits
from tests.real import install, sample_project
from tests.real.release_please import ReleasePlease, ReleasePleaseError
from tests.support.disk import write
from tests.support.repo import CONFIG, MANIFEST, note

RELEASE_TYPES = """
    bazel dart dotnet-yoshi elixir expo go go-librarian go-yoshi helm java java-backport java-bom
    java-lts java-yoshi java-yoshi-mono-repo krm-blueprint maven node node-librarian ocaml php
    php-yoshi python python-librarian r ruby ruby-yoshi rust salesforce sfdx simple terraform-module
"""
# Each place for a version gets a number of its own, so a missing one shows where a release wrote.
NUMBERED = re.compile(r"0\.0\.9\d{3}")


@pytest.fixture
def real():
    with ReleasePlease() as instance:
        yield instance


@pytest.fixture
def check(repo, relhyg):
    """Returns the findings of some rules for a pull request with these files."""

    def run(files, rules, *flags):
        repo.git("switch", "--quiet", "--force-create", "topic", "main")
        repo.commit("wip", files)
        result = relhyg("check-pr", "--format", "json", *flags)
        repo.git("switch", "--quiet", "main")
        assert result.code in (0, 1), result.err
        return [finding for finding in result.json["findings"] if finding["rule"] in rules]

    return run


def node(*arguments, feed=""):
    command = ["node", *arguments, install.tool("release-please")]
    done = subprocess.run(command, input=feed, text=True, stdout=subprocess.PIPE, check=True)
    return json.loads(done.stdout)


def numbered(files):
    numbers = itertools.count(9000)
    return {
        path: re.sub("<V>", lambda _: f"0.0.{next(numbers)}", text) for path, text in files.items()
    }


def assert_guards_what_is_written(repo, real, check, relhyg, files):
    def flagged(edits):
        return {finding["path"] for finding in check(edits, ["release-owned"])}

    (pull,) = real.pull_requests(repo)
    assert flagged(pull["files"]) == set(pull["files"])

    # All else is the author's: other files, and the other versions in the same files.
    written = {}
    innocent = {}
    for path, text in files.items():
        kept = NUMBERED.findall(pull["files"].get(path, text))
        written[path] = [each for each in NUMBERED.findall(text) if each not in kept]
        for version in kept:
            text = text.replace(version, "7.7.7")
        if path not in pull["files"]:
            innocent[path] = text + "\n"
        elif kept:
            innocent[path] = text
    assert flagged(innocent) == set()

    # Each written place is guarded by itself.
    for index in range(max(map(len, written.values()))):
        edits = {}
        for path, versions in written.items():
            if index < len(versions):
                edits[path] = files[path].replace(versions[index], "7.7.7")
        assert flagged(edits) == set(edits)

    # Once they are released, the same edits may be merged back into another branch.
    repo.git("branch", "develop")
    assert real.merge(repo, pull)
    result = relhyg("check-pr", "--base", "develop", "--title", "chore: merge", "--format", "json")
    assert result.json["findings"] == []


def test_the_release_types_are_all_that_it_has():
    listed = node("-p", "JSON.stringify(require(process.argv[1]).getReleaserTypes())")
    assert listed == RELEASE_TYPES.split()


@pytest.mark.parametrize("release_type", RELEASE_TYPES.split())
def test_the_files_of_each_release_type(repo, real, check, relhyg, release_type):
    rng = random.Random(release_type)
    options = {"release-type": release_type, "component": "demo-kit", "skip-snapshot": True}
    optional = {
        "changelog-path": "HISTORY.md",
        "skip-changelog": True,
        "version-file": "chosen/version",
    }
    options |= {key: value for key, value in optional.items() if rng.random() < 0.3}
    folder = rng.choice([".", "packages/kit"])
    if release_type in ("php-yoshi", "java-yoshi-mono-repo"):
        folder = "."
    files = release_sample(repo, folder, options)
    assert_guards_what_is_written(repo, real, check, relhyg, files)


@pytest.mark.parametrize("seed", range(8))
def test_extra_files(repo, real, check, relhyg, seed):
    """Between them, the seeds try each entry at the root and in a package's folder."""
    entries = list(sample_project.EXTRA_FILES)
    random.Random(seed // 4).shuffle(entries)
    options = {
        "release-type": "simple",
        "component": "demo-kit",
        "extra-files": entries[seed % 4 :: 4],
    }
    if seed >= 4:
        options["date-format"] = "%d/%m/%Y"
    files = release_sample(repo, "." if seed < 4 else "packages/kit", options)
    assert_guards_what_is_written(repo, real, check, relhyg, files)


def release_sample(repo, folder, options):
    """Releases the sample project as 1.2.3, and then merges a breaking change."""
    prefix = "" if folder == "." else f"{folder}/"
    files = {prefix + path: text for path, text in sample_project.IN_PACKAGE.items()}
    files |= {path: text.replace("PATH", folder) for path, text in sample_project.AT_ROOT.items()}
    files = numbered(files)
    own = {CONFIG: {"packages": {folder: options}}, MANIFEST: {folder: "1.2.3"}}
    repo.commit("chore: start", files | own)
    separator = "/" if options["release-type"].startswith("ruby") else "-"
    repo.git("tag", f"demo-kit{separator}v1.2.3")
    repo.merge({f"{prefix}module/code.go": "x"}, subject="feat!: change")
    return files


WORKSPACES = {
    "node": {
        "a/package.json": '{"name": "a", "version": "1.2.3"}',
        "b/package.json": (
            '{"name": "b", "version": "1.2.3", "dependencies": {"a": "^1.2.3", "x": "<V>"}}'
        ),
        "package-lock.json": (
            '{"lockfileVersion": 3, "packages": {"": {}, "a": {"name": "a", "version": "<V>"},'
            ' "node_modules/x": {"version": "<V>"}}}'
        ),
    },
    "rust": {
        "Cargo.toml": '[workspace]\nmembers = ["a", "b"]\n',
        "a/Cargo.toml": '[package]\nname = "a"\nversion = "1.2.3"\n',
        "b/Cargo.toml": (
            '[package]\nname = "b"\nversion = "1.2.3"\n'
            '[dependencies]\na = { path = "../a", version = "<V>" }\nx = "<V>"\n'
        ),
        "Cargo.lock": "".join(f'[[package]]\nname = "{n}"\nversion = "<V>"\n' for n in "abx"),
    },
}


@pytest.mark.parametrize(("release_type", "plugin"), [("node", "node"), ("rust", "cargo")])
def test_workspace_plugins(repo, real, check, relhyg, release_type, plugin):
    files = numbered(WORKSPACES[release_type])
    config = {"release-type": release_type, "plugins": [f"{plugin}-workspace"]}
    own = {
        CONFIG: config | {"packages": {"a": {}, "b": {}}},
        MANIFEST: dict.fromkeys("ab", "1.2.3"),
    }
    repo.commit("chore: start", files | own)
    repo.git("tag", "a-v1.2.3")
    repo.git("tag", "b-v1.2.3")
    repo.merge({"a/code": "x"}, subject="feat!: change")
    assert_guards_what_is_written(repo, real, check, relhyg, files)


def release_packages(repo, names, version="1.2.3", **options):
    repo.adopt({name: {} for name in names}, **options)
    repo.commit("chore: release", {MANIFEST: dict.fromkeys(names, version)})
    for name in names:
        repo.git("tag", f"{name}-v{version}")
    return repo.head


def undo_releases(repo, start):
    repo.git("reset", "--quiet", "--hard", start)
    later = repo.git("tag", "--no-merged", "HEAD").split()
    if later:
        repo.git("tag", "--delete", *later)


SUBJECTS = [
    *("`<script>`", "`<details>`", "`<pre>`", "`Promise<T>`", "`a <b c`", "<script>", "<details>"),
    *("`<br>`", "`<Foo />`", "`<b>x</b>`", "`<!-- x -->`", "`<style/>`", "`</details>`"),
    *("`a < b`", "`a<b`", "`Map<K, V>`", "`x => y`", "node >=18 <22", "`--flag`", "f(g(x))", "---"),
]


@pytest.mark.parametrize("shape", ["grouped", "separate", "single"])
def test_titles(repo, real, check, shape):
    # A tag that is harmless by itself loses a release once the body has it twice, as it has here.
    names = {"grouped": "abc", "separate": "ab", "single": "a"}[shape]
    start = release_packages(repo, names, **{"separate-pull-requests": shape != "grouped"})
    rng = random.Random(shape)
    titles = [f"fix: handle {subject} well" for subject in SUBJECTS]
    if shape != "grouped":
        titles = titles[:4] + titles[5:7]
    for prefix in ("feat(ui)!", "docs", "chore!", "fix(<T>)"):
        titles += [f"{prefix}: handle {each} well" for each in rng.sample(SUBJECTS[:7], 2)]

    verdicts = set()
    for title in titles:
        files = {f"{name}/code": "x" for name in names}
        said = [finding["severity"] for finding in check(files, ["title"], "--title", title)]
        repo.merge(files, subject=title)
        happened = harm_to_release(repo, real, len(names))
        undo_releases(repo, start)
        assert said == happened, title
        verdicts.add(tuple(happened))
    assert verdicts >= {(), ("error",)}


def harm_to_release(repo, real, package_count):
    """An error if a release is lost or runs into the next, and a warning if it loses words."""
    pulls = real.pull_requests(repo)
    releases = []
    try:
        for pull in pulls:
            releases += real.merge(repo, pull)
    except ReleasePleaseError:
        return ["error"]
    if pulls and len(releases) < package_count:
        return ["error"]
    texts = {release["path"]: html.unescape(release["notes"]) for release in releases}
    for text in texts.values():
        if "</details>" in text or text.count("/compare/") > 1:
            return ["error"]
    for path, text in texts.items():
        changelog = html.unescape((repo.path / path / "CHANGELOG.md").read_text())
        if any(line not in text for line in changelog.split("\n") if line.startswith("* ")):
            return ["warning"]
    return []


LINES = [
    *("", "", "", "", "## Summary", "Plain words (with (nested) ones).", "- `f(g(x))` is fixed"),
    *(
        "f(g(x)) is fixed",
        "`f(g(x))`",
        "call(",
        "  call(a(b))",
        "call(a) and b(c(d))",
        "f()",
        "f()(",
    ),
    *("[link](a_(b))", "[link](a)", "![picture](a_(b))", "(a(b))", "a:b(c(d))", "é(\u00a0(", "```"),
    *(
        "Closes #12",
        "Refs: x",
        "Signed-off-by: A (b(c))",
        "fix(a): more",
        "feat!: more",
        "fix: more",
    ),
    *("BREAKING CHANGE: gone", "BREAKING-CHANGE: gone", "a BREAKING-CHANGE: gone", "\tmore"),
    *(
        "BREAKING CHANGES: gone",
        "a BREAKING CHANGE: gone",
        "Release-As: 3.0.0",
        "release-as: 3.0.0",
    ),
    *("BEGIN_COMMIT_OVERRIDE", "END_COMMIT_OVERRIDE", "BEGIN_NESTED_COMMIT", "END_NESTED_COMMIT"),
]


def random_body(rng):
    return rng.choice(["\n", "\r\n"]).join(rng.choices(LINES, k=rng.randint(1, 6)))


def test_messages_are_read_as_its_parser_reads_them():
    rng = random.Random(0)
    bodies = [random_body(rng) for _ in range(5000)]
    pairs = [(f"{rng.choice(['fix', 'feat(a)!'])}: it\n\n{body}", body) for body in bodies]
    answers = node(Path(__file__).with_name("parse_commits.cjs"), feed=json.dumps(pairs))

    outcomes = set()
    for (message, body), found in zip(pairs, answers, strict=True):
        entries = commits.entries(commits.override_in(body) or message)
        ours = (
            any(entry.subject == "it" for entry in entries),
            any(entry.breaking_note is not None for entry in entries),
            any(entry.sets_version for entry in entries),
        )
        theirs = (
            any(commit["subject"] == "it" for commit in found),
            any(commit["breaks"] for commit in found),
            any(commit["setsVersion"] for commit in found),
        )
        assert ours == theirs, message
        outcomes.add(theirs)
    assert len(outcomes) >= 6


def test_a_warning_means_that_the_squashed_commit_is_dropped(repo, real, check, tmp_path):
    start = release_packages(repo, "a")
    rng = random.Random(1)
    outcomes = set()
    for _ in range(20):
        body = "\n".join(rng.sample(LINES[:24], 3))
        file = write(tmp_path, {"body": body}) / "body"
        said = check({"a/code": "x"}, ["commit-message"], "--title", "fix: it", "--body-file", file)
        repo.commit(f"fix: it (#1)\n\n{body}".replace("## ", ""), {"a/code": "x"})
        is_dropped = not real.pull_requests(repo)
        undo_releases(repo, start)
        assert bool(said) == is_dropped, body
        outcomes.add(is_dropped)
    assert outcomes == {True, False}


@pytest.mark.parametrize(
    ("version", "options"),
    [
        ("1.2.3", {}),
        ("0.2.3", {"bump-minor-pre-major": True}),
        ("0.2.3", {"bump-minor-pre-major": True, "bump-patch-for-minor-pre-major": True}),
        ("1.2.3", {"versioning": "always-bump-minor"}),
    ],
)
def test_a_breaking_note_passes_only_with_a_breaking_bump(
    repo, real, check, tmp_path, version, options
):
    start = release_packages(repo, "a", version, **options)
    files = {"a/code": "x", note("gone", "a"): "---\ntype: breaking\n---\n# Gone\n\nIt is gone."}

    def next_version(message):
        repo.commit(message, files)
        (pull,) = real.pull_requests(repo)
        undo_releases(repo, start)
        return json.loads(pull["files"][MANIFEST])["a"]

    breaking_version = next_version("feat!: it")
    bodies = ["", "BREAKING CHANGE: gone", "BREAKING CHANGES: gone"]
    for title, body in [("feat: it", ""), ("fix!: it", ""), *(("fix: it", b) for b in bodies)]:
        file = write(tmp_path, {"body": body}) / "body"
        said = check(files, ["version-bump"], "--title", title, "--body-file", file)
        assert bool(said) == (next_version(f"{title}\n\n{body}") != breaking_version), (title, body)


def test_a_note_is_asked_for_only_where_a_change_is_released(repo, real, check):
    start = release_packages(repo, ["a", "b"], **{"exclude-paths": ["a/demo", "/b/gen/"]})
    for path in ("a/x.js", "a/demo/x.js", "a/demos/x.js", "b/gen/x.js", "ab/x.js", "x.js"):
        said = check({path: "x"}, ["fragment-required"])
        repo.merge({path: "x"}, subject="fix: it")
        assert bool(said) == bool(real.pull_requests(repo)), path
        undo_releases(repo, start)
