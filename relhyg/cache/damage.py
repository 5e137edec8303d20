"""Finds what the files of an entry show only beside the registry's metadata or the trash."""

from collections.abc import Sequence

from relhyg.cache.entry import Entry
from relhyg.cache.lookup import Lookup
from relhyg.cache.safety import trash
from relhyg.errors import RelhygError
from relhyg.formats import parsed
from relhyg.npm import file_count, integrity
from relhyg.npm.integrity import Defect
from relhyg.system.machine import Machine


def look_closer(entries: Sequence[Entry], lookup: Lookup, machine: Machine) -> list[Entry]:
    """The registries must have been asked about these entries."""
    examined = []
    for entry in entries:
        if entry.defect:
            entry = entry._replace(came_with_defect=_came_with(entry, entry.defect, machine))
        elif entry.is_plugin and entry.version and not entry.unreadable:
            entry = entry._replace(defect=_lost_file(entry, lookup))
        examined.append(entry)
    return examined


def _lost_file(entry: Entry, lookup: Lookup) -> Defect | None:
    """Too few files raise the suspicion, and only the published tarball confirms it."""
    package, folder = entry.copy.spec.package, entry.copy.package_folder
    published = lookup.manifest(package, entry.version)
    url = parsed.text_at(published, "dist", "tarball")
    try:
        if not package or not url or not file_count.seems_short(folder, published):
            return None
        name = file_count.first_missing(folder, lookup.download(package, url))
    except (RelhygError, OSError, ValueError):
        return None
    if name is None:
        return None
    return Defect(f"its file {name} is missing", (folder / name).parent, folder / name)


def _came_with(entry: Entry, defect: Defect, machine: Machine) -> bool:
    """Tells whether the trash has a copy with the same defect, and nobody has touched this one."""
    if not entry.copy.has_own_tree:
        return False  # Every change to a shared tree rewrites the package.json that dates it.
    same = (entry.site.layout, entry.copy.key, entry.version, defect.text)
    for _, record in trash.contents(entry.site.root, machine.now).restorable:
        if (record.layout, record.key, record.version, record.defect) == same:
            return integrity.is_as_installed(defect, entry.copy.install_root)
    return False
