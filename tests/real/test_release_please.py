import json
import random
import subprocess
from pathlib import Path

import pytest

from tests.real import install
from tests.real.release_please import ReleasePlease
from tests.support import hostile
from tests.support.github import release_pr_body
from tests.support.repo import MANIFEST, note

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


def test_a_first_release(repo, real):
    repo.adopt().add("first")
    [pull] = real.pull_requests(repo)
    assert set(pull["files"]) == {"CHANGELOG.md", "package.json", MANIFEST}
    assert [release["tag"] for release in real.merge(repo, pull)] == ["v1.0.0"]
    assert real.pull_requests(repo) == []
