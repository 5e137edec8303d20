"""Decides which of a pull request's changes the users of a package can see.

The usual paths are plain patterns, because loading globs would take longer than the whole check.
"""

import posixpath
import re
from collections.abc import Callable, Iterable
from typing import Any

from relhyg.errors import FileError
from relhyg.formats import globs, jsonc, parsed, toml
from relhyg.release.checks.pull_request.facts import FileTexts, PullFacts
from relhyg.release.checks.pull_request.owned import release_types, rule
from relhyg.release.checks.pull_request.owned.selectors import UnknownSelector
from relhyg.release.notes.fragments import places
from relhyg.repo.release_please import Package

# Each pattern is matched against a path from its package's folder, in lower case.
_DOCS_AND_TESTS = r"""(?x)
      ((packages|apps)/[^/]+/)?(docs?|documentation|website)/.*
    | (?!(.*/)?(src|lib)/) .*/docs/.*\.(mdx?|rst|adoc|txt|png|jpe?g|gif|svg|webp)
    | ((decisions|adrs?|rfcs?)/)?[^/]*\.(md|rst|adoc)
    | (.*/)?(readme|changelog|licen[cs]e|contributing|authors|notice|copying)
      (-[^/.]*)?((\.[a-z_-]+)?\.(mdx?|rst|txt))?
    | (.*/)?(tests?|__tests__|__mocks__|__snapshots__|__fixtures__|testdata|e2e)/.*
    | (spec|cypress|bench|benchmarks?|tap-snapshots|[a-z]+-tests?)/.*
    | .*[._](test|spec|test-d)\.[^/]* | .*\.bench\.[^/]* | (.*/)?(test_[^/]*|conftest)\.py
"""
_TOOLING = r"""(?x)
      # Hidden files and folders, except those that decide what ships or that users run
      ((packages|apps)/[^/]+/)?
      \.(?!(npm|vscode|helm)ignore$|htaccess$|pre-commit-hooks|claude-plugin/|well-known/).*
    | (.*/)?\.(gitignore|gitattributes|gitkeep|editorconfig|eslint[^/]*|prettier[^/]*)
      # Instructions and settings for coding agents
    | (?!(.*/)?(src|lib|templates?)/) (.*/)?(agents|claude|gemini)\.md | opencode\.jsonc?
      # Linters, formatters, test runners, editors and bots
    | ((packages|apps)/[^/]+/)?
      ( biome|cliff|commitlint|cspell|codecov|deny|dprint|eslint|jest|jsconfig|karma|knip|lefthook
      | lint-staged|mise|mkdocs|mypy|nodemon|nx|oxlint|playwright|cypress|prettier|pyrightconfig
      | pytest|renovate|ruff|rustfmt|clippy|stryker|stylelint|taskfile|tox|tsconfig|turbo|typedoc
      | typos|vitest|relhyg|azure-pipelines|appveyor|bunfig|phpunit|phpstan|sonar-project )
      (\.(json[c5]?|toml|ya?ml|ini|xml|neon|dist|properties)|\.[\w.-]+\.(json[c5]?|ya?ml|[cm]?[jt]s))+
    | codeowners | jenkinsfile | justfile | noxfile\.py | ci/.* | [^/]*\.code-workspace
    | [^/]*release-please[^/]*\.json | requirements[-_](dev|test|docs|lint)\.txt
    | (docker-)?compose[.-](dev|test|ci)\.ya?ml
      # Lockfiles, which those who install a package never get
    | (.*/)?(package-lock\.json|pnpm-lock\.yaml|bun\.lockb?|(yarn|uv|poetry|pdm|flake)\.lock)
"""
_DEVELOPMENT_KEYS = (
    *("version", "devDependencies", "devEngines", "packageManager", "workspaces", "overrides"),
    *("resolutions", "pnpm", "volta", "prettier", "eslintConfig", "jest", "ava", "mocha", "tap"),
    *("nyc", "c8", "knip", "lint-staged", "husky", "gitHooks", "simple-git-hooks", "commitlint"),
    "templateOSS",
)
_INSTALL_SCRIPTS = ("preinstall", "install", "postinstall")
_BUILD_TOOLS = ("setuptools", "hatch", "flit", "pdm", "maturin", "scikit-build")
_DESCRIPTORS = ("package.json", "pyproject.toml")


