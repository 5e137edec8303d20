"""Reads the settings of npm, pnpm, Bun and Yarn, and translates them all to npm's names."""

from relhyg.npm import npmrc
from relhyg.npm.routing.dialects import bun, pnpm, yarn
from relhyg.npm.routing.dialects.source import (
    NpmSources,
    ProjectFiles,
    SettingsSource,
    project_source,
)
from relhyg.system import files
from relhyg.system.machine import Machine

# Each of these reads npm's settings too, and ranks them among its own.
_OTHER_MANAGERS = {"pnpm": pnpm.sources, "bun": bun.sources, "yarn": yarn.sources}


def read(project: ProjectFiles, manager: str, machine: Machine) -> list[SettingsSource]:
    """Returns the sources of settings that the package manager obeys, strongest first."""
    npm = _npm_sources(project, machine)
    if manager in _OTHER_MANAGERS:
        return _OTHER_MANAGERS[manager](project, machine, npm)
    return [npm.environment, npm.project, *npm.user_files]


def _npm_sources(project: ProjectFiles, machine: Machine) -> NpmSources:
    environment, *user_files = npmrc.user_layers(machine)
    text = files.read_text(project.root / ".npmrc") or ""
    return NpmSources(
        environment=SettingsSource(environment),
        project=project_source(project.root, ".npmrc", npmrc.parse(text)),
        user_files=[SettingsSource(layer) for layer in user_files],
    )
