import pytest

from tests.support.disk import write
from tests.support.project import lock

PNPM = """---
lockfileVersion: '9.0'
importers:
  .:
    packageManagerDependencies:
      a:
        version: 9.9.9
packages:
  x: {a: [1]}
---
lockfileVersion: '9.0'
importers:
  .:
    dependencies:
      a:
        specifier: ^1
        version: 1.10.0(patch_hash=abc)(b@2.0.0(c@1.0.0))
"""
BERRY = """__metadata:
  version: 8

? "a@npm:^1, a@npm:1"
:
  version: 1.10.0
  resolution: "a@npm:1.10.0::__archiveUrl=x"
"""
LOCKFILES = {
    "pnpm with two documents": {"pnpm-lock.yaml": PNPM},
    "pnpm 5 alone": {"pnpm-lock.yaml": "lockfileVersion: 5.4\ndependencies:\n  a: 1.10.0_x\n"},
    "pnpm with flow style": {
        "pnpm-lock.yaml": "lockfileVersion: '6.0'\ndependencies:\n  a: {version: 1.10.0}"
    },
    "berry with a long key": {"yarn.lock": BERRY},
    "shrinkwrap first": {
        "npm-shrinkwrap.json": {"dependencies": {"a": {"version": "1.10.0"}}},
        "package-lock.json": {"dependencies": {"a": {"version": "1.0.0"}}},
    },
    "bun.lockb": {"bun.lockb": b"\0", "node_modules/a/package.json": {"version": "1.10.0"}},
}


@pytest.mark.parametrize("case", LOCKFILES)
def test_lockfile_shapes(project, freshness, case):
    write(project, {"package.json": {"dependencies": {"a": "^1"}}, **LOCKFILES[case]})
    assert freshness("--offline").column("locked") == {"a": "1.10.0"}


def test_a_yarn_patch_stands_for_its_package(project, freshness):
    manifest = {"dependencies": {"a": "patch:a@npm%3A1#~/.yarn/patches/a.patch"}}
    write(project, {"package.json": manifest, "yarn.lock": BERRY})
    assert freshness("--offline").column("locked") == {"a": "1.10.0"}


def test_package_manager_chooses_among_lockfiles(project, freshness):
    write(project, {"pnpm-lock.yaml": PNPM})
    lock(project, {"a": "1.0.0"}, packageManager="npm@11.0.0+sha512.x")
    result = freshness("--offline")
    assert result.column("locked") == {"a": "1.0.0"}
    assert "read package-lock.json and not pnpm-lock.yaml" in result.json["findings"][0]["message"]


def test_with_nothing_locked_the_report_says_why(project, registry, freshness):
    registry.publish_library("a", "1.0.0")
    write(project, {"package.json": {"dependencies": {"a": "^1"}}})
    result = freshness()
    assert (result.column("locked"), result.column("latest")) == ({"a": None}, {"a": "1.0.0"})
    assert (result.code, result.rules) == (0, ["lockfile"])


@pytest.mark.parametrize("name", ["package-lock.json", "pnpm-lock.yaml", "bun.lock", "yarn.lock"])
def test_conflict_markers(project, freshness, name):
    write(project, {"package.json": {}, name: "a\r\n<<<<<<< HEAD\r\n"})
    result = freshness()
    assert result.code == 3
    assert result.json["error"].endswith(f"{name}:2: has merge conflict markers")


def test_local_specs_cause_no_request(project, registry, freshness):
    specs = ("workspace:*", "file:../a", "link:a", "github:a/b", "a/b", "https://h.invalid/a.tgz")
    lock(project, {}, {f"n{n}": each for n, each in enumerate(specs)})
    assert (set(freshness().column("state").values()), registry.requests) == ({"local"}, [])


def test_workspaces_share_one_look_up(project, registry, freshness):
    registry.publish_library("a", "1.0.0")
    folders = ("apps/x", "libs/y/z", "libs/test/t", "libs/node_modules/n", "other")
    write(project, {f"{f}/package.json": {"devDependencies": {"a": "1"}} for f in folders})
    lock(project, {"a": "1.0.0"}, workspaces=["./{apps,none}/*/", "libs/**", "!**/test/**"])
    assert [row["workspace"] for row in freshness().json["dependencies"]] == [".", *folders[:2]]
    assert [request.path for request in registry.requests if request.method == "GET"] == [
        "/a/latest"
    ]
    (row,) = freshness("apps/x").json["dependencies"]
    assert (row["workspace"], row["locked"]) == ("apps/x", "1.0.0")


def test_yarn_nests_workspaces(project, freshness):
    manifests = {
        ".": {"workspaces": ["x"]},
        "x": {"workspaces": ["y"]},
        "x/y": {"dependencies": {"a": "1"}},
    }
    write(
        project,
        {"yarn.lock": BERRY, **{f"{path}/package.json": m for path, m in manifests.items()}},
    )
    for path in (".", "x/y"):
        assert freshness(path, "--offline").column("locked") == {"a": "1.10.0"}


def test_a_pnpm_workspace_with_its_own_lockfile(project, freshness):
    root = {"pnpm-workspace.yaml": "packages: [x]", "pnpm-lock.yaml": "lockfileVersion: '9.0'"}
    write(
        project, {**root, "x/package.json": {"dependencies": {"a": "^1"}}, "x/pnpm-lock.yaml": PNPM}
    )
    assert freshness("--offline").column("locked") == {"a": "1.10.0"}


@pytest.mark.parametrize(
    ("overrides", "locked", "wanted"),
    [
        ({"a@1": "1.0.0"}, "1.0.0", "1.0.0"),
        ({"a@<2": "2.0.0"}, "2.0.0", "2.0.0"),
        ({"a@3": "1.0.0"}, "1.0.0", "1.1.0"),
        ({"other>a": "1.0.0"}, "1.0.0", "1.1.0"),
        ({"a": "file:./unheeded"}, "1.0.0", "1.1.0"),
        ({"a": "-"}, "", None),
    ],
)
def test_overrides(project, registry, freshness, overrides, locked, wanted):
    for version in ("1.0.0", "1.1.0", "2.0.0"):
        registry.publish_library("a", version)
    manifest = {"dependencies": {"a": "^1.0.0"}, "pnpm": {"overrides": overrides}}
    write(
        project,
        {
            "package.json": manifest,
            "pnpm-lock.yaml": f"lockfileVersion: 5.4\ndependencies:\n  a: {locked}",
        },
    )
    result = freshness("--fail-on", "unknown")
    assert (result.code, result.column("wanted")) == (0, {"a": wanted})
