import os
from datetime import timedelta

import pytest

from relhyg.errors import RelhygError
from relhyg.hosts.download import platforms
from relhyg.hosts.download.catalogue import Catalogue
from relhyg.hosts.download.store import HostStore
from relhyg.npm.npmrc import Layer
from relhyg.npm.routing.dialects.source import SettingsSource
from relhyg.npm.routing.routes import Registries
from tests.support.registry import Registry, library_files


@pytest.fixture
def package(machine):
    return platforms.package_of(1, machine)


@pytest.fixture
def publish(registry, machine):
    def run(version, program="the program"):
        name = platforms.package_of(int(version[0]), machine)
        files = library_files(name, version) | {f"bin/{platforms.program_name(machine)}": program}
        registry.publish(name, version, files=files)
        return registry.packuments[name]["versions"][version]["dist"]

    return run


@pytest.fixture
def catalogue(registry, machine):
    values = {"registry": registry.url, f"{registry.url[5:]}:_authToken": "s3cret"}
    return Catalogue(
        Registries([SettingsSource(Layer("a test", values))], machine, None, []), machine
    )


@pytest.fixture
def fetch(catalogue, package, machine):
    def run(version):
        def download(target):
            catalogue.download(package, version, target, lambda *_: None)

        return HostStore(machine).add(package, version, download)

    return run


@pytest.mark.parametrize(
    ("system", "processor", "has_avx2", "has_musl", "name"),
    [
        ("linux", "x86_64", True, False, "linux-x64"),
        ("linux", "x86_64", False, True, "linux-x64-baseline-musl"),
        ("linux", "aarch64", False, True, "linux-arm64-musl"),
        ("darwin", "arm64", True, False, "darwin-arm64"),
        ("win32", "AMD64", True, False, "windows-x64"),
    ],
)
def test_builds(system, processor, has_avx2, has_musl, name):
    assert platforms.build_name(system, processor, has_avx2=has_avx2, has_musl=has_musl) == name


def test_a_computer_without_a_build_is_told_so():
    with pytest.raises(RelhygError, match="not released for linux on riscv64"):
        platforms.build_name("linux", "riscv64", has_avx2=False, has_musl=False)


def test_releases_are_stable_and_in_order(publish, catalogue):
    for version in ("1.10.0", "0.9.0", "1.9.0", "1.11.0-beta", "2.0.0", "3.0.0"):
        publish(version)
    assert catalogue.releases(1) == ["1.9.0", "1.10.0"]
    assert catalogue.releases(2) == ["2.0.0", "3.0.0"]


def test_a_fetched_program_is_kept_until_it_is_damaged(publish, fetch, package, machine, registry):
    registry.authorization = "Bearer s3cret"
    publish("1.0.0")
    program = fetch("1.0.0")
    assert (program.read_text(), os.access(program, os.X_OK)) == ("the program", True)
    assert HostStore(machine).find(package, "1.0.0") == program
    program.write_text("the")
    assert HostStore(machine).find(package, "1.0.0") is None
    assert fetch("1.0.0").read_text() == "the program"


@pytest.mark.parametrize("kept", ["integrity", "shasum"])
def test_a_corrupt_download_leaves_nothing(publish, fetch, registry, machine, kept):
    dist = publish("1.0.0")
    del dist["shasum" if kept == "integrity" else "integrity"]
    (path,) = registry.tarballs
    sound = registry.tarballs[path]
    registry.tarballs[path] = sound[:4] + b"\1\2\3\4" + sound[8:]  # It still unpacks.
    with pytest.raises(RelhygError, match="fails its integrity check"):
        fetch("1.0.0")
    assert os.listdir(machine.own_cache() / "hosts") == []
    registry.tarballs[path] = sound
    assert fetch("1.0.0").exists()


def test_a_release_without_a_checksum_is_refused(publish, fetch):
    dist = publish("1.0.0")
    del dist["shasum"], dist["integrity"]
    with pytest.raises(RelhygError, match="no checksum"):
        fetch("1.0.0")


def test_the_token_does_not_follow_a_tarball_to_another_server(publish, fetch, registry):
    dist = publish("1.0.0")
    with Registry() as other:
        other.tarballs = registry.tarballs
        dist["tarball"] = dist["tarball"].replace(registry.url, other.url)
        fetch("1.0.0")
    assert [request.headers["Authorization"] for request in other.requests] == [None]


def test_only_programs_unused_for_30_days_are_dropped(publish, fetch, package, machine):
    publish("1.0.0")
    publish("1.1.0")
    unused, used = fetch("1.0.0"), fetch("1.1.0")

    def after(days):
        return HostStore(machine._replace(now=machine.now + timedelta(days=days)))

    after(29).drop_unused()
    assert unused.exists()
    after(29).find(package, "1.1.0")
    after(31).drop_unused()
    assert (unused.parent.exists(), used.exists()) == (False, True)
