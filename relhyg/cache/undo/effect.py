"""Decides whether the host would load a restored copy. It reads nothing and changes nothing."""

from collections.abc import Sequence

from relhyg.cache.entry import Entry
from relhyg.cache.undo.trashed import Trashed
from relhyg.hosts.installed import InstalledHost
from relhyg.npm import spec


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


def why_not_loaded(
    copy: Trashed, host: InstalledHost, preferred: Sequence[str], is_found_above: bool
) -> str | None:
    """`preferred` names the copies that the host would take in place of this one."""
    title = copy.site.host.title
    if copy.record.is_leftover:
        return None
    if preferred:
        return f"{title} will load {preferred[0]} and not this copy"
    if host.site not in (None, copy.site) and not is_found_above:
        return f"{title} {host.version} does not load the {copy.site.layout} layout"
    follows_latest = spec.parse(copy.record.spec).selector == "latest"
    if follows_latest and copy.site.kind.traits.updates_latest and not is_found_above:
        advice = f"to keep this version, pin {copy.name_and_version} in your config"
        return f"{title} up to 1.3 updates it again as it starts: {advice}"
    return None
