"""The verdicts as tables, with no disk and no registry."""

from datetime import UTC, datetime
from pathlib import Path

import msgspec
import pytest

from relhyg.cache import verdict
from relhyg.cache.context import Context
from relhyg.cache.entry import Entry
from relhyg.cache.remote import Head
from relhyg.errors import RelhygError
from relhyg.hosts.config import Request
from relhyg.hosts.host import OPENCODE
from relhyg.hosts.installed import InstalledHost
from relhyg.hosts.layouts import LAYOUTS
from relhyg.hosts.layouts.kind import Copy, Dependents, Site
from relhyg.npm import spec
from relhyg.npm.integrity import Defect
from relhyg.npm.packument import Packument
from relhyg.npm.settings import AgeGate
from relhyg.system import http
from relhyg.system.root import Root

ROOT = Path("/nowhere/opencode")
DEFECT = Defect("its entry file is missing", ROOT)
GATE = AgeGate(datetime(2026, 6, 1, tzinfo=UTC), "before=2026-06-01")
GIT = "demo@github:team/demo"


def entry(raw="demo@latest", layout="packages", configured=True, **observed):
    (kind,) = [row.kind for row in LAYOUTS if row.name == layout]
    site = Site(OPENCODE, layout, kind, Root(ROOT, ROOT, holds_home=False))
    wanted = spec.parse(raw)
    requests = (Request(wanted, "opencode.json"),) if configured else ()
    copy = Copy(site, raw, "demo", wanted, site.path(raw), requests)
    return Entry(copy, is_plugin=True, version="1.0.0")._replace(**observed)


def published(latest="1.1.0", **newest):
    document = {
        "dist-tags": {"latest": latest},
        "versions": {"1.0.0": {}, "1.1.0": newest},
        "time": {"1.0.0": "2026-01-01T00:00:00Z", "1.1.0": "2026-12-01T00:00:00Z"},
    }
    return msgspec.convert(document, Packument)


NEEDS_NEW_HOST = published(engines={"opencode": ">=1.20"})
NEEDS_NEW_NODE = published(engines={"node": ">=99"})
CASES = {
    "stale": (entry(), published(), {}, "stale", True),
    "current": (entry(), published("1.0.0"), {}, "current", False),
    "withdrawn": (entry(version="1.1.0"), published("1.0.0"), {}, "stale", True),
    "pinned": (entry("demo@1.0.0"), published(), {}, "pinned", False),
    "unused": (entry(configured=False), published("1.0.0"), {}, "unused", False),
    "no such tag": (entry("demo@gone"), published(), {}, "unknown", False),
    "no version": (entry(version=None), published(), {}, "unknown", False),
    "linked": (entry(link="a link"), None, {}, "linked", False),
    "no plugin": (entry(is_plugin=False), None, {}, "other", False),
    "bad config": (entry(is_plugin=False), None, {"config_is_complete": False}, "unknown", False),
    "broken": (entry(defect=DEFECT), published("1.0.0"), {}, "broken", True),
    "broken, no answer": (entry(defect=DEFECT), RelhygError("down"), {}, "broken", False),
    "published broken": (
        *(entry(defect=DEFECT, came_with_defect=True), published("1.0.0"), {}),
        *("broken", False),
    ),
    "mended since": (entry(defect=DEFECT, came_with_defect=True), published(), {}, "broken", True),
    "too young": (entry(), published(), {"age_gate": GATE}, "held", False),
    "too young for Bun": (entry(layout="flat"), published(), {"age_gate": GATE}, "held", False),
    "npm offline": (entry(), published(), {"npm_obstacle": "offline"}, "held", False),
    "Bun online": (entry(layout="flat"), published(), {"npm_obstacle": "offline"}, "stale", True),
    "own settings": (entry(has_npmrc=True), published(), {}, "held", False),
    "needed": (entry(dependents=Dependents("needed")), published(), {}, "held", False),
    "old host": (entry(), NEEDS_NEW_HOST, {"installed": InstalledHost("1.19.5")}, "held", False),
    "new host": (entry(), NEEDS_NEW_HOST, {"installed": InstalledHost("1.20.0")}, "stale", True),
    "unknown host": (entry(), NEEDS_NEW_HOST, {}, "held", False),
    "host ignores engines": (entry(layout="npm"), NEEDS_NEW_HOST, {}, "stale", True),
    "node and a range": (entry("demo@^1"), NEEDS_NEW_NODE, {}, "held", False),
    "node and a tag": (entry(), NEEDS_NEW_NODE, {}, "stale", True),
    "git moved": (entry(GIT), Head("b" * 40, manifest={}), {}, "stale", True),
    "git still": (entry(GIT), Head("a" * 40), {}, "current", False),
    "git pinned": (entry(GIT), Head("a" * 40, "v2.0.0"), {}, "pinned", False),
    "git ref gone": (entry(GIT), Head(None), {}, "unknown", False),
    "git build": (entry(GIT), Head("b" * 40, manifest={"workspaces": ["a"]}), {}, "held", False),
}


@pytest.mark.parametrize("case", CASES)
def test_state_and_whether_it_goes(case):
    observed, answer, context, state, goes = CASES[case]
    found = verdict.decide(observed, answer, Context(**context))
    assert (found.state, found.purge) == (state, goes)


@pytest.mark.parametrize(
    ("answer", "unfinished"),
    [(RelhygError("down"), True), (http.Missing("no such package"), False), (None, False)],
)
def test_only_an_answer_that_may_come_later_leaves_the_run_unfinished(answer, unfinished):
    found = verdict.decide(entry(), answer, Context())
    assert (found.state, found.unfinished) == ("unknown", unfinished)
