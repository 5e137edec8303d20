"""Whatever happens in whatever order, no copy is lost before its 14 days are up."""

import json
import random
from datetime import UTC, datetime, timedelta

import pytest

from tests.support import fake_npm
from tests.support.clock import set_clock
from tests.support.home import LAYOUTS
from tests.support.kills import stopped_at

NAMES = ("a", "b")
COMMANDS = (
    "clean-cache",
    "clean-cache --no-reinstall",
    "clean-cache --prune",
    "clean-cache a --force",
    "restore",
    "restore a",
    "restore b@1.0.0",
)


class World:
    """Every copy in the cache gets a file of its own, by which it is followed."""

    def __init__(self, home, registry, rng):
        self.home, self.registry, self.rng = home, registry, rng
        self.layout = rng.choice(LAYOUTS)
        self.now = datetime.now(UTC)
        self.latest = dict.fromkeys(NAMES, 0)
        self.last_in_cache = {}
        for name in NAMES:
            registry.publish(name, "1.0.0")
        home.configure(*NAMES)
        self.start_host()

    def packages(self):
        found = self.home.cache.glob("**/node_modules/[ab]")
        return sorted(path for path in found if not path.is_relative_to(self.home.trash))

    def publish(self):
        name = self.rng.choice(NAMES)
        self.latest[name] += 1
        self.registry.publish(name, f"1.{self.latest[name]}.0")

    def start_host(self):
        for name in set(NAMES) - {path.name for path in self.packages()}:
            self.home.install(self.layout, name, f"1.{self.latest[name]}.0")

    def damage(self):
        if packages := self.packages():
            (self.rng.choice(packages) / "index.js").unlink(missing_ok=True)

    def reconfigure(self):
        self.home.configure(*self.rng.sample(NAMES, self.rng.randint(1, 2)))

    def wait(self):
        self.now += self.rng.choice([timedelta(hours=-2), timedelta(days=4), timedelta(days=9)])

    def follow(self):
        for package in self.packages():
            if not (package / "token").exists():
                (package / "token").write_text(str(len(self.last_in_cache)))
            self.last_in_cache[(package / "token").read_text()] = self.now

    def check(self, copies):
        reachable = [*self.packages(), *(self.home.cache / copy["path"] for copy in copies)]
        tokens = {file.read_text() for folder in reachable for file in folder.glob("**/token")}
        for token, moment in list(self.last_in_cache.items()):
            if token not in tokens:
                assert moment is None or self.now - moment > timedelta(days=14)
                self.last_in_cache[token] = None
        if self.layout == "flat":
            listed = json.loads((self.home.cache / "package.json").read_text())["dependencies"]
            assert all((self.home.cache / "node_modules" / name).exists() for name in listed)


@pytest.mark.parametrize("seed", range(12))
def test_no_copy_leaves_early(home, registry, relhyg, monkeypatch, tmp_path, seed):
    fake_npm.put_on_path(tmp_path / "tools", monkeypatch)
    rng = random.Random(seed)
    world = World(home, registry, rng)
    events = (world.publish, world.start_host, world.damage, world.reconfigure, world.wait)
    for _ in range(25):
        for event in rng.choices(events, [3, 3, 1, 1, 1], k=2):
            event()
        world.follow()
        set_clock(monkeypatch, world.now)
        step = rng.randrange(8) if rng.random() < 0.3 else 10**6
        with stopped_at(monkeypatch, step, hard=rng.random() < 0.5):
            relhyg(*rng.choice(COMMANDS).split(), "--yes")
        world.check(relhyg("trash", "--format", "json").json["entries"])
    assert list(home.trash.glob("*/entry"))
