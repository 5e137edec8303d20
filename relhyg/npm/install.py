"""Installs one package with the user's npm, with install scripts off."""

import json
import os
import re
from pathlib import Path

from relhyg.errors import RelhygError
from relhyg.npm import spec
from relhyg.system import process
from relhyg.system.machine import Machine

TIMEOUT = 600
# No outside text is an argument: on Windows npm is a batch file, and cmd.exe would read it.
_COMMAND = (
    *("npm", "install", "--prefix=.", "--no-audit", "--no-fund"),
    *("--prefer-online", "--no-prefer-offline"),  # npm heeds prefer-offline first.
    *("--no-update-notifier", "--loglevel=error", "--no-color", "--no-engine-strict"),
    *("--fetch-retry-mintimeout=500", "--fetch-retry-maxtimeout=2000"),
    # Whatever the user's settings say, this is a plain install with a lockfile.
    *("--no-global", "--no-dry-run", "--package-lock", "--no-package-lock-only"),
    "--install-strategy=hoisted",
    # Before version 11 npm builds a git dependency even so, unless it has no shell to do it with.
    *("--ignore-scripts", "--script-shell=install-scripts-are-off"),
)


class InstallFailed(RelhygError):
    def __init__(self, complaint: str) -> None:
        super().__init__(f"npm could not install it ({complaint})")
        self.complaint = complaint


def is_available(machine: Machine) -> bool:
    return process.find("npm", machine.env) is not None


def install(
    folder: Path, name: str, selector: str, machine: Machine, registry: str | None = None
) -> None:
    """Makes `folder` a project whose only dependency is `name`, and installs that."""
    install_all(folder, {name: selector}, machine, registry)


def install_all(
    folder: Path, selectors: dict[str, str], machine: Machine, registry: str | None = None
) -> None:
    """The same as `install`, for several packages by their names."""
    folder.mkdir(parents=True)
    manifest = folder / "package.json"
    manifest.write_text(json.dumps({"dependencies": selectors}, indent=2))
    env = _environment(machine, registry)
    if any(spec.resolve(*pair).kind is spec.Kind.GIT for pair in selectors.items()):
        env.setdefault(
            "NPM_CONFIG_ALLOW_GIT", "root"
        )  # npm 12 refuses git even where it is asked for.
    done = process.run(_COMMAND, cwd=folder, env=env, timeout=TIMEOUT)
    if done.code:
        raise InstallFailed(_complaint(done.stderr))
    os.utime(manifest)  # Hosts write it last, which `integrity.is_as_installed` relies on.


def _environment(machine: Machine, registry: str | None) -> dict[str, str]:
    env = dict(machine.env)
    if registry:
        for name in machine.env:
            if name.lower() == "npm_config_registry":
                del env[name]
        env["NPM_CONFIG_REGISTRY"] = registry
    return env


def _complaint(stderr: str) -> str:
    """Returns the first lines of npm's error, without those about its log files."""
    kept = []
    for line in stderr.splitlines():
        text = re.sub(r"^npm (?:error|ERR!) ?", "", line).strip()
        if text and "log" not in text.split():
            kept.append(text)
    return "; ".join(kept[:3])[:400]
