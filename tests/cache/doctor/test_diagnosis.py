import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from relhyg.cache.doctor import symptoms
from relhyg.cache.doctor.diagnosis import diagnose
from relhyg.cache.doctor.values import Absent, Case, CleanOffer, Listing, Role
from relhyg.cache.entry import Entry
from relhyg.hosts import layouts, program
from relhyg.hosts.config import Request
from relhyg.hosts.host import KILO, OPENCODE
from relhyg.hosts.installed import InstalledHost
from relhyg.hosts.layouts.kind import Copy
from relhyg.hosts.trial import Load, TrialResult
from relhyg.npm import spec
from relhyg.npm.integrity import Defect

LOADS = TrialResult(Load.LOADED)
SKIPS = TrialResult(Load.SKIPPED, "Plugin requires opencode")
THROWS = TrialResult(Load.FAILED, "boom")
LACKS_FILE = TrialResult(Load.FAILED, "Cannot find module './gone.js'")
OLD = TrialResult(Load.FAILED, "Plugin must export a default definition with an id")
NEW = TrialResult(Load.FAILED, "Plugin must default export an object with server()")
NO_LOGIN = TrialResult(Load.FAILED, "ENOENT: no such file, open '~/.demo/auth.json'")
REPAIR = CleanOffer(acts=True, target="1.0.0")
UPDATE = CleanOffer(acts=True, target="1.1.0")
HELD = CleanOffer(target="1.1.0", obstacle="1.1.0 hangs")
CLEAN = ("clean-cache", "demo")
FORCE = (*CLEAN, "--force", "--reinstall")
RESTORE = ("restore", "demo@0.9.0")


@pytest.fixture
def case(machine):
    def make(version="1.19.5", defect=False, engines=None, cached=True, role=Role.SERVER, **facts):
        host = KILO if version.startswith("7.") else OPENCODE
        layout = program.layout_for(host, version)
        (site,) = [each for each in layouts.sites(host, machine) if each.layout == layout]
        request = Request(spec.parse("demo"), "CONFIG")
        key = site.kind.keys_for(request.spec, machine)[0]
        root = site.kind.install_root(site.root.real, site.folder / key)
        entry = Entry(
            Copy(site, key, "demo", request.spec, root, (request,)),
            version="1.0.0",
            host_range=engines,
            defect=Defect("a file is missing", root) if defect else None,
        )
        installed = InstalledHost(version, site)
        return Case(host, installed, Listing(request, role), entry if cached else None, **facts)

    return make


def both(result, **facts):
    """The copy and a fresh install fare alike."""
    return {"tried": result, "fresh": result, **facts}


def damaged(**facts):
    return {"tried": THROWS, "fresh": LOADS, **facts}


def absent(**facts):
    return {"cached": False, "absent": Absent(**facts)}


