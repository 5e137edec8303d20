"""The decisions of check-package, as tables."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from relhyg.hosts.trial import Load
from relhyg.release.checks.package import dependencies, entries, host_choice, recognition, rules
from relhyg.release.checks.package.contents import PackedContents
from relhyg.release.checks.package.entries import EntryPoint
from relhyg.release.checks.package.facts import HostRun, Imported, ImportOutcome, PackageFacts
from relhyg.release.checks.package.host_choice import Basis
from relhyg.release.checks.package.secrets import Secret
from relhyg.release.checks.package.selection import Source
from relhyg.settings import CheckPackageSettings


def packed(manifest, paths="index.js", **more):
    whole = {"name": "demo", "version": "1.0.0"} | manifest
    return PackedContents(whole, frozenset(paths.split()), **more)


def facts(contents=None, settings=None, **observed):
    contents = contents or packed({})
    source = Source(Path(), "package.json", json.dumps(contents.manifest, indent=2))
    return PackageFacts(source, contents, CheckPackageSettings(**settings or {}), **observed)


def verdicts(*packages):
    return [f"{finding.severity} {finding.rule}" for finding in rules.judge(packages)]


def host(version, load=Load.LOADED, **details):
    return HostRun("OpenCode", version, load, **details)


@pytest.mark.parametrize(
    ("manifest", "paths"),
    [
        ({"main": "lib"}, "lib/index.js"),
        ({"main": "./lib/a"}, "lib/a.js"),
        ({"main": "."}, "index.js"),
        ({"module": "a.mjs"}, "a.mjs"),
        ({"types": "lib/a"}, "lib/a.d.ts"),
        ({"bin": "cli.js"}, "cli.js"),
        ({"bin": {"a": "./bin/a"}}, "bin/a"),
        ({"man": ["a.1"], "bin": {}}, "a.1"),
        ({"browser": {"fs": False, "os": "os-shim", "./a.js": "./b.js"}}, "b.js"),
        ({"exports": "./a.js"}, "a.js"),
        ({"exports": {"./a.css": "./a.css", "./private": None}}, "a.css"),
        ({"exports": {".": {"node": {"require": ["./a.cjs"]}}}}, "a.cjs"),
        ({"exports": {"types": "./a.d.ts"}}, "a.d.ts"),
        ({"exports": {"./*": "./lib/*.js"}}, "lib/deep/a.js"),
        ({"exports": {"./*": "./lib/*/*.js"}}, "lib/a/a.js"),
        ({"exports": {"./lib/": "./lib/"}}, "lib/a.js"),
        ({"imports": {"#a": "./a.js", "#b": "other"}, "bin": {}}, "a.js"),
    ],
)
def test_each_file_that_the_manifest_names_must_be_packed(manifest, paths):
    assert verdicts(facts(packed(manifest, paths))) == []
    assert verdicts(facts(packed(manifest, "other.txt"))) == ["error missing-file"]


def test_a_missing_file_is_one_finding_at_its_line():
    manifest = {"main": "A.js", "exports": {".": "./A.js"}}
    (finding,) = rules.judge([facts(packed(manifest, "a.js"))])
    assert (finding.path, finding.line) == ("package.json", 4)
    assert 'main and exports["."]. It has a.js, and letter case counts' in finding.message


@pytest.mark.parametrize(
    ("contents", "settings", "expected"),
    [
        (packed({"exports": "./index"}), {}, ["error missing-file"]),
        (packed({"exports": {"source": "./a.ts"}}), {}, ["warning missing-file"]),
        (packed({}, links=("a.js",)), {}, ["warning missing-file"]),
        (packed({"main": "a.js"}), {"disable": ("missing-file",)}, []),
        (packed({}, "a.json"), {}, ["warning import"]),
        (packed({}, secrets=(Secret(".env", "is", False),)), {}, ["error secret"]),
        (packed({}, secrets=(Secret("test/.env", "is", True),)), {}, ["warning secret"]),
        (packed({}, secrets=(Secret("a/.env", "is", False),)), {"not_secret": ("a",)}, []),
        (packed({}), {"required_paths": ("*.js", "LICENSE")}, ["error required-path"]),
        (packed({}), {"forbidden_paths": ("**/*.js",)}, ["error forbidden-path"]),
        (packed({}), {"forbidden_paths": ("src",)}, []),
        (packed({"engines": {"opencode": "newest"}}), {}, ["error engines"]),
        (packed({"engines": {"opencode": 1}}), {}, ["error engines"]),
        (packed({"dependencies": {"a": "workspace:*"}}), {}, ["error install"]),
        (packed({"peerDependencies": {"a": "catalog:"}}), {}, ["error install"]),
        (packed({"dependencies": {"a": "file:../a"}}), {}, ["error install"]),
        (packed({"dependencies": {"a": "file:./vendor/a", "b": "~1.0"}}), {}, []),
        (packed({"dependencies": {"a": "file:../a"}, "bundleDependencies": ["a"]}), {}, []),
        (packed({"devDependencies": {"a": "workspace:*"}}), {}, []),
    ],
)
def test_rules_about_contents(contents, settings, expected):
    assert verdicts(facts(contents, settings)) == expected


@pytest.mark.parametrize(
    ("manifest", "paths", "expected"),
    [
        ({}, "index.js", ["import ."]),
        ({"main": "index.ts"}, "index.ts", ["import ."]),
        ({"main": "gone.js"}, "index.js", []),
        ({"main": "cli.js", "bin": "./cli.js"}, "cli.js", []),
        (
            {"exports": {"import": "./a.js", "require": "./a.cjs"}},
            "a.js a.cjs",
            ["import .", "require ."],
        ),
        ({"exports": {"browser": "./a.js", "bun": "./a.js"}}, "a.js", []),
        ({"exports": {"node": None, "default": "./a.js"}}, "a.js", []),
        (
            {"exports": {"./a": "./a.json", "./b": "./b.css", "./c": "./c.ts"}},
            "a.json b.css c.ts",
            [],
        ),
        ({"exports": {"./*": "./*"}}, "a.js", []),
        (
            {"exports": {"./*": "./lib/*.js", "./private/*": None, "./b": None}},
            "lib/a.js lib/a.d.ts lib/b.js lib/private/c.js",
            ["import ./a"],
        ),
    ],
)
def test_what_node_imports(manifest, paths, expected):
    found = entries.of(packed(manifest, paths), is_plugin=False)
    assert [f"{entry.way} {entry.subpath}" for entry in found] == expected


@pytest.mark.parametrize("manifest", [{"exports": {"./tui": "./a.js"}}, {"module": "a.js"}])
def test_a_plugin_must_offer_node_an_entry_for_the_server(manifest):
    assert entries.of(packed(manifest, "a.js"), is_plugin=True) == [EntryPoint(".", "")]


@pytest.mark.parametrize(
    ("entry", "outcome", "error", "expected"),
    [
        (EntryPoint(".", "a.js"), "failed", "Cannot find package 'other'", ["error import"]),
        (EntryPoint(".", "a.js"), "failed", "Cannot find package 'peer'", ["warning import"]),
        (EntryPoint("./b", "a.js"), "failed", "Cannot find module 'peer/x'", ["notice import"]),
        (EntryPoint(".", "a.js"), "empty", "", ["error empty-entry"]),
        (EntryPoint("./b", "a.js", is_from_pattern=True), "empty", "", []),
    ],
)
def test_rules_about_imports(entry, outcome, error, expected):
    contents = packed({"peerDependenciesMeta": {"peer": {"optional": True}}})
    imports = (Imported(entry, ImportOutcome(outcome), error),)
    assert verdicts(facts(contents, imports=imports, is_plugin=True)) == expected


@pytest.mark.parametrize(
    ("manifest", "expected"),
    [
        ({"engines": {"opencode": "^1"}}, True),
        ({"devDependencies": {"@opencode-ai/plugin": "1"}}, True),
        ({"keywords": ["OpenCode", "plugin"]}, True),
        ({"name": "opencode-x", "exports": {"./server": "./index.js"}}, True),
        ({"exports": {"./server": "./index.js"}}, False),
        ({"name": "opencode-client"}, False),
        ({"oc-themes": ["a.json"], "exports": {}}, False),
    ],
)
def test_what_looks_like_a_plugin(manifest, expected):
    assert recognition.looks_like_plugin(packed(manifest)) is expected


def test_a_sibling_counts_only_if_its_version_fits():
    manifest = {"dependencies": {"a": "^1.0.0", "b": "^1.0.0", "c": "npm:d@1", "e": "1"}}
    released = {"a": {"version": "1.1.0"}, "b": {"version": "2.0.0"}, "c": {"version": "1.0.0"}}
    assert dependencies.siblings(manifest, released) == ["a"]


RELEASES = {1: ["1.0.0", "1.2.27", "1.19.5"], 2: ["2.1.2", "2.2.5", "3.0.0"]}


@pytest.mark.parametrize(
    ("wanted", "series", "expected"),
    [
        ("*", (1, 2), "1.0.0 1.19.5 2.1.2 2.2.5 3.0.0"),
        (">=1.2 <3", (1, 2), "1.2.27 1.19.5 2.1.2 2.2.5"),
        ("^1.2.0", (1,), "1.2.27 1.19.5"),
        (">1.2.27 <2", (1,), "1.19.5"),
        ("~2.2 || 3", (2,), "2.2.5 3.0.0"),
        (">=9", (2,), ""),
        ("<1", (), ""),
    ],
)
def test_the_ends_of_each_allowed_line_are_tried(wanted, series, expected):
    on_offer = {each: RELEASES[each] for each in series}
    assert host_choice.ends_of_lines(wanted, on_offer.__getitem__) == expected.split()


@pytest.mark.parametrize(
    ("basis", "loads", "expected"),
    [
        (Basis.LATEST, "loaded loaded", []),
        (Basis.LATEST, "loaded failed", ["warning load"]),
        (Basis.LATEST, "hung crashed", ["error load"] * 2),
        (Basis.DECLARED, "loaded failed", ["error load"]),
        (Basis.DECLARED, "", ["error engines"]),
        (Basis.NAMED, "loaded skipped", ["error load"]),
        (Basis.NAMED, "loaded missing", ["error load"]),
    ],
)
def test_how_much_a_failed_load_counts(basis, loads, expected):
    hosts = tuple(host("1.0.0", Load(load)) for load in loads.split())
    assert verdicts(facts(is_plugin=True, basis=basis, hosts=hosts)) == expected


def test_the_suggested_range_has_only_what_loaded():
    hosts = (host("1.19.5"), host("2.2.5", Load.FAILED, error="Wrong shape."))
    (finding,) = rules.judge([facts(is_plugin=True, basis=Basis.LATEST, hosts=hosts)])
    assert "2.2.5 failed to load it: Wrong shape. " in finding.message
    assert '{"opencode": "^1.19.5"}' in finding.message


@pytest.mark.parametrize(
    ("settings", "details", "expected", "is_told"),
    [
        ({}, {"dropped_tools": ("a",)}, ["error dropped-tool"], True),
        ({"max_setup_ms": 400}, {"seconds": 0.4}, [], True),
        ({"max_setup_ms": 400}, {"seconds": 0.41}, ["error setup-time"], True),
        ({"max_setup_ms": 400}, {}, [], False),
        ({"required_tools": ("a",)}, {"tools": ("a",)}, [], True),
        ({"required_tools": ("a",)}, {"tools": ()}, ["error required-tool"], True),
        ({}, {"load": Load.UNKNOWN}, [], False),
    ],
)
def test_rules_about_a_running_plugin(settings, details, expected, is_told):
    hosts = (host("2.2.5", **details),)
    observed = facts(settings=settings, is_plugin=True, basis=Basis.NAMED, hosts=hosts)
    assert verdicts(observed) == expected
    assert is_told is not any(rules.untold(observed))


def test_in_a_monorepo_one_plugin_may_have_the_required_tool():
    def plugin(*tools):
        hosts = (host("2.2.5", tools=tools),)
        return facts(settings={"required_tools": ("a",)}, is_plugin=True, hosts=hosts)

    assert verdicts(plugin("a"), plugin("b")) == []
    assert verdicts(facts(settings={"required_tools": ("a",)})) == ["error required-tool"]


WORDS = st.sampled_from(
    [
        *("main", "exports", "imports", "bin", "types", "browser", "engines", "opencode"),
        *("dependencies", "keywords", "import", "default", ".", "./*", "./*/*", "*", "", "./a.js"),
    ]
)
VALUES = st.recursive(
    WORDS | st.none() | st.booleans() | st.integers(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=4),
)


@given(st.dictionaries(WORDS, VALUES))
def test_no_manifest_breaks_the_decisions(manifest):
    contents = packed(manifest, "a.js b/b index.js")
    is_plugin = recognition.looks_like_plugin(contents)
    assert {entry.file for entry in entries.of(contents, is_plugin)} <= contents.paths | {""}
    assert all(finding.rule in rules.RULES for finding in rules.judge([facts(contents)]))
