"""Keeps scripts/pins.txt in step with pyproject.toml. If this fails, run scripts/pin."""

import tomllib
from importlib import metadata

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from scripts import install_pins

PINS = [Requirement(line.partition("--hash")[0]) for line in install_pins.read_pins()]
PROJECT = tomllib.loads((install_pins.ROOT / "pyproject.toml").read_text())["project"]
DIRECT = [Requirement(text) for text in PROJECT["dependencies"]]


def applies(requirement, environment):
    return requirement.marker is None or requirement.marker.evaluate(environment | {"extra": ""})


@pytest.mark.parametrize("python", ["3.11.0", "3.11.9", "3.12.0", "3.13.0", "3.14.0"])
@pytest.mark.parametrize("platform", ["linux", "darwin", "win32"])
def test_each_dependency_has_one_pin_in_its_range(python, platform):
    environment = {"python_full_version": python, "python_version": python[:4]}
    environment["sys_platform"] = platform
    for wanted in (each for each in DIRECT if applies(each, environment)):
        name = canonicalize_name(wanted.name)
        (pin,) = [pin for pin in PINS if pin.name == name and applies(pin, environment)]
        (exact,) = pin.specifier
        assert exact.operator == "=="
        assert exact.version in wanted.specifier


def test_the_pins_of_removed_dependencies_are_gone():
    pinned_for_us = set()
    for line in install_pins.PINS.read_text().splitlines():
        if line[:1].isalpha():
            name = line.partition("==")[0]
        elif "(pyproject.toml)" in line:
            pinned_for_us.add(name)
    assert pinned_for_us == {canonicalize_name(each.name) for each in DIRECT}


def test_what_the_pinned_libraries_need_is_pinned_too():
    versions = {pin.name: str(pin.specifier) for pin in PINS if applies(pin, {})}
    for library in metadata.distributions():
        # Only the pinned version's own metadata says what that version needs.
        if versions.get(canonicalize_name(library.name)) == f"=={library.version}":
            needs = [Requirement(text) for text in library.requires or ()]
            names = {canonicalize_name(each.name) for each in needs if applies(each, {})}
            assert names <= versions.keys()


def test_every_pin_has_hashes_and_none_names_an_index():
    assert all("--hash=sha256:" in line for line in install_pins.read_pins())
    assert "://" not in install_pins.PINS.read_text()