@pytest.mark.parametrize(
    ("facts", "load", "words", "command"),
    [
        ({"tried": LOADS, "defect": True, "offer": REPAIR}, "loaded", "incomplete", CLEAN),
        ({"tried": LOADS, "version": "2.2.5", "engines": "^1"}, "loaded", "may not work", ()),
        ({"defect": True, "offer": REPAIR}, "unknown", "a file is missing", CLEAN),
        ({"role": Role.TERMINAL}, "unknown", "terminal interface", ()),
        ({"role": Role.LOCAL, "cached": False}, "unknown", "your own files", ()),
        (damaged(), "failed", "copy is damaged", FORCE),
        (damaged(defect=True, offer=REPAIR), "failed", "a file is missing", CLEAN),
        (damaged(offer=UPDATE), "failed", "install 1.1.0, or 1.0.0 again", FORCE),
        (damaged(offer=UPDATE, defect=True), "failed", "install 1.1.0, or 1.0.0 again", CLEAN),
        (damaged(offer=UPDATE, version="1.2.27"), "failed", "replace it with 1.1.0", CLEAN),
        (damaged(offer=HELD), "failed", 'write "demo@1.0.0" in CONFIG', ()),
        (damaged(offer=CleanOffer(obstacle="it has an .npmrc")), "failed", ".npmrc", ()),
        (damaged(has_namesakes=True), "failed", "", ("clean-cache", "demo@latest", *FORCE[2:])),
        (both(LACKS_FILE, defect=True, offer=REPAIR), "failed", "release is at fault", ()),
        (both(LACKS_FILE, offer=UPDATE), "failed", "1.1.0 is published", CLEAN),
        (both(LACKS_FILE, offer=HELD), "failed", "author must publish a fix", ()),
        (both(LACKS_FILE, offer=UPDATE, earlier="0.9.0"), "failed", "go back", RESTORE),
        (both(LACKS_FILE, offer=UPDATE, version="1.2.27"), "failed", "restart OpenCode", ()),
        (both(LACKS_FILE, offer=CleanOffer(beyond_spec="2.0.0")), "failed", "to try 2.0.0", ()),
        (both(OLD, version="2.2.5"), "failed", "the author must support OpenCode 2", ()),
        (both(NEW), "failed", "upgrade OpenCode", ()),
        (both(NEW, version="7.7.9"), "failed", "the author must support Kilo", ()),
        (both(THROWS), "failed", "scratch home", ()),
        (both(NO_LOGIN, offer=UPDATE), "failed", "may come from the scratch home", ()),
        (both(TrialResult(Load.HUNG, "no answer")), "hung", "scratch home", ()),
        ({"tried": SKIPS, "engines": ">=1.20"}, "skipped", "upgrade OpenCode to >=1.20", ()),
        ({"tried": SKIPS, "engines": "^1", "version": "7.7.9"}, "skipped", "support Kilo 7", ()),
        ({"tried": SKIPS, "is_for_terminal_only": True}, "skipped", "list it in tui.json", ()),
        ({"tried": THROWS, "no_fresh": "refused"}, "failed", "cannot tell", ()),
        ({"tried": LACKS_FILE, "supplied_above": "/x"}, "unknown", "your host finds", ()),
        (absent(), "missing", "start OpenCode", ()),
        (absent() | {"earlier": "0.9.0"}, "missing", "start OpenCode", ()),
        (absent(obstacle="for aix") | {"earlier": "0.9.0"}, "missing", "for aix", RESTORE),
        (absent(is_unknown_name=True, near_names=("memo",)), "missing", "did you mean memo?", ()),
        (absent(unanswered="refused"), "missing", "cannot tell", ()),
    ],
)
def test_the_remedy_fits(case, facts, load, words, command):
    found = diagnose(case(**facts))
    remedy = found.remedy
    assert (found.load, remedy.command if remedy else ()) == (load, command)
    assert words in f"{found.cause} {remedy.text if remedy else ''}"


def test_a_healthy_plugin_gets_no_advice(case):
    assert diagnose(case(tried=LOADS, engines="^1"))[1:] == (Load.LOADED, None, None, None)


@pytest.mark.parametrize(
    ("wanted", "is_later"),
    [
        *((each, True) for each in (">=2", "^1.20.0", ">1.19.5 <1.20", "<1 || 3.x", "~2.1")),
        *((each, False) for each in ("<1.19", "~1.2.0", "1.14.48", "<1.19.5", "nonsense")),
    ],
)
def test_an_upgrade_is_advised_only_if_it_can_help(wanted, is_later):
    assert symptoms.wants_later_host(wanted, "1.19.5") is is_later


@given(st.text("abcXYZ019-_/+", min_size=12, max_size=40), st.integers(6, 40))
def test_no_option_is_quoted_even_in_part(secret, length):
    options = {"headers": [{"auth": f"Bearer {secret}"}]}
    for error in (json.dumps(options), f"denied: {secret[:length]}..."):
        assert secret[:6] not in symptoms.without_options(error, [None, options])
