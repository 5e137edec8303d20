"""Decides which packages a fragment is for, and whose releases show it."""

from relhyg.release.notes.fragments import places
from relhyg.release.notes.fragments.fragment import Fragment
from relhyg.repo.release_please import Config, Package


def home(path: str, config: Config) -> Package | None:
    """The package in whose `docs/releases` a file lies. The shared folder is no package's."""
    for package in config.packages:
        if path.startswith(f"{package.file(places.RELEASES)}/"):
            return package
    return None


def is_shared(path: str, config: Config) -> bool:
    return path.startswith(f"{places.RELEASES}/") and places.has_shared_folder(config)


def packages_reached(fragment: Fragment, config: Config) -> list[Package]:
    """The packages whose notes show a fragment.

    In a package's own folder, the folder decides. In the shared one, the front matter does.
    """
    if is_shared(fragment.path, config):
        checked = fragment.with_packages_checked(config)
        return [package for package in config.packages if checked.is_for(package)]
    package = home(fragment.path, config)
    if package is None:
        return []
    root = carrier(package, config)
    return [package, root] if root else [package]


def carrier(package: Package, config: Config) -> Package | None:
    """The root package, if its releases show the notes of a package that has none of its own.

    That is where release-please lists the commits of a package with `skip-github-release`.
    """
    if not package.skips_release or package.path == ".":
        return None
    for other in config.packages_changed_by(package.file(places.PENDING)):
        if other.path == "." and not other.skips_release:
            return other
    return None


def sources(package: Package, config: Config) -> list[Package]:
    """The owners of the folders that a package's notes come from, itself first."""
    if places.has_shared_folder(config):
        return [package, places.ROOT]
    carried = [other for other in config.packages if carrier(other, config) == package]
    return [package, *carried]
