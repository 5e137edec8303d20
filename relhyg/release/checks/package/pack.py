"""Packs a folder with its project's own package manager, as publishing would."""

import re
from pathlib import Path

from relhyg.errors import RelhygError
from relhyg.system import process
from relhyg.system.machine import Machine

TIMEOUT = 600
# Each command ends in the flag that takes the place to write to. Yarn 4 still knows Yarn 1's.
_COMMANDS = {
    "npm": ("npm", "pack", "--no-dry-run", "--loglevel=error", "--pack-destination"),
    "pnpm": ("pnpm", "pack", "--pack-destination"),
    "bun": ("bun", "pm", "pack", "--destination"),
    "yarn": ("yarn", "pack", "--filename"),
}
# Corepack needs its own token to fetch the package manager.
_SECRET_VARIABLE = re.compile(r"(?!COREPACK_).*(?:TOKEN|SECRET|PASSWORD|_AUTH$|_KEY$)", re.I)
_QUIET = {"NO_COLOR": "1", "NPM_CONFIG_UPDATE_NOTIFIER": "false"}
_NOISE = re.compile(r"at |npm (?:error|ERR!) (?:A complete log|path|workspace|location)|info Visit")


def pack(folder: Path, manager: str, destination: Path, machine: Machine) -> Path:
    """Returns the tarball, which is written to the new folder `destination`."""
    destination.mkdir()
    place = destination / "package.tgz" if manager == "yarn" else destination
    command = [*_COMMANDS[manager], str(place)]
    done = process.run(command, cwd=folder, env=_environment(machine), timeout=TIMEOUT)
    if done.code:
        output = f"{done.stdout.decode(errors='replace')}\n{done.stderr}"
        hint = "the project's dependencies must be installed, and its build must pass"
        raise RelhygError(f"{manager} could not pack it ({_complaint(output)})", hint)
    written = list(destination.glob("*.tgz"))
    if len(written) != 1:
        message = f"{manager} wrote {len(written)} tarballs in place of one"
        raise RelhygError(message, "pack it yourself, and name the tarball")
    return written[0]


def _environment(machine: Machine) -> dict[str, str]:
    """Packing runs the project's build, which gets none of the job's tokens.

    They are emptied and not removed, as Yarn stops at a variable that its settings name in vain.
    """
    env = dict(machine.env)
    for name in env:
        if _SECRET_VARIABLE.match(name):
            env[name] = ""
    return env | _QUIET


def _complaint(output: str) -> str:
    """Returns the last lines that say something."""
    kept = []
    for line in process.without_colour(output).splitlines():
        text = line.strip()
        if text and not _NOISE.match(text):
            kept.append(text[:200])
    return "; ".join(kept[-6:])
