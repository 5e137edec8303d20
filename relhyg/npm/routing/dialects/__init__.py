"""Reads the settings of npm, pnpm, Bun and Yarn, and translates them all to npm's names."""

from pathlib import Path
from typing import Any, NamedTuple

from relhyg.formats import jsonc, yaml
from relhyg.npm import manager_version, npmrc
from relhyg.npm.manager_version import Manager
from relhyg.npm.managers import ManagedFolder
from relhyg.npm.routing.dialects import bun, pnpm, yarn
from relhyg.npm.routing.dialects.source import (
    NpmSources,
    ProjectFiles,
    SettingsSource,
    project_source,
)
from relhyg.system import files
from relhyg.system.machine import Machine


class _ManagerFiles(NamedTuple):
    root: Path
    pnpm: dict[str, Any]
    yarn: dict[str, Any]


def read_folder(project: ManagedFolder, machine: Machine) -> list[SettingsSource]:
    """The same as `read`, for a project whose files have not been read yet."""
    root = project.root
    pnpm_file = yaml.read(root / "pnpm-workspace.yaml")
    yarn_file = yaml.read(root / ".yarnrc.yml")
    manifest = jsonc.read(root / "package.json") or {}
    manager = manager_version.identify(project.manager, root, manifest, machine)
    return read(_ManagerFiles(root, pnpm_file, yarn_file), manager, machine)


def read(project: ProjectFiles, manager: Manager, machine: Machine) -> list[SettingsSource]:
    """Returns the sources of settings that the package manager obeys, strongest first."""
    # Each of the others reads some of npm's settings, and ranks them among its own.
    npm = _npm_sources(project, machine)
    if manager.name == "pnpm":
        return pnpm.sources(project, manager, machine, npm)
    if manager.name == "yarn":
        return yarn.sources(project, manager, machine, npm)
    if manager.name == "bun":
        return bun.sources(project, machine, npm)
    return [npm.environment, npm.project, npm.user, *npm.machine_wide]


def _npm_sources(project: ProjectFiles, machine: Machine) -> NpmSources:
    environment, user, *machine_wide = npmrc.user_layers(machine)
    text = files.read_text(project.root / ".npmrc") or ""
    return NpmSources(
        environment=SettingsSource(environment),
        project=project_source(project.root, ".npmrc", npmrc.parse(text)),
        user=SettingsSource(user),
        machine_wide=[SettingsSource(layer) for layer in machine_wide],
    )