def first_visible_paths(facts: PullFacts, skip: Iterable[str] = ()) -> dict[str, str]:
    """Returns one change that users can see for each package that has any, by its path.

    `skip` has the paths of the packages that do not matter.
    """
    done = set(skip)
    found = {}
    is_visible = path_test(facts)
    for path in facts.changes:
        if all(package.path in done for package in facts.config.packages):
            break
        package = facts.owner_of(path)
        if package is None or package.path in done:
            continue
        if path in facts.config.own_files or places.is_pending(path):
            continue
        if is_visible(path, package) and _has_visible_content(path, package, facts):
            found[package.path] = path
            done.add(package.path)
    return found


def paths_to_read(facts: PullFacts) -> set[str]:
    """Returns the changed files that are judged by their content, in `facts.texts`."""
    return {path for path in facts.changes if posixpath.basename(path) in _DESCRIPTORS}


def path_test(facts: PullFacts) -> Callable[[str, Package], bool]:
    """Returns a function that says whether users can see a change to a path in a package."""
    settings = facts.settings.check_pr
    negated = [f"!{pattern}" for pattern in settings.ignore_paths]
    if settings.paths:
        is_chosen = globs.paths([*settings.paths, *negated])
        return lambda path, _package: is_chosen(path)

    is_ignored = globs.paths(settings.ignore_paths)
    return lambda path, package: _is_usually_visible(path, package, facts) and not is_ignored(path)


def _is_usually_visible(path: str, package: Package, facts: PullFacts) -> bool:
    name = path.removeprefix(f"{package.path}/")
    if re.fullmatch(_DOCS_AND_TESTS, name.lower()):
        return False
    # A package.json that lists its files knows better: it may ship a preset or agents' skills.
    shipped = facts.shipped.get(package.path, ())
    if any(f"{name}/".startswith(f"{entry}/") for entry in shipped):
        return True
    if shipped and name.startswith("scripts/"):
        return any(entry.startswith(("scripts/", "*")) for entry in shipped)
    return not re.fullmatch(_TOOLING, name.lower())


def _has_visible_content(path: str, package: Package, facts: PullFacts) -> bool:
    if path in release_types.changelogs(package):
        return False
    texts = facts.texts.get(path)
    if texts is None or texts.old is None or texts.new is None:
        return True
    if _changes_only_versions(path, texts, facts):
        return False
    if facts.settings.check_pr.paths:
        return True
    try:
        return _for_users(path, texts.old) != _for_users(path, texts.new)
    except FileError:
        return True


def _changes_only_versions(path: str, texts: FileTexts, facts: PullFacts) -> bool:
    """That is a repair or a mistake, and neither needs a note."""
    values: set[str] = set()
    as_released = []
    try:
        for file in facts.version_files:
            if file.path == path:
                as_released.append(facts.released_of(file.package).texts.get(path))
                values |= rule.replacements(texts, file.read)
                values |= rule.replacements(FileTexts(texts.new, texts.old), file.read)
    except UnknownSelector:
        return False
    if values and texts.new in as_released:
        return True  # release-please may have laid the file out anew.

    old, new = (text or "" for text in texts)
    for value in sorted(values, key=len, reverse=True):
        written = value.rpartition(" ")[2]
        old = old.replace(written, "")
        new = new.replace(written, "")
    return old == new


def _for_users(path: str, text: str) -> object:
    """Returns the part of a file that matters to those who install the package."""
    name = posixpath.basename(path)
    if name == "package.json":
        return _package_json_for_users(jsonc.parse(text, path))
    if name == "pyproject.toml":
        return _pyproject_for_users(toml.parse(text, path))
    return text


def _package_json_for_users(content: dict[str, Any]) -> dict[str, Any]:
    kept = {key: value for key, value in content.items() if key not in _DEVELOPMENT_KEYS}
    scripts = parsed.table(content, "scripts")
    return kept | {"scripts": [scripts.get(name) for name in _INSTALL_SCRIPTS]}


def _pyproject_for_users(content: dict[str, Any]) -> list[object]:
    # A key means the same in both tables, so moving it changes nothing.
    project = parsed.table(content, "tool", "poetry") | parsed.table(content, "project")
    for key in ("version", "group", "dev-dependencies"):
        project.pop(key, None)
    build_options = {}
    for tool in _BUILD_TOOLS:
        options = parsed.table(content, "tool", tool).items()
        build_options[tool] = {key: value for key, value in options if key != "envs"}
    return [project, content.get("build-system"), build_options]
