"""A scratch home, and the environment that keeps a host and its plugins inside it."""

import contextlib
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from relhyg.hosts.host import HOSTS, Host
from relhyg.system import files, scratch, supervised
from relhyg.system.machine import Machine

LOG_LIMIT = 4 * files.MIB
# What any program needs in order to run, and to reach the network as the user's programs do.
_ALWAYS_PASSED = re.compile(
    r"PATH|PATHEXT|SYSTEMROOT|SYSTEMDRIVE|WINDIR|COMSPEC|LANG|LC_\w+|TZ|USER|USERNAME|LOGNAME"
    r"|LD_LIBRARY_PATH|NIX_LD\w*|WINE\w*|NODE_EXTRA_CA_CERTS|SSL_CERT_(?:FILE|DIR)"
    r"|(?:HTTPS?|ALL|NO)_PROXY",
    re.I,
)
_NEVER_PASSED = re.compile(
    r"TOKEN|SECRET|KEY|PASS|AUTH|CREDENTIAL|^(?:XDG|NPM|BUN|GIT|SSH)_|^NODE_(?:PATH|OPTIONS)$", re.I
)
# Version managers find the real program from these, or else from the real home.
_VERSION_MANAGERS = {
    "ASDF_DATA_DIR": ".asdf",
    "VOLTA_HOME": ".volta",
    "MISE_DATA_DIR": ".local/share/mise",
    "MISE_CONFIG_DIR": ".config/mise",
}
# Each of these would make the host call out, or read what lies above its working folder.
_SWITCHED_OFF = (
    *("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS", "SHARE", "PROJECT_CONFIG"),
    *("CODEBASE_INDEXING", "PRESENCE", "SESSION_INGEST"),
)


class Sandbox(NamedTuple):
    folder: Path
    machine: Machine  # as the programs inside see it

    @property
    def log(self) -> Path:
        return self.folder / "output.log"

    def read_log(self) -> str:
        """Returns the start of the output, and its end if there is much."""
        with contextlib.suppress(FileNotFoundError), open(self.log, "rb") as file:
            start = file.read(LOG_LIMIT)
            file.seek(max(file.tell(), os.fstat(file.fileno()).st_size - LOG_LIMIT))
            return (start + file.read(LOG_LIMIT)).decode(errors="replace")
        return ""

    def run(self, argv: Sequence[str | Path], timeout: float) -> tuple[int | None, str]:
        """Returns a program's exit code, or None if it took too long, and its output."""
        self.log.unlink(missing_ok=True)
        inside = self.machine
        with supervised.start(argv, cwd=inside.cwd, env=inside.env, log=self.log) as running:
            code = running.exit_code(timeout)
        return code, self.read_log()

    def with_env(self, variables: Mapping[str, str]) -> "Sandbox":
        return self._replace(machine=self.machine._replace(env={**self.machine.env, **variables}))


@contextlib.contextmanager
def made(host: Host, machine: Machine, *, inherit_env: bool = False) -> Iterator[Sandbox]:
    with scratch.folder(machine) as folder:
        home, project, temporary = folder / "home", folder / "project", folder / "tmp"
        for each in (home, project, temporary):
            each.mkdir()
        env = _passed_on(machine, inherit_env) | _homes(home, temporary) | _switches(host, folder)
        yield Sandbox(folder, machine._replace(env=env, home=home, cwd=project))


def _passed_on(machine: Machine, inherit_env: bool) -> dict[str, str]:
    env = {}
    for name, value in machine.env.items():
        if _ALWAYS_PASSED.fullmatch(name) or (inherit_env and _is_harmless(name, value, machine)):
            env[name] = value
    if inherit_env:
        for name, default in _VERSION_MANAGERS.items():
            if os.path.isdir(machine.folder(name, default)):
                env[name] = str(machine.folder(name, default))
    return env


def _is_harmless(name: str, value: str, machine: Machine) -> bool:
    is_a_hosts_setting = any(name.upper().startswith(host.variable("")) for host in HOSTS)
    leads_home = str(machine.home) in value
    return not (is_a_hosts_setting or leads_home or _NEVER_PASSED.search(name))


def _homes(home: Path, temporary: Path) -> dict[str, str]:
    folders = {
        "HOME": home,
        "USERPROFILE": home,
        "APPDATA": home / "AppData" / "Roaming",
        "LOCALAPPDATA": home / "AppData" / "Local",
        "XDG_CACHE_HOME": home / ".cache",
        "XDG_CONFIG_HOME": home / ".config",
        "XDG_DATA_HOME": home / ".local" / "share",
        "XDG_STATE_HOME": home / ".local" / "state",
        "PWD": home.with_name("project"),
        **dict.fromkeys(("TMPDIR", "TEMP", "TMP"), temporary),
    }
    return {name: str(path) for name, path in folders.items()}


def _switches(host: Host, folder: Path) -> dict[str, str]:
    switches = {host.variable(f"DISABLE_{name}"): "1" for name in _SWITCHED_OFF}
    switches[host.variable("TEST_MANAGED_CONFIG_DIR")] = str(folder / "no-managed-config")
    switches[host.variable("TELEMETRY_LEVEL")] = "off"
    return switches
