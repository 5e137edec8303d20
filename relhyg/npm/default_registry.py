"""The registry to use where no setting names one: relhyg holds no address of its own."""

import os

from relhyg.npm import programs
from relhyg.npm.manager_version import Manager
from relhyg.system.machine import Machine

NOT_KNOWN = "no registry is known", "pass --registry URL, or set registry= in ~/.npmrc"
_SETTINGS_PREFIXES = ("npm_config_", "pnpm_config_", "yarn_")


def ask_npm(machine: Machine) -> str | None:
    """Returns the registry that npm uses without the user's settings, if it says."""
    quiet = ["--logs-max=0", "--no-update-notifier", f"--userconfig={os.devnull}"]
    return _ask(["npm", "config", "get", "registry", "--global", *quiet], machine)


def ask_manager(manager: Manager, machine: Machine) -> str | None:
    """Like `ask_npm`, for pnpm and Yarn. Bun has no command that tells."""
    if manager.name not in ("pnpm", "yarn"):
        return None
    # Outside a project, `yarn` may be of either generation, and each knows one of the settings.
    settings = ["registry", "npmRegistryServer"] if manager.name == "yarn" else ["registry"]
    for setting in settings:
        url = _ask([manager.name, "config", "get", setting], machine)
        if url:
            return url
    return None


def _ask(command: list[str], machine: Machine) -> str | None:
    # The answer is remembered, so it must not depend on the variables of this one run.
    env = {}
    for name, value in machine.env.items():
        if not name.lower().startswith(_SETTINGS_PREFIXES):
            env[name] = value
    return programs.ask(command, machine._replace(env=env), _is_plain_address)


def _is_plain_address(text: str) -> bool:
    """Whether it is a web address on one line, with no password in it."""
    return text.startswith(("http://", "https://")) and text.isprintable() and "@" not in text
