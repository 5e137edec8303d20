"""What was observed about one package. The rules see nothing else."""

from enum import StrEnum
from typing import NamedTuple

from relhyg.findings import Finding, Severity
from relhyg.formats import parsed
from relhyg.hosts.trial import Load
from relhyg.release.checks.package.contents import PackedContents
from relhyg.release.checks.package.entries import EntryPoint
from relhyg.release.checks.package.host_choice import Basis
from relhyg.release.checks.package.selection import Source
from relhyg.settings import CheckPackageSettings


class ImportOutcome(StrEnum):
    EXPORTS = "exports"
    PLUGIN = "plugin"  # Its default export has the shape of an OpenCode plugin.
    EMPTY = "empty"
    FAILED = "failed"


class Imported(NamedTuple):
    """What happened when Node imported an entry."""

    entry: EntryPoint
    outcome: ImportOutcome
    error: str = ""


class HostRun(NamedTuple):
    """What happened when a host was started with the plugin."""

    title: str  # of the host, such as OpenCode
    version: str
    load: Load
    error: str | None = None
    seconds: float | None = None  # that the plugin's set-up took
    tools: tuple[str, ...] | None = None
    agents: tuple[str, ...] | None = None
    dropped_tools: tuple[str, ...] = ()

    @property
    def label(self) -> str:
        return f"{self.title} {self.version}"


class PackageFacts(NamedTuple):
    source: Source
    contents: PackedContents
    settings: CheckPackageSettings
    install_error: str | None = None
    siblings: tuple[str, ...] = ()  # installed from this repository, and not from the registry
    imports: tuple[Imported, ...] | None = None  # None if Node was not asked
    is_plugin: bool = False
    basis: Basis | None = None  # None if no host was chosen
    hosts: tuple[HostRun, ...] = ()

    @property
    def engines_range(self) -> object:
        """What the manifest has at `engines.opencode`, which may be of any type."""
        return parsed.table(self.contents.manifest, "engines").get("opencode")

    def finding(self, rule: str, severity: Severity, message: str, *keys: str) -> Finding:
        """Places a finding in the package's manifest, at the line of `keys`."""
        return Finding(rule, severity, message, self.source.place, self.source.line_of(*keys))
