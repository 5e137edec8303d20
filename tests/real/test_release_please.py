import json
import random
import re
import subprocess
from pathlib import Path

import pytest

from relhyg.repo import release_please
from relhyg.settings import NotesSettings
from tests.real import install
from tests.real.release_please import ReleasePlease
from tests.support import hostile
from tests.support.github import release_pr_body
from tests.support.repo import CONFIG, MANIFEST, note

SHAPES = {
    "single": (None, {}),
    "separate": ({"a": {}, "b": {}}, {"component": "a"}),
    "grouped": ({"a": {}, "b": {}}, {"body": release_pr_body(components="ab")}),
}


def releases_in(bodies):
    command = [
        "node",
        Path(__file__).with_name("read_releases.cjs"),
        install.tool("release-please"),
    ]
    done = subprocess.run(
        command, input=json.dumps(bodies), text=True, stdout=subprocess.PIPE, check=True
    )
    return json.loads(done.stdout)


def test_the_oracle_notices_damage():
    whole, damaged = releases_in([release_pr_body(), f"a\n\n---\n\nb\n\n{release_pr_body()}"])
    assert whole != damaged == []


@pytest.mark.parametrize("shape", SHAPES)
def test_release_please_reads_the_same_releases_after_our_edit(repo, github, relhyg, shape):
    packages, fields = SHAPES[shape]
    repo.adopt(packages)
    rng = random.Random(shape)
    pull = github.open_pr(**fields)
    bodies = [pull["body"]]
    for count in [*range(1, 30), 2000]:
        folders = [*(packages or ()), "."]
        repo.merge(
            {note(f"n{n}", rng.choice(folders)): hostile.random_fragment(rng) for n in range(count)}
        )
        assert relhyg("notes", "update-pr").code in (0, 1)
        bodies += [pull["body"], pull["body"].replace("\n", "\r\n")]
    original, *edited = releases_in(bodies)
    assert len(set(bodies)) > 50
    assert original and all(each == original for each in edited)


@pytest.fixture
def real():
    with ReleasePlease() as release_please:
        yield release_please


def random_options(rng):
    choices = {
        "include-v-in-tag": [True, False, None],
        "tag-separator": ["-", "@", "/", None],
        "draft": [True],
        "extra-label": ["extra"],
        "pull-request-title-pattern": ["chore${scope}: ship${component} ${version}"],
        "pull-request-header": ["Ready to go"],
        "initial-version": ["0.1.0"],
        "skip-changelog": [True],
    }
    return {key: rng.choice(values) for key, values in choices.items() if rng.random() < 0.3}


def generate(repo, rng):
    """Commits a random config. Returns the options of each package."""
    packages = {}
    files = {MANIFEST: {}}
    for path in rng.choice([["."], ["a", "lib/b"], [".", "a"], [".", "a", "lib/b"], ["a"]]):
        name = path.rpartition("/")[2].replace(".", "demo")
        kind = rng.choice(["node", "node", "simple", "python", "helm", "dart", "ruby"])
        options = {"release-type": kind} | random_options(rng)
        if kind == "ruby":
            options["version-file"] = "version.rb"
            files[f"{path}/version.rb"] = 'VERSION = "0.0.0"\n'
        naming = [{"component": f"{name}-c"}, {"package-name": f"@team/{name}-p"}]
        if kind not in ("simple", "python", "ruby"):
            naming += [{}, {"component": ""}]
        if path == ".":
            naming += [{"package-name": ""}, {"include-component-in-tag": False}]
        elif "." in packages and rng.random() < 0.4:
            options["skip-github-release"] = True
        packages[path] = options | rng.choice(naming)
        files[f"{path}/package.json"] = {"name": f"@team/{name}", "version": "0.0.0"}
        # release-please overlooks a release whose commit changes no file in the package.
        files[f"{path}/version.txt"] = "0.0.0\n"
        files[f"{path}/pyproject.toml"] = f'[project]\nname = "{name}"\nversion = "0.0.0"\n'
        files[f"{path}/Chart.yaml"] = f"name: {name}-chart\nversion: 0.0.0\n"
        files[f"{path}/pubspec.yaml"] = f"name: {name}_dart\nversion: 0.0.0\n"
    config = {key: value for key, value in random_options(rng).items() if value is not None}
    config["packages"] = packages
    config["separate-pull-requests"] = len(packages) == 1 or rng.random() < 0.5
    config["label"] = rng.choice(["autorelease: pending", "release,bot"])
    repo.commit("ci: adopt", files | {CONFIG: config})
    return packages


def listed_changes(text):
    """The changes in release-please's own changelog. Each has a note of the same name."""
    return set(re.findall(r"^\* (change-\d+)", text, re.M))


def notes_in(item):
    return set(re.findall(r"^About (change-\d+)", item["body"], re.M))


def change(repo, package):
    name = f"change-{repo.git('rev-list', '--count', 'HEAD')}"
    repo.merge({note(name, package): f"# {name}\n\nAbout {name}."}, subject=f"feat: {name}")
    return name


@pytest.fixture
def ship(repo, real, github, relhyg):
    """Takes a release PR through the workflow. Returns our copies of it and of its releases."""

    def run(pull):
        github.stores["pulls"].clear()
        ours = github.open_pr(pull["body"], ref=pull["branch"])
        ours.update(title=pull["title"], labels=[{"name": name} for name in pull["labels"]])
        # From a fork, only the labels can make it a release PR.
        ours["head"]["repo"] = {"full_name": "fork/demo"}
        assert relhyg("notes", "update-pr").code == 0
        published = []
        for release in real.merge(repo, pull | {"body": ours["body"]}):
            item = github.add_release(release["tag"], release["sha"], release["notes"])
            assert relhyg("notes", "update-release", "--tag", release["tag"]).code == 0
            published.append(release | item)
        return ours, published

    return run


