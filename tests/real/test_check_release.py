"""`check-release` looks where real npm publishes, and its advice works there."""

import shlex
import subprocess

import requests

from tests.real import install
from tests.real.test_freshness import verdaccio  # noqa: F401
from tests.support.disk import write


def test_real_npm_and_a_private_registry(verdaccio, repo, github, home, relhyg):  # noqa: F811
    def npm(*arguments):
        subprocess.run(["node", install.tool("npm-11"), *arguments], cwd=repo.path, check=True)

    def check():
        return relhyg("check-release", "--format", "json")

    url = f"http://{verdaccio}/"
    login = {"name": "tester", "password": "a password"}
    answer = requests.put(f"{url}-/user/org.couchdb.user:tester", json=login, timeout=30).json()
    write(home.path, {".npmrc": f"//{verdaccio}/:_authToken={answer['token']}"})
    described = {"name": "@team/demo", "publishConfig": {"registry": url}}
    repo.adopt().commit("chore: publish privately", {"package.json": described})

    github.add_release("v1.0.0", repo.release("1.0.0"))
    assert check().rules == ["published"]
    npm("publish")
    assert check().code == 0

    github.add_release("v1.1.0", repo.release("1.1.0"))
    npm("publish", "--tag", "next")
    (release,) = check().json["releases"]
    npm(*shlex.split(release["links"]["dist-tag"]["command"])[1:])
    assert check().code == 0
