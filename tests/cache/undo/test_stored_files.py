"""Whatever happens to the files in the trash, each command ends in order and loses no copy."""

import json
import random

import pytest

from tests.support.disk import write

ODD = [None, -1, 2**70, "", "..", "/", "a\0b", "\ud800", "9999-99-99", [], [[]], {}, {"a": 1}, True]
PENDING = {"format": 1, "layout": "flat", "key": "demo", "name": "demo", "outgoing_lines": []}


@pytest.mark.parametrize("seed", range(4))
def test_odd_values_in_stored_files(home, outdated, clean, restore, relhyg, seed):
    rng = random.Random(seed)
    outdated(rng.choice(["flat", "packages", "npm"]), "demo", "other")
    clean()
    restore("other")
    write(home.trash / "0123456789ab", {"pending.json": PENDING | {"incoming_slot": None}})
    sound = {path: path.read_text() for path in sorted(home.trash.glob("**/*.json"))}
    sound = {path: text for path, text in sound.items() if "entry" not in path.parts}
    copies = list(home.trash.glob("*/entry"))
    for _ in range(25):
        for path, text in sound.items():
            write(path.parent, {path.name: text})
        path = rng.choice(sorted(sound, key=lambda each: each.name))
        document = json.loads(sound[path])
        part = rng.choice(document["holds"]) if "holds" in document else document
        part[rng.choice(sorted(part))] = rng.choice(ODD)
        path.write_text(json.dumps(document))
        for command in ("clean-cache -y --registry http://127.0.0.1:1", "restore -n demo", "trash"):
            assert relhyg(*command.split()).code in (0, 2, 3)
        assert all(copy.exists() for copy in copies)
