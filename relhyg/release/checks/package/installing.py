"""Installs a tarball, and tells a fault of the package from one of the network or this computer."""

import os
import re
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

from relhyg.errors import RelhygError
from relhyg.npm import install
from relhyg.npm.routing.dialects.source import SettingsSource
from relhyg.npm.routing.routes import Registries
from relhyg.system.machine import Machine

# npm's codes for an install that would fail for any user. Any other may be this computer's fault.
_FAULTS_OF_THE_PACKAGE = {
    *("E404", "ETARGET", "ENOVERSIONS", "ERESOLVE", "EUNSUPPORTEDPROTOCOL", "EJSONPARSE"),
    *("EINVALIDTAGNAME", "EINVALIDPACKAGENAME"),
}
_SETTING_OF_SCHEME = {"Bearer": "_authToken", "Basic": "_auth"}


def with_routes(
    machine: Machine, sources: Sequence[SettingsSource], registries: Registries
) -> Machine:
    """Tells npm, which runs outside the project, of the registries that the project uses.

    The project's other settings are left out, since the package's users do not have them.
    """
    values = {}
    for key in {key for source in sources for key in source.layer.values}:
        scope, _, setting = key.rpartition(":")
        if setting != "registry":
            continue
        route = registries.route(f"{scope}/any")
        if isinstance(route, RelhygError):
            continue  # npm's own settings then decide.
        values[key] = route.address.url
        if authorization := route.address.credential.authorization:
            scheme, _, secret = authorization.partition(" ")
            _, _, place = route.address.url.partition(":")
            values[f"{place}:{_SETTING_OF_SCHEME[scheme]}"] = secret

    added = {f"npm_config_{key}": value for key, value in values.items()}
    kept = {name: value for name, value in machine.env.items() if name.lower() not in added}
    return machine._replace(env=kept | added)


def why_not_installed(folder: Path, tarballs: Mapping[str, Path], machine: Machine) -> str | None:
    """Installs the named tarballs in a new folder. Raises if the package may not be to blame."""
    selectors: dict[str, str] = {}
    for name, tarball in tarballs.items():
        # npm reads a path as an address, in which characters such as `#` have a meaning.
        copy = folder.with_name(f"{folder.name}-{len(selectors)}.tgz")
        shutil.copyfile(tarball, copy)
        selectors[name] = f"file:../{copy.name}"
    try:
        install.install_all(folder, selectors, machine)
    except install.InstallFailed as error:
        code = re.search(r"\bcode (\w+)", error.complaint)
        if code is None or code[1] not in _FAULTS_OF_THE_PACKAGE:
            raise
        return error.message.replace(f"{folder}{os.sep}", "")
    return None


def require_nothing_above(folder: Path) -> None:
    """Node looks for a dependency in each folder above, and so could find an undeclared one."""
    for parent in folder.resolve().parents:
        if (parent / "node_modules").is_dir():
            message = f"{parent / 'node_modules'} could hide an undeclared dependency"
            raise RelhygError(message, "set TMPDIR to a folder with no node_modules above it")
