from tests.support.disk import snapshot, write
from tests.support.marks import posix


def test_the_list_has_sizes_and_dates(outdated, clean, relhyg):
    write(outdated("packages"), {"big": "x" * 5000})
    clean()
    copy = relhyg("trash", "--format", "json").entry
    assert (copy["spec"], copy["version"], copy["size"] > 5000) == ("demo@latest", "1.0.0", True)
    out = relhyg("trash").out
    assert all(words in out for words in ("demo@latest", "KiB", "Kept until"))


def test_emptying_asks_first_and_keeps_what_is_held(home, outdated, clean, restore, relhyg):
    outdated("packages")
    clean()
    home.install("packages", "demo", "1.1.0")
    restore()
    write(home.trash / "0123456789ab", {"record.json": "{", "entry/file": "x"})
    before = snapshot(home.trash)
    assert (relhyg("trash", "--empty").code, snapshot(home.trash)) == (2, before)
    result = relhyg("trash", "--empty", "--yes", "--format", "json")
    assert (result.code, result.json["bytes_in_trash"], result.json["bytes_freed"] > 0) == (
        0,
        0,
        True,
    )
    assert list(home.trash.glob("*/*")) == []
    assert clean().entry["state"] == "held"


@posix
def test_emptying_follows_no_link(home, outdated, clean, relhyg, tmp_path):
    source = write(tmp_path / "src", {"work.txt": "precious"})
    (outdated("packages") / "linked").symlink_to(source)
    clean()
    (home.trash / "0123456789ab").symlink_to(source)
    assert "is a link" in relhyg("trash", "--empty", "--yes").err
    assert (snapshot(source), relhyg("trash").out) == (
        {"work.txt": b"precious"},
        "The trash is empty.\n",
    )
