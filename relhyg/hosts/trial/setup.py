"""Fills a scratch home for one start of the host: its config, the witnesses and any copies."""

import json
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from relhyg.formats import parsed
from relhyg.hosts import layouts
from relhyg.hosts.layouts.kind import Site
from relhyg.hosts.program import VERSION_SECONDS, Program
from relhyg.hosts.trial import installer, witness
from relhyg.hosts.trial.sandbox import Sandbox
from relhyg.hosts.trial.values import Candidate, TrialSettings
from relhyg.npm import spec, versions
from relhyg.npm.spec import Spec
from relhyg.npm.tree import Tree, place_of, read_manifest
from relhyg.system.machine import Machine

# The flat layout's `version` file, and the releases that are known to want it.
_FLAT_FORMAT = "21"
_FLAT_FORMAT_RELEASES = ">=1.1.65 <=1.3.2"


class Seat(NamedTuple):
    """A candidate in one start of the host."""

    candidate: Candidate
    spec: Spec  # as the scratch config has it
    entry: Path  # where the host keeps it in the scratch cache


class Stage(NamedTuple):
    """One start of the host, ready to run."""

    program: Program
    box: Sandbox
    site: Site
    seats: Sequence[Seat]
    copies: Sequence[tuple[Path, Path]]

    def install_root(self, seat: Seat) -> Path:
        """Returns the folder in which relhyg can see the candidate's node_modules."""
        installed = seat.candidate.installed
        return installed or self.site.kind.install_root(self.site.root.real, seat.entry)

    def package_folder(self, seat: Seat) -> Path:
        return self.install_root(seat) / place_of(seat.candidate.name)

    def is_installed(self, seat: Seat) -> bool:
        """A host lists a package in package.json as the last step of its install."""
        if seat.candidate.installed:
            return True
        is_listed = bool(Tree(self.install_root(seat)).declared_if_readable())
        return is_listed and os.path.lexists(self.package_folder(seat))


def own_site(program: Program, machine: Machine) -> Site:
    (site,) = [
        each for each in layouts.sites(program.host, machine) if each.layout == program.layout
    ]
    return site


def prepare(
    program: Program,
    box: Sandbox,
    candidates: Sequence[Candidate],
    settings: TrialSettings,
    machine: Machine,
) -> Stage:
    site = own_site(program, box.machine)
    seats = [_seat(candidate, site, box) for candidate in candidates]
    if all(candidate.installed for candidate in candidates):
        box = installer.without_registry(box)
    else:
        shares_npm_cache = site.kind.traits.installs_with_npm
        box = installer.with_users_settings(box, machine, settings.registry, shares_npm_cache)
    copied = [seat for seat in seats if seat.candidate.installed]
    if copied and site.kind.traits.shares_tree:
        _record_in_shared_tree(program, box, site, copied)
    # Candidates that share a tree share its copy.
    copies = list(dict.fromkeys(_place_for_copy(seat, site, box) for seat in copied))
    _keep_from_downloading(program, box)
    _write_config(program, box, site, seats, settings)
    return Stage(program, box, site, seats, copies)


def _seat(candidate: Candidate, site: Site, box: Sandbox) -> Seat:
    wanted = candidate.spec
    if candidate.installed:
        # With an exact version no host looks for an update.
        manifest = read_manifest(candidate.installed / place_of(candidate.name))
        version = parsed.text_at(manifest, "version") or ""
        wanted = spec.resolve(
            candidate.name, version.strip() if versions.parse(version) else "0.0.0"
        )
    keys = site.kind.keys_for(wanted, box.machine) or [candidate.name]
    return Seat(candidate, wanted, site.folder / keys[0])


def _place_for_copy(seat: Seat, site: Site, box: Sandbox) -> tuple[Path, Path]:
    """Returns the node_modules to copy, and the empty folder where the host looks for it."""
    assert seat.candidate.installed
    install_root = site.root.real
    if not site.kind.traits.shares_tree:
        install_root = site.kind.new_install_root(seat.entry, box.machine.now)
    destination = install_root / "node_modules"
    destination.mkdir(parents=True, exist_ok=True)
    return seat.candidate.installed / "node_modules", destination


def _record_in_shared_tree(program: Program, box: Sandbox, site: Site, seats: list[Seat]) -> None:
    """These hosts empty a cache whose `version` is not theirs, and install what is not listed."""
    root = site.root.real
    root.mkdir(parents=True, exist_ok=True)
    if versions.satisfies(program.version, _FLAT_FORMAT_RELEASES):
        (root / "version").write_text(_FLAT_FORMAT)
    else:
        box.run([program.path, "--version"], VERSION_SECONDS)  # That writes the file.
    dependencies = {seat.candidate.name: seat.spec.selector for seat in seats}
    _write_json(root / "package.json", {"dependencies": dependencies})


def _keep_from_downloading(program: Program, box: Sandbox) -> None:
    """Makes the host's SDK and ripgrep look installed."""
    host = program.host
    config_folder = host.config_folder(box.machine)
    (config_folder / "node_modules").mkdir(parents=True)
    sdk = {"dependencies": {host.sdk: program.version}}
    _write_json(config_folder / "package.json", sdk)
    _write_json(config_folder / "package-lock.json", {"packages": {"": sdk}})
    tools = host.data_folder(box.machine) / "bin"
    tools.mkdir(parents=True, exist_ok=True)
    (tools / ("rg.exe" if box.machine.is_windows else "rg")).touch()


def _write_config(
    program: Program, box: Sandbox, site: Site, seats: Sequence[Seat], settings: TrialSettings
) -> None:
    traits = site.kind.traits
    plugins: list[object] = []
    for number in range(len(seats) + 1):
        is_last = number == len(seats)
        plugins.append(
            witness.write(
                box.folder,
                number,
                is_last=is_last,
                details=settings.details,
                has_set_up=traits.has_service,
            )
        )
        if not is_last:
            seat = seats[number]
            has_options = isinstance(seat.candidate.options, dict) and traits.takes_options
            plugins.append(
                [seat.spec.raw, seat.candidate.options] if has_options else seat.spec.raw
            )
    host = program.host
    _write_json(host.config_folder(box.machine) / host.config_files[0], {"plugin": plugins})


def _write_json(path: Path, document: object) -> None:
    # A plugin's options are complete, so the host must find no reference in them to expand.
    text = re.sub(r"\{(?=env:|file:)", r"\\u007b", json.dumps(document))
    path.write_text(text, "utf-8")
