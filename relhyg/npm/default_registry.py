"""The registry to use where no setting names one: relhyg holds no address of its own."""

import os
from collections.abc import Mapping

from relhyg.npm import programs
from relhyg.npm.manager_version import Manager
from relhyg.system.machine import Machine

NOT_KNOWN = "no registry is known", "pass --registry URL, or set registry= in ~/.npmrc"
_SETTINGS_PREFIXES = ("npm_config_", "pnpm_config_", "bun_config_", "yarn_")
_ADDRESS = r"(https?://[!-?A-~]+)"  # printable, and without the `@` that follows a password
_BUN_PROJECT = {
    "package.json": '{"dependencies": {"a": "1.0.0"}}',
    "bun.lock": """{
        "lockfileVersion": 1,
        "workspaces": {"": {"dependencies": {"a": "1.0.0"}}},
        "packages": {"a": ["a@1.0.0", "", {}, ""]}
    }""",
}


def ask_npm(machine: Machine) -> str | None:
    """Returns the registry that npm uses without the user's settings, if it says."""
    quiet = ["--logs-max=0", "--no-update-notifier", f"--userconfig={os.devnull}"]
    return _ask(["npm", "config", "get", "registry", "--global", *quiet], machine)


def ask_manager(manager: Manager, machine: Machine) -> str | None:
    """Like `ask_npm`, for the other managers."""
    if manager.name == "bun":
        # Bun has no command that prints a setting. This one prints a lockfile in Yarn's format,
        # with the default registry in each address, and makes no request.
        return _ask(["bun", "bun.lockb"], machine, f'resolved "{_ADDRESS}a/-/a-1', _BUN_PROJECT)
    if manager.name == "pnpm":
        return _ask(["pnpm", "config", "get", "registry"], machine)
    if manager.name == "yarn":
        # Outside a project `yarn` may be of either generation, and each knows one of these.
        of_yarn_1 = _ask(["yarn", "config", "get", "registry"], machine)
        return of_yarn_1 or _ask(["yarn", "config", "get", "npmRegistryServer"], machine)
    return None


def _ask(
    command: list[str],
    machine: Machine,
    answer: str = f"^{_ADDRESS}$",
    project: Mapping[str, str] | None = None,
) -> str | None:
    # The answer is remembered, so it must not depend on the variables of this one run.
    env = {}
    for name, value in machine.env.items():
        if not name.lower().startswith(_SETTINGS_PREFIXES):
            env[name] = value
    return programs.ask(command, machine._replace(env=env), answer, project)
