import pytest

from relhyg.freshness.project import members
from relhyg.npm.manager_version import Manager
from tests.support.disk import write
from tests.support.project import lock

NPM, PNPM, BUN = Manager("npm"), Manager("pnpm", "10.0.0"), Manager("bun")
YARN_1, YARN_4 = Manager("yarn", "1.22.0"), Manager("yarn", "4.0.0")
NEEDS_A = {"dependencies": {"a": "^1"}}
YARN_LOCK = '__metadata:\n  v: 8\n"@s/x@workspace:x":\n  resolution: "@s/x@workspace:x"'
PNPM_LOCK = """lockfileVersion: '9.0'
importers:
  .: {}
  x:
    dependencies:
      a:
        version: 1.0.0
"""


@pytest.mark.parametrize(
    ("manager", "patterns", "expected"),
    [
        (NPM, "p/!(old)", "a"),
        (NPM, "p/** !p/old", "a old/in"),
        (NPM, "p/** !p/old/** p/old/in", "a old old/in"),
        (NPM, "p/old !p/o*", ""),
        (BUN, "p/** !p/old/** p/old/in", "a old/in"),
        (BUN, "p/old !p/o*", "old"),
        (PNPM, "p/** !p/old/** p/old/in", "a"),
        (PNPM, "p/(a|old)", "a old"),
        (YARN_1, "p/* !p/old", "a old"),
        (YARN_4, "p/** !p/old", "a"),
        (YARN_4, "p/** !p/old/", "a old/in"),
        (YARN_4, "p/* !p", "a old"),
    ],
)
def test_each_manager_has_its_own_rules(project, manager, patterns, expected):
    write(project, {"p/a/f": "", "p/old/in/f": "", "p/node_modules/n/f": ""})
    found = members.matching_folders(project, patterns.split(), manager)
    assert [path.removeprefix("p/") for path in found if path != "p"] == expected.split()


@pytest.mark.parametrize("path", [".", "x"])
def test_package_yaml(project, registry, freshness, path):
    registry.publish_library("a", "2.0.0")
    files = {"pnpm-workspace.yaml": "packages: [x]", "pnpm-lock.yaml": PNPM_LOCK}
    write(project, files | {"x/package.yaml": "name: x\ndependencies:\n  # b\n  'a': ^1\n"})
    write(project, {".git/HEAD": "ref: refs/heads/main"})
    result = freshness(path, "--fail-on", "behind")
    (finding,) = [each for each in result.json["findings"] if each["rule"] == "behind"]
    assert (result.code, finding["line"]) == (1, 4)
    assert finding["path"].endswith("package.yaml")


def test_package_yaml_with_merged_keys(project, freshness):
    text = "x: &x {a: '1', b: '1'}\ny: &y {<<: *x, c: '1'}\ndependencies:\n  <<: [*y]\n  b: '2'\n"
    write(project, {"package.yaml": text})
    assert freshness("--offline").column("spec") == {"a": "1", "b": "2", "c": "1"}


def test_an_empty_manifest_is_no_all_clear(project, freshness):
    write(project, {"package.json": ""})
    assert freshness().json["error"].endswith("package.json: is empty")


def linked(path, **root):
    name = path.rpartition("/")[2]
    packages = {"": root, f"node_modules/{name}": {"link": True, "resolved": path}, path: {}}
    return {"package-lock.json": {"packages": packages}}


@pytest.mark.parametrize(
    ("files", "is_stray"),
    [
        ({"pnpm-lock.yaml": PNPM_LOCK}, True),
        ({"bun.lock": {"workspaces": {"": {}, "x": {}}}}, True),
        ({"yarn.lock": YARN_LOCK}, True),
        (linked("x", workspaces=["*"]), True),
        (linked("x", workspaces=["*"], dependencies={"x": "*"}), True),
        (linked("x", workspaces=["p/*"], dependencies={"x": "file:x"}), False),
    ],
)
def test_a_workspace_that_only_the_lockfile_has(project, freshness, files, is_stray):
    write(project, {"package.json": {}, **files})
    assert ("workspace" in freshness().rules) is is_stray


