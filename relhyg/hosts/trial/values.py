"""What goes into a trial, and what comes out."""

from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from relhyg.npm.spec import Spec


class Load(StrEnum):
    LOADED = "loaded"
    FAILED = "failed"
    SKIPPED = "skipped"  # The host passed over it, or it has nothing to offer.
    HUNG = "hung"
    CRASHED = "crashed"
    MISSING = "missing"  # not installed
    UNKNOWN = "unknown"  # not tried


class Candidate(NamedTuple):
    spec: Spec  # as a config has it
    name: str  # its folder in node_modules
    options: object = None
    # A folder with a node_modules, of which a copy is tried. With None the host installs the spec.
    installed: Path | None = None


class TrialSettings(NamedTuple):
    timeout: float  # for each plugin to load; an install may take longer
    registry: str | None  # in place of the one in npm's settings
    details: bool  # whether to learn what each plugin adds
    inherit_env: bool  # whether plugins see the user's variables, except for secrets


class TrialResult(NamedTuple):
    load: Load
    error: str | None = None  # the host's own, with scratch paths shortened
    is_installed: bool = True
    version: str | None = None
    install_root: Path | None = None  # the folder with its node_modules
    seconds: float | None = None  # that its set-up took
    tools: tuple[str, ...] = ()
    agents: tuple[str, ...] = ()
    dropped_tools: tuple[str, ...] = ()
