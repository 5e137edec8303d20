"""Decides whether the host would load a restored copy. It reads nothing and changes nothing."""

from collections.abc import Sequence

from relhyg.cache.entry import Entry
from relhyg.cache.undo.trashed import Trashed
from relhyg.hosts.config import Request
from relhyg.hosts.installed import InstalledHost
from relhyg.npm import spec, versions
from relhyg.npm.spec import Kind
from relhyg.system.machine import Machine


def is_meant_to_load(copy: Trashed, rival: Entry, is_chosen_by_version: bool) -> bool:
    """Tells whether an entry that the host prefers must make way for a restored flat copy.

    It must if it took the copy's place. Undoing the purge of a copy that nobody loaded must not
    roll the plugin back.
    """
    record = copy.record
    if is_chosen_by_version:
        return True
    if record.was_covered is not None:
        return not record.was_covered
    # Format 1 did not record this, but a generation is named by its time in milliseconds.
    generation = rival.copy.install_root.name
    return generation.isdigit() and int(generation) > record.purged_at.timestamp() * 1000


def why_not_asked_for(copy: Trashed, requests: Sequence[Request], machine: Machine) -> str | None:
    """Says so if the configs now ask for the plugin by a spec that leads to another copy."""
    record = copy.record
    own = [request for request in requests if request.spec.name == record.name]
    if record.is_leftover or not own:
        return None
    for wanted in (request.spec for request in own):
        if not copy.is_bare_package:
            fits = record.key in copy.site.kind.keys_for(wanted, machine)
        else:
            fits = wanted.kind is not Kind.VERSION or versions.same(wanted.selector, record.version)
        if fits:
            return None
    return f"{own[-1].source} now asks for {own[-1].spec.raw}, so this copy is not loaded"


def why_not_loaded(
    copy: Trashed, host: InstalledHost, host_range: str | None, is_found_above: bool
) -> str | None:
    """`host_range` is the copy's `engines.opencode`."""
    title = copy.site.host.title
    if copy.record.is_leftover:
        return None
    is_checked = host.site == copy.site and copy.site.kind.traits.checks_engines
    if is_checked and host_range and not versions.satisfies(host.version or "", host_range):
        return f"it needs {title} {host_range}, so {host.version} will skip it"
    if host.site not in (None, copy.site) and not is_found_above:
        return f"{title} {host.version} does not load the {copy.site.layout} layout"
    follows_latest = spec.parse(copy.record.spec).selector == "latest"
    if follows_latest and copy.site.kind.traits.updates_latest and not is_found_above:
        advice = f"to keep this version, pin {copy.name_and_version} in your config"
        return f"{title} up to 1.3 updates it again as it starts: {advice}"
    return None