def test_an_unreadable_sibling(project, freshness):
    lock(project, {"a": "1.0.0"}, workspaces=["*"])
    write(project, {"x/package.json": NEEDS_A, "y/package.json": "{"})
    assert freshness("x", "--offline").column("locked") == {"a": "1.0.0"}
    assert [freshness(path, "--offline").code for path in (".", "y")] == [3, 3]


def test_a_sibling_whose_own_workspaces_are_unreadable(project, freshness):
    root = {"packageManager": "yarn@4.0.0", "workspaces": ["*"]}
    write(project, {"package.json": root, "x/package.json": NEEDS_A})
    write(project, {"y/package.json": {"workspaces": "z"}})
    entry = '"a@npm:^1":\n  version: 1.2.0\n  resolution: "a@npm:1.2.0"\n'
    write(project, {"yarn.lock": f"__metadata:\n  version: 8\n\n{entry}"})
    assert freshness("x", "--offline").column("locked") == {"a": "1.2.0"}
    assert [freshness(path, "--offline").code for path in (".", "y")] == [3, 3]


def test_an_unreadable_root_is_not_passed_over(project, registry, freshness):
    write(project, {"pnpm-workspace.yaml": "packages: [", "x/package.json": NEEDS_A})
    assert (freshness("x").code, registry.requests) == (3, [])
    lock(project / "x", {"a": "1.0.0"})
    assert freshness("x").column("locked") == {"a": "1.0.0"}


def test_the_nearest_root_with_a_lockfile_owns_a_workspace(project, freshness):
    lock(project, {"a": "1.0.0"}, workspaces=["**"])
    lock(project / "inner", {"a": "1.1.0"}, workspaces=["x"])
    write(project, {"inner/x/package.json": NEEDS_A})
    assert freshness("inner/x", "--offline").column("locked") == {"a": "1.1.0"}


@pytest.mark.parametrize("ending", ["\r", "\r\n"])
def test_line_endings_of_a_yarn_lock(project, freshness, ending):
    text = '# yarn lockfile v1\n\na@^1:\n  version "1.2.0"\n'.replace("\n", ending)
    write(project, {"package.json": NEEDS_A, "yarn.lock": text})
    assert freshness("--offline").column("locked") == {"a": "1.2.0"}


@pytest.mark.parametrize(("version", "locked"), [("11.0.0", "1.0.0"), ("12.0.0", "1.1.0")])
def test_npm_12_ignores_the_shrinkwrap(project, freshness, version, locked):
    lock(project, {"a": "1.1.0"}, packageManager=f"npm@{version}")
    write(project, {"npm-shrinkwrap.json": {"dependencies": {"a": {"version": "1.0.0"}}}})
    assert freshness("--offline").column("locked") == {"a": locked}


@pytest.mark.parametrize(
    ("settings", "manifest"),
    [
        ({"update": {"ignoreDeps": ["a"]}}, {}),
        ({"updateConfig": {"ignoreDependencies": ["*", "!b"]}}, {}),
        ({}, {"pnpm": {"updateConfig": {"ignoreDependencies": ["a"]}}}),
    ],
)
def test_pnpms_ignore_list(project, registry, freshness, settings, manifest):
    registry.publish_library("a", "2.0.0")
    files = {"pnpm-workspace.yaml": {"packages": ["x"], **settings}, "pnpm-lock.yaml": PNPM_LOCK}
    write(project, files | {"package.json": manifest, "x/package.json": NEEDS_A})
    result = freshness("--fail-on", "behind")
    assert (result.code, result.column("ignored")["a"][:9]) == (0, "listed in")


@pytest.mark.parametrize(
    "manifest", [{"dependencies": ["a"]}, {"workspaces": "p/*"}, {"workspaces": {"packages": "p"}}]
)
def test_a_section_of_the_wrong_shape_does_not_pass_for_an_empty_one(project, relhyg, manifest):
    write(project, {"package.json": manifest})
    result = relhyg("freshness")
    (section,) = manifest
    assert result.code == 3
    assert section in result.err


@pytest.mark.parametrize("declared", ["what ever!", ["1", "2"]])
def test_a_malformed_range_is_unknown_and_not_local(project, freshness, declared):
    write(project, {"package.json": {"dependencies": {"a": declared, "b": "../b"}}})
    assert freshness().column("state") == {"a": "unknown", "b": "local"}
