import gzip
import random
import tarfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from relhyg.errors import FileError
from relhyg.npm import tarball
from tests.support.registry import pack


def entry(name, kind=tarfile.REGTYPE, target="", size=0):
    member = tarfile.TarInfo(name)
    member.type, member.linkname, member.size = kind, target, size
    return member


def archive(*members):
    return gzip.compress(b"".join(member.tobuf() for member in members) + bytes(1024))


@pytest.fixture
def read(tmp_path):
    def run(data):
        (tmp_path / "a.tgz").write_bytes(data)
        found = tarball.read(tmp_path / "a.tgz", "a.tgz")
        return {each.path: None if each.is_link else b"".join(each.chunks) for each in found}

    return run


def test_the_top_folder_is_dropped_whatever_its_name(read):
    members = (entry("node", tarfile.DIRTYPE), entry("node/./a//b.js"), entry("node/é" + "x" * 200))
    assert read(archive(*members)) == {"a/b.js": b"", "é" + "x" * 200: b""}


def test_a_link_that_stays_inside_is_reported_as_one(read):
    soft = entry("package/lib/a.js", tarfile.SYMTYPE, "../b.js")
    hard = entry("package/c.js", tarfile.LNKTYPE, "package/b.js")
    assert read(archive(soft, hard)) == {"lib/a.js": None, "c.js": None}


@pytest.mark.parametrize(
    ("member", "cause"),
    [
        (entry("package/../../a"), "path that leaves"),
        (entry("package\\..\\..\\a"), "path that leaves"),
        (entry("/etc/a"), "path that leaves"),
        (entry("C:/a"), "path that leaves"),
        (entry("package/a", tarfile.SYMTYPE, "../b"), "link that leaves"),
        (entry("package/a", tarfile.SYMTYPE, "/etc"), "link that leaves"),
        (entry("package/a", tarfile.LNKTYPE, "../b"), "link that leaves"),
        (entry("package/a", tarfile.FIFOTYPE), "no ordinary file"),
        (entry("package/" + "a" * 2000), "longer than the limit"),
        (entry("package/bomb", size=2**40), "more than the limit of 1 GiB"),
        (entry("package/header", tarfile.XHDTYPE, size=2**30), "header is too large"),
    ],
)
def test_harmful_entries_are_refused(read, member, cause):
    with pytest.raises(FileError, match=cause):
        read(archive(member))


def test_too_many_entries_and_endless_padding_are_refused(read, monkeypatch):
    monkeypatch.setattr(tarball, "MAX_ENTRIES", 2)
    monkeypatch.setattr(tarball, "UNPACKED_LIMIT", 10_000)
    with pytest.raises(FileError, match="limit of 2 entries"):
        read(archive(*[entry("package/a")] * 3))
    with pytest.raises(FileError, match="unpacks to more"):
        read(gzip.compress(entry("package/a").tobuf() + bytes(20_000)))


def test_a_damaged_header_does_not_pass_for_the_end(read):
    headers = entry("package/a").tobuf() + b"x" * 512 + entry("package/b").tobuf()
    with pytest.raises(FileError, match="is damaged"):
        read(gzip.compress(headers))


@pytest.mark.parametrize("data", [b"", b"<html>", gzip.compress(b"no tar")])
def test_what_is_no_tarball_is_refused(read, data):
    with pytest.raises(FileError, match="is damaged"):
        read(data)


FILES = {"a.js": random.Random(1).randbytes(2000).hex(), "b.js": "b"}
SOUND = pack(FILES)


@given(st.integers(0, len(SOUND) - 1), st.booleans())
def test_damage_anywhere_is_refused_or_changes_nothing(read, place, is_cut):
    rest = b"" if is_cut else bytes([SOUND[place] ^ 0x55]) + SOUND[place + 1 :]
    try:
        found = read(SOUND[:place] + rest)
    except FileError:
        return
    assert not is_cut
    assert found == {name: text.encode() for name, text in FILES.items()}
