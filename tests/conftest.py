import json
import os
import subprocess
import sys
from datetime import UTC, datetime
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

from relhyg.cli import app
from relhyg.system import known_secrets
from relhyg.system.machine import Machine
from tests.support import programs
from tests.support.github import GitHub
from tests.support.home import Home, scratch_env
from tests.support.registry import Registry
from tests.support.repo import Repo

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("seeded")

REAL_HOME = os.path.expanduser("~")
REAL_FOLDERS = tuple(
    os.path.join(REAL_HOME, *name.split("/"))
    for name in (".npm", ".opencode", ".cache/opencode", ".cache/relhyg", ".config", ".local/state")
)


def _tripwire(event, arguments):
    if event == "socket.getaddrinfo" and arguments[0] not in ("127.0.0.1", "localhost"):
        raise AssertionError(f"a test tried to reach {arguments[0]}")
    touches = event in ("open", "os.listdir", "os.scandir", "os.rename", "os.remove", "os.mkdir")
    if touches and str(arguments[0]).startswith(REAL_FOLDERS):
        raise AssertionError(f"a test touched the real home: {arguments[0]}")


sys.addaudithook(_tripwire)


def pytest_addoption(parser):
    parser.addoption("--real", action="store_true", help="add the tests that run outside programs")


def pytest_ignore_collect(collection_path, config):
    left_out = {"real": not config.getoption("--real"), "test_windows.py": os.name != "nt"}
    return left_out.get(collection_path.name) or None


@pytest.fixture(scope="session")
def path_without_hosts(tmp_path_factory):
    return programs.path_without(programs.HOSTS, tmp_path_factory.mktemp("programs"))


@pytest.fixture(scope="session")
def path_without_installers(tmp_path_factory):
    return programs.path_without((*programs.HOSTS, "npm"), tmp_path_factory.mktemp("programs"))


@pytest.fixture(autouse=True)
def home(request, tmp_path, monkeypatch, path_without_hosts, path_without_installers):
    """Every test gets a scratch home and working folder, and a bare environment."""
    path, project = tmp_path / "home", tmp_path / "project"
    path.mkdir()
    project.mkdir()
    # Until a test starts a registry, this keeps every program from its default one.
    env = scratch_env(path) | {"NPM_CONFIG_REGISTRY": "http://127.0.0.1:1/"}
    env["NPM_CONFIG_GLOBALCONFIG"] = str(tmp_path / "no-npmrc")  # not this machine's etc/npmrc
    is_real = request.path.parent.name == "real"
    env["PATH"] = path_without_hosts if is_real else path_without_installers
    for name in [name for name in os.environ if not name.startswith(("PYTEST", "WINE"))]:
        monkeypatch.delenv(name)
    for name, value in env.items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(project)
    known_secrets.forget_all()
    return Home(path)


@pytest.fixture
def project(tmp_path):
    return tmp_path / "project"


@pytest.fixture
def machine(home, project):
    return Machine({}, sys.platform, home.path, project, datetime.now(UTC), lambda: home.path)


@pytest.fixture
def registry(monkeypatch):
    with Registry() as server:
        monkeypatch.setenv("NPM_CONFIG_REGISTRY", server.url)
        yield server


class Result(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def entry(self):
        (only,) = self.json["entries"]
        return only

    @property
    def outcome(self):
        return self.code, self.entry["state"], self.entry["action"]

    @property
    def titles(self):
        return [fragment["title"] for fragment in self.json["fragments"]]

    @property
    def rules(self):
        return [finding["rule"] for finding in self.json["findings"]]

    def column(self, field):
        return {row["name"]: row[field] for row in self.json["dependencies"]}

    def by_name(self, field):
        return {entry["name"]: entry[field] for entry in self.json["entries"]}


@pytest.fixture
def relhyg(capsys):
    """Runs the command line in this process."""

    def run(*arguments):
        capsys.readouterr()
        code = app.run([str(argument) for argument in arguments])
        return Result(code, *capsys.readouterr())

    return run


@pytest.fixture
def spawn():
    """Starts the command line as a process of its own."""

    def start(*arguments, **options):
        streams = {
            "stdin": subprocess.DEVNULL,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.PIPE,
        }
        command = [sys.executable, "-m", "relhyg", *map(str, arguments)]
        return subprocess.Popen(command, encoding="utf-8", **streams | options)

    return start


@pytest.fixture
def clean(relhyg):
    return lambda *arguments: relhyg("clean-cache", "--yes", "--format", "json", *arguments)


@pytest.fixture
def restore(relhyg):
    return lambda *arguments: relhyg("restore", "--yes", "--format", "json", *arguments)


@pytest.fixture
def outdated(home, registry):
    """Caches plugins at 1.0.0, names them in the config and publishes 1.1.0."""

    def make(layout, *names):
        names = names or ("demo",)
        home.configure(*names)
        for name in names:
            registry.publish(name, "1.0.0")
            registry.publish(name, "1.1.0")
        entries = [home.install(layout, name) for name in names]
        return entries[0] if len(entries) == 1 else entries

    return make


@pytest.fixture
def repo(project):
    return Repo(project)


@pytest.fixture
def github(monkeypatch):
    monkeypatch.setattr("relhyg.repo.github.WRITE_GAP", 0)
    with GitHub() as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture
def preview(relhyg):
    return lambda *arguments: relhyg("notes", "preview", "--format", "json", *arguments)


@pytest.fixture
def freshness(relhyg):
    return lambda *arguments: relhyg("freshness", "--format", "json", *arguments)
