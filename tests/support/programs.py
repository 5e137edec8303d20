"""Hides a developer's own OpenCode, Kilo and npm, which relhyg would otherwise find and start."""

import os
from pathlib import Path

from relhyg.hosts import host

HOSTS = tuple(each.name for each in host.HOSTS)


def path_without(names, scratch):
    """Returns PATH, with a folder of links in place of each folder that has one of them."""
    folders = []
    for number, folder in enumerate(filter(os.path.isdir, os.environ["PATH"].split(os.pathsep))):
        programs = os.listdir(folder)
        others = [each for each in programs if Path(each).stem not in names]
        if others == programs:
            folders.append(folder)
        elif os.name != "nt":
            links = scratch / str(number)
            links.mkdir()
            for each in others:
                (links / each).symlink_to(Path(folder, each))
            folders.append(str(links))
    return os.pathsep.join(folders)
