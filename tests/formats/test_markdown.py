import random
import re

from relhyg.cli.output import formats
from tests.support import hostile
from tests.support.page import dom, prose, texts


def test_a_command_in_a_table_can_be_copied():
    command = "npm dist-tag add @team/a_b@1.0.0 latest #1"
    table = formats.table(["Finding"], [[f"Tell @team to run `{command}` (`a*b*`)."]])
    assert texts(table, "code") == [command, "a*b*"]
    assert texts(table, "td") == [f"Tell @\u200bteam to run {command} (a*b*)."]


def test_no_text_leaves_its_cell_or_mentions_anyone():
    rng = random.Random(1)
    pieces = (*hostile.PIECES, *"``` (|\\" * 8, "http://h.invalid/", "www.h.invalid", "` @a `")
    for _ in range(2000):
        text = "".join(rng.choices(pieces, k=rng.randint(1, 12)))
        table = formats.table(["A", "B"], [[text, "end"]])
        page = dom(table)
        tags = {each.tag for each in page.find(".//td").iter()}
        assert tags <= {"td", "code", "a"}, text
        assert texts(table, "td")[1:] == ["end"], text
        assert not re.search(r"(?<!\w)@\w", "".join(prose(page))), text