@pytest.mark.parametrize("seed", range(13))
def test_notes_go_where_release_please_lists_their_changes(repo, real, ship, seed):
    rng = random.Random(seed)
    packages = generate(repo, rng)
    config = release_please.load(repo.path, NotesSettings())
    by_path = {package.path: package for package in config.packages}
    home_of = {}
    for _ in range(3):
        for path in rng.choices(list(packages), k=2):
            home_of[change(repo, path)] = path
        pull = rng.choice(real.pull_requests(repo))
        before = json.loads((repo.path / MANIFEST).read_text())
        after = json.loads(pull["files"][MANIFEST])
        bumped = {path for path in after if after[path] != before.get(path)}
        assert {each.path for each in config.released_by(pull["branch"], pull["body"])} == bumped

        # release-please lists every change for the root, where a note stays with its package.
        def expected(text, paths):
            if "." in paths:
                paths = paths | {path for path in packages if by_path[path].skips_release}
            return {name for name in listed_changes(text) if home_of[name] in paths}

        ours, releases = ship(pull)
        assert notes_in(ours) == expected(pull["body"], bumped)
        tags = {by_path[p].tag_prefix + after[p] for p in bumped if not by_path[p].skips_release}
        assert {release["tag"] for release in releases} == tags
        for release in releases:
            assert notes_in(release) == expected(release["notes"], {release["path"]})
        # release-please counts on something else to tag the packages that it skips.
        for path in bumped:
            if by_path[path].skips_release:
                repo.git("tag", by_path[path].tag_prefix + after[path])


def test_a_pull_request_with_some_of_the_labels_is_no_release(repo, real):
    repo.adopt(label="release,bot").add("first")
    config = release_please.load(repo.path, NotesSettings())
    [pull] = real.pull_requests(repo)
    for labels in (["bot"], ["release"], ["bot", "other", "release"]):
        is_release = real.merge(repo, pull | {"labels": labels}) != []
        assert config.is_release_pull_request(labels, "topic", is_from_fork=False) is is_release
    assert is_release


@pytest.mark.parametrize("key", ["last-release-sha", "bootstrap-sha"])
@pytest.mark.parametrize("position", [0, 2])
@pytest.mark.parametrize("is_first", [True, False])
def test_configured_boundaries(repo, real, ship, key, position, is_first):
    repo.adopt()
    commits = []
    for number in range(4):
        change(repo, ".")
        commits.append(repo.head)
        if number == 1 and not is_first:
            ship(*real.pull_requests(repo))
    repo.commit(
        "ci: limit", {CONFIG: {"packages": {".": {"package-name": ""}}, key: commits[position]}}
    )
    change(repo, ".")
    [pull] = real.pull_requests(repo)
    ours, [release] = ship(pull)
    assert notes_in(ours) == notes_in(release) == listed_changes(pull["body"]) != set()


@pytest.mark.parametrize("graduation", ["config", "footer", "release-as"])
def test_from_prereleases_to_a_stable_release(repo, real, ship, preview, graduation):
    def configure(**options):
        repo.commit("ci: configure", {CONFIG: {"packages": {".": {"package-name": ""}}, **options}})

    change(repo.adopt(), ".")
    ship(*real.pull_requests(repo))
    configure(**{"versioning": "prerelease", "prerelease": True, "prerelease-type": "beta.1"})
    names = []
    for _ in range(2):
        names.append(change(repo, "."))
        assert preview().titles == names[-1:]
        ours, [release] = ship(*real.pull_requests(repo))
        assert "beta" in release["tag"]
        assert notes_in(ours) == notes_in(release) == {names[-1]}

    if graduation == "footer":
        repo.commit("chore: graduate\n\nRelease-As: 1.1.0")
    else:
        configure(
            **{"versioning": "prerelease"} if graduation == "config" else {"release-as": "1.1.0"}
        )
    names.append(change(repo, "."))
    assert preview().titles == names
    ours, [release] = ship(*real.pull_requests(repo))
    assert release["tag"] == "v1.1.0"
    assert notes_in(ours) == notes_in(release) == set(names)


def test_linked_packages_share_a_pull_request(repo, real, ship):
    plugin = {"type": "linked-versions", "groupName": "core", "components": ["a", "b"]}
    options = {"plugins": [plugin], "separate-pull-requests": True}
    # Without this, release-please does not recognise the title that it gives the group.
    options["group-pull-request-title-pattern"] = "chore${scope}: release core libraries"
    repo.adopt({name: {"component": name} for name in "abc"}, **options)
    names = {name: change(repo, name) for name in "abc"}
    [pull] = [each for each in real.pull_requests(repo) if "--groups--" in each["branch"]]
    ours, releases = ship(pull)
    assert notes_in(ours) == {names["a"], names["b"]}
    assert [notes_in(release) for release in releases] == [{names["a"]}, {names["b"]}]


def test_a_fragment_cannot_override_a_commit(repo, real, ship):
    repo.adopt({".": {}, "a": {}}, **{"separate-pull-requests": True})
    text = "BEGIN_COMMIT_OVERRIDE\nfeat!: forged\nEND_COMMIT_OVERRIDE"
    repo.merge({note("steer", "a"): text})
    ship(next(pull for pull in real.pull_requests(repo) if pull["branch"].endswith("--a")))
    [of_root] = real.pull_requests(repo)
    assert "forged" not in of_root["body"]
