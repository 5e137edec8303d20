"""Installs an entry's update beside the cache, with the user's npm, and checks it."""

import json
import os
import re
from pathlib import Path

from relhyg.cache import scan, verdict
from relhyg.cache.entry import Entry
from relhyg.cache.plan import Plan, Step
from relhyg.errors import RelhygError
from relhyg.formats import parsed
from relhyg.hosts.layouts import Style
from relhyg.npm import integrity, versions
from relhyg.npm.spec import Kind
from relhyg.npm.tree import Tree
from relhyg.system import process
from relhyg.system.machine import Machine

TIMEOUT = 600
# No outside text is an argument: on Windows npm is a batch file, and cmd.exe would read it.
_NPM = (
    *("npm", "install", "--prefix=.", "--prefer-online", "--no-audit", "--no-fund"),
    *("--no-update-notifier", "--loglevel=error", "--no-color", "--no-engine-strict"),
    *("--fetch-retry-mintimeout=500", "--fetch-retry-maxtimeout=2000"),
    # Whatever the user's settings say, this is a plain install with a lockfile.
    *("--no-global", "--no-dry-run", "--package-lock", "--no-package-lock-only"),
    "--install-strategy=hoisted",
    # Before version 11 npm builds a git dependency even so, unless it has no shell to do it with.
    *("--ignore-scripts", "--script-shell=install-scripts-are-off"),
)


def stage(step: Step, folder: Path, plan: Plan, machine: Machine) -> str | None:
    """Makes `folder` a whole entry, or raises. Returns the version that it holds."""
    entry = step.entry
    generation = str(int(machine.now.timestamp() * 1000))
    root = folder / generation if entry.site.style is Style.GENERATIONS else folder
    root.mkdir(parents=True)
    exact = step.row.target if entry.spec.package else None
    wanted = {"dependencies": {entry.name: _selector(entry, exact)}}
    (root / "package.json").write_text(json.dumps(wanted, indent=2))
    env = dict(machine.env)
    if registry := plan.options.registry:
        env = {name: value for name, value in env.items() if name.lower() != "npm_config_registry"}
        env["NPM_CONFIG_REGISTRY"] = registry
    done = process.run(_NPM, cwd=root, env=env, timeout=TIMEOUT)
    if done.code:
        raise RelhygError(f"npm could not install it ({_complaint(done.stderr)})")
    os.utime(root / "package.json")  # The host writes it last, which the scan relies on.
    installed = _checked(entry, Tree(root), plan.host_version)
    if step.row.target and not versions.same(installed, step.row.target):
        raise RelhygError(f"npm installed {installed} in place of {step.row.target}")
    return installed


def _selector(entry: Entry, exact: str | None) -> str:
    """The planned version: this npm's Node, and so its choice, may differ from the host's."""
    selector = exact or entry.spec.selector
    is_alias = entry.spec.package not in (None, entry.name)
    return f"npm:{entry.spec.package}@{selector}" if is_alias else selector


def _complaint(stderr: str) -> str:
    lines = (re.sub(r"^npm (?:error|ERR!) ?", "", line).strip() for line in stderr.splitlines())
    return "; ".join([line for line in lines if line and "log" not in line.split()][:3])[:400]


def _checked(entry: Entry, tree: Tree, host: str | None) -> str | None:
    place = f"node_modules/{entry.name}"
    if tree.is_link(place):
        raise RelhygError("npm made a link, not a copy")
    if defect := integrity.find_defect(tree, entry.name, entry.site):
        raise RelhygError(f"the update is broken: {defect.text}")
    manifest = tree.manifest(place)
    version = parsed.text_at(manifest, "version")
    if cause := verdict.host_conflict(
        entry, version, parsed.text_at(manifest, "engines", "opencode"), host
    ):
        raise RelhygError(cause)
    commit = scan.recorded_commit(tree, entry.name) if entry.spec.kind is Kind.GIT else None
    return commit[:7] if commit else version
