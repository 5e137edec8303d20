"""Which changes need a release note, and for which package."""

import json

import pytest

from relhyg.release.checks.pull_request import fragments
from tests.support.pull_request import facts
from tests.support.repo import note

EDITED = ("old", "new")
TEXT = "# Title\n\nText."
INVISIBLE = """
    cliff.toml opencode.jsonc compose.dev.yml
    knip.json knip.config.ts .git-blame-ignore-revs .gitignore src/.gitignore .editorconfig .nvmrc
    AGENTS.md CLAUDE.md tools/AGENTS.md .claude/skills/a/SKILL.md .cursor/rules/a.mdc .cursorrules
    .opencode/agent/a.md .github/copilot-instructions.md .vscode/settings.json .devcontainer/a.json
    biome.json eslint.config.mjs .prettierrc tsconfig.json tsconfig.build.json vitest.config.ts
    renovate.json5 lefthook.yml CODEOWNERS tox.ini ruff.toml package-lock.json bun.lock uv.lock
    docs/conf.py website/src/a.tsx packages/x/docs/a.ts packages/x/tsconfig.json tool/docs/a.md
    README.md README.zh-CN.md src/README.md LICENSE LICENSE-MIT CONTRIBUTING.rst
    decisions/1.md a.bench.js
    tests/a.js src/__mocks__/a.js src/a.spec.ts a_test.go pkg/conftest.py tap-snapshots/a.cjs
"""
VISIBLE = """
    src/docs/render.ts src/docs/help.md lib/docs/a.js pkg/docs/render.py src/prompt.md bin/run
    src/templates/AGENTS.md src/LICENSE_check.ts src/readme.ts src/changelog.ts src/knip.json
    src/eslint.config.js eslint.js jest.js .npmignore .claude-plugin/plugin.json action.yml
    npm-shrinkwrap.json tsup.config.ts Dockerfile scripts/install.js src/latest.ts src/contest/a.js
"""


def asked(files, **details):
    return [finding.path for finding in fragments.check_required(facts(files, **details))]


@pytest.mark.parametrize("folder", ["", "libs/a/"])
def test_paths(folder):
    packages = {folder.rstrip("/") or ".": {}}
    paths = (INVISIBLE + VISIBLE).split()
    found = [path for path in paths if asked({folder + path: EDITED}, packages=packages)]
    assert found == VISIBLE.split()


@pytest.mark.parametrize(
    ("path", "is_visible"),
    [
        (".opencode/skills/a/SKILL.md", True),
        (".opencode/other.md", False),
        ("tsconfig.base.json", True),
        ("scripts/release.js", False),
        ("src/a.test.js", False),
        ("source/a.js", True),
    ],
)
def test_the_files_of_a_package_json_say_which_tooling_ships(path, is_visible):
    shipped = {".": ["src", ".opencode/skills", "tsconfig.base.json"]}
    changed = facts({path: EDITED})._replace(shipped=shipped)
    assert bool(fragments.check_required(changed)) is is_visible


@pytest.mark.parametrize(
    ("change", "is_visible"),
    [
        ({"devDependencies": {"knip": "5"}}, False),
        ({"scripts": {"lint": "knip"}}, False),
        ({"packageManager": "pnpm@10.0.0"}, False),
        ({"scripts": {"postinstall": "x"}}, True),
        ({"dependencies": {"a": "2"}}, True),
        ({"exports": "./a.js"}, True),
    ],
)
def test_package_json(change, is_visible):
    old = {"name": "a", "version": "1.0.0"}
    files = {"package.json": (json.dumps(old), json.dumps(old | change))}
    assert bool(asked(files)) is is_visible
    assert asked(files, settings={"paths": ("package.json",)})


@pytest.mark.parametrize(
    ("added", "is_visible"),
    [
        ("[tool.ruff]\nfix = true", False),
        ('[dependency-groups]\ndev = ["a"]', False),
        ("[tool.hatch.envs.test]\na = 1", False),
        ("[tool.hatch.build]\na = 1", True),
        ('dependencies = ["a"]', True),
        ("not TOML", True),
    ],
)
def test_pyproject(added, is_visible):
    old = '[project]\nname = "a"\n'
    assert bool(asked({"pyproject.toml": (old, old + added)})) is is_visible


def shared(front_matter):
    return {note("n"): (None, f"---\n{front_matter}\n---\n{TEXT}")}


A, B = {"a/x.js": EDITED}, {"b/x.js": EDITED}


@pytest.mark.parametrize(
    ("files", "paths"),
    [
        (A | {note("n", "b"): (None, TEXT)}, ["a/x.js"]),
        (A | B | {note("n", "b"): (None, TEXT)}, ["a/x.js"]),
        (A | B, ["a/x.js", "b/x.js"]),
        (A | {note("n", "a"): (None, TEXT)}, []),
        (A | B | {note("n"): (None, TEXT)}, []),
        (A | B | shared("package: b"), ["a/x.js"]),
        (A | shared('"a": patch'), []),
        (A | {note("old", "b"): EDITED}, ["a/x.js"]),
        (B | {note("old", "b"): EDITED}, []),
        ({"tools/x.js": EDITED, "ab/x.js": EDITED, "a/demo/x.js": EDITED}, []),
    ],
)
def test_each_changed_package_needs_a_note_that_reaches_it(files, paths):
    packages = {"a": {"exclude-paths": ["a/demo"]}, "b": {}}
    assert asked(files, packages=packages, unreleased=[note("old", "b")]) == paths


@pytest.mark.parametrize(
    ("files", "options", "paths"),
    [
        (A | {note("n", "a"): (None, TEXT)}, {}, []),
        (A | {note("n"): (None, TEXT)}, {}, ["a/x.js"]),
        (A | {note("n"): (None, TEXT)}, {"skip-github-release": True}, []),
        ({"x.js": EDITED, note("n", "a"): (None, TEXT)}, {}, ["x.js"]),
    ],
)
def test_a_package_inside_the_root_package(files, options, paths):
    assert asked(files, packages={".": {}, "a": options}) == paths


@pytest.mark.parametrize(
    ("files", "words"),
    [
        (A | {note("n"): (None, TEXT)}, "(b); unless that is meant, put `packages: [a]`"),
        (A | shared("packages: [a, b]"), "unchanged packages (b)"),
        ({note("n"): (None, TEXT)}, "unchanged packages (a, b)"),
        (A | B | {note("n"): (None, TEXT)}, None),
        (A | shared("package: a"), None),
        (shared("package: b"), None),
    ],
)
def test_a_root_note_for_unchanged_packages(files, words):
    findings = fragments.check_lint(facts(files, packages={"a": {}, "b": {}}))
    assert [each.severity for each in findings] == (["warning"] if words else [])
    assert all(words in each.message for each in findings)
