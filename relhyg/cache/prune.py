"""Finds what lies in a cache beside its entries, and serves nobody."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from relhyg.cache.observe import Observation
from relhyg.hosts.layouts.kind import Leftover, Pruning, Site
from relhyg.system import disk


def leftovers(
    observation: Observation,
    pruned: set[Path],
    replaced: set[Path],
    is_limited: bool,
    now: datetime,
) -> list[Leftover]:
    """`pruned` entries go for good, and `replaced` ones make way for their updates."""
    leaving = pruned | replaced
    found: list[Leftover] = []
    for entry in observation.entries:
        # An older generation may be all that works of a broken entry.
        is_in_doubt = entry.link or entry.defect or entry.unreadable
        if entry.is_plugin and not is_in_doubt and entry.path not in leaving:
            found += entry.site.kind.superseded(entry.copy)
    for site in observation.sites:
        if disk.is_folder(site.folder):
            pruning = _pruning(site, observation, pruned, is_limited, now)
            found += _outside(leaving, list(site.kind.leftovers(site, pruning)))
    return found


def _pruning(
    site: Site, observation: Observation, pruned: set[Path], is_limited: bool, now: datetime
) -> Pruning:
    """An entry that is to be updated counts as staying, since its update may fail."""
    neighbours = [copy for copy in observation.copies if copy.site.root == site.root]
    own = observation.contexts[site.host].installed.site
    return Pruning(
        going=[copy for copy in neighbours if copy.path in pruned],
        staying=[copy for copy in neighbours if copy.path not in pruned],
        now=now,
        is_abandoned=own not in (None, site),
        is_limited=is_limited,
    )


def _outside(entries: set[Path], found: Sequence[Leftover]) -> list[Leftover]:
    """What lies inside an entry leaves with it, and is not listed."""
    return [each for each in found if entries.isdisjoint((each.site.folder / each.key).parents)]
