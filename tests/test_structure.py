import re
from collections import Counter
from pathlib import Path

import relhyg


def test_no_class_name_is_defined_twice():
    names = Counter()
    for path in Path(relhyg.__file__).parent.rglob("*.py"):
        names.update(re.findall(r"^class (\w+)", path.read_text("utf-8"), re.M))
    assert [name for name, count in names.items() if count > 1] == []
