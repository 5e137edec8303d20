"""`check-package`: packs, installs and imports a package, and loads a plugin in real hosts."""

from pathlib import Path
from typing import NamedTuple

from relhyg.errors import Exit, RelhygError, UsageError
from relhyg.findings import Finding, exit_code
from relhyg.npm import managers
from relhyg.npm.routing import dialects
from relhyg.npm.routing.dialects.source import SettingsSource
from relhyg.npm.routing.routes import Registries
from relhyg.npm.settings import flag_layer
from relhyg.release.checks.package import installing, rules, secrets, selection
from relhyg.release.checks.package.facts import PackageFacts
from relhyg.release.checks.package.loading import HostPool, ShowDownload
from relhyg.release.checks.package.observe import Observer
from relhyg.repo.checkout import Checkout
from relhyg.settings import CheckPackageSettings
from relhyg.system import scratch
from relhyg.system.machine import Machine


class PackageOptions(NamedTuple):
    target: Path
    hosts: list[str]
    required_tools: list[str]
    timeout: float
    registry: str | None
    allowed_hosts: list[str]  # to which the project's settings may send a secret


class PackageReport(NamedTuple):
    packages: list[PackageFacts]
    findings: list[Finding]
    unfinished: list[str]  # what could not be checked, and why

    @property
    def exit_code(self) -> Exit:
        if self.unfinished:
            return Exit.UNFINISHED
        return exit_code(self.findings)


def check(options: PackageOptions, machine: Machine, show_download: ShowDownload) -> PackageReport:
    target = machine.cwd / options.target
    start = target.resolve() if target.is_dir() else machine.cwd
    checkout = Checkout(machine, start)
    selected = selection.select(target, checkout)
    settings = _in_force(checkout.settings.check_package, options)

    project = managers.around(start, checkout.root.resolve())
    sources = [SettingsSource(flag_layer(options.registry))]
    sources += dialects.read_folder(project, machine)
    registries = Registries(sources, machine, None, options.allowed_hosts)
    installer = installing.with_routes(machine, sources, registries)
    pool = HostPool(options.hosts, registries, machine, options.timeout, show_download)
    packages = []
    unfinished: list[str] = []
    with scratch.folder(machine) as folder:
        observer = Observer(selected, settings, pool, folder, checkout, installer)
        for source in selected.chosen:
            facts, problems = _observe(observer, source)
            if facts is not None:
                packages.append(facts)
            prefix = f"{source.place}: " if len(selected.chosen) > 1 else ""
            unfinished.extend(secrets.masked(prefix + problem) for problem in problems)
    findings = rules.judge(packages, is_complete=not unfinished)
    return PackageReport(packages, findings, unfinished)


def _in_force(settings: CheckPackageSettings, options: PackageOptions) -> CheckPackageSettings:
    """Applies the flags, and drops the settings of rules that are off."""
    if options.required_tools:
        settings = settings._replace(required_tools=tuple(options.required_tools))
    if "required-tool" in settings.disable:
        settings = settings._replace(required_tools=())
    if "setup-time" in settings.disable:
        settings = settings._replace(max_setup_ms=None)
    return settings


def _observe(observer: Observer, source: selection.Source) -> tuple[PackageFacts | None, list[str]]:
    """Returns what was learned before any step that could not be done, and why it could not."""
    facts = None
    try:
        for learned in observer.steps(source):
            facts = learned
    except UsageError:
        raise
    except RelhygError as error:
        return facts, [str(error)]
    return facts, list(rules.untold(facts)) if facts else []
