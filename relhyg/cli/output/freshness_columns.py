"""Fits the columns of the freshness table to a terminal's width."""

from collections.abc import Mapping, Sequence

from relhyg.cli.output.terminal import Text, width_of

GAP = 2
BAR = "Bar"  # It stands before the age, and has no heading of its own.
LINK = "Release notes"
_ELLIPSIS = "\N{HORIZONTAL ELLIPSIS}"

# What gives way while the table is too wide, in order: the widths that columns shrink to, where
# 0 drops the column. These keep Wanted and Where, and always reach 120 columns.
_WIDE_STEPS = (
    {LINK: 0},
    {"Locked": 14, "Wanted": 14, "Latest": 14},
    {"Where": 28, "Package": 40},
    {BAR: 0},
    {"Locked": 10, "Wanted": 10, "Latest": 10},
    {"Package": 34},
    {"Where": 20},
    {"Package": 30},
)
# With less room than that, whole names count for more than the other columns.
_NARROW_STEPS = (
    {LINK: 0, "Where": 0, BAR: 0},
    {"Locked": 10, "Wanted": 10, "Latest": 10, "Package": 36},
    {"Wanted": 0},
    {"Age": 0},
    {"Package": 24},
    {"Use": 0},
    {"Package": 10},
)


def fit(natural: Mapping[str, int], room: int | None) -> dict[str, int]:
    """Takes the width that each column would like, and returns those of the columns that stay."""
    if room is None:
        return dict(natural)
    widths = _shrunk(natural, room, _WIDE_STEPS)
    if _total(widths) > room:
        widths = _shrunk(natural, room, _NARROW_STEPS)

    # A column that was dropped may have left room to spare.
    for name in ("Package", "Where", "Latest", "Locked", "Wanted"):
        if name in widths:
            spare = max(room - _total(widths), 0)
            widths[name] = min(natural[name], widths[name] + spare)
    return widths


def _shrunk(
    natural: Mapping[str, int], room: int, steps: Sequence[Mapping[str, int]]
) -> dict[str, int]:
    widths = dict(natural)
    for limits in steps:
        if _total(widths) <= room:
            break
        limited = {name: min(width, limits.get(name, width)) for name, width in widths.items()}
        widths = {name: width for name, width in limited.items() if width}
    return widths


def _total(widths: Mapping[str, int]) -> int:
    return sum(widths.values()) + GAP * (len(widths) - 1)


def laid_out(row: Mapping[str, Text], widths: Mapping[str, int]) -> Sequence[list[Text]]:
    """Returns a row's lines. A name is never shortened, so a long one gets a line to itself."""
    lines: list[list[Text]] = [[]]
    for name, width in widths.items():
        cell = row[name]
        if name == "Package" and width_of(cell.text) > width:
            lines = [[piece] for piece in _pieces(cell, _total(widths))]
            lines.append([Text(" " * (width + GAP))])
            continue
        text = cell.text
        if name == "Where":
            text = _without_top_folders(text, width)
        text = _without_middle(text, width)
        lines[-1] += [cell._replace(text=text), Text(" " * (width - width_of(text) + GAP))]
    return lines


def _pieces(cell: Text, width: int) -> list[Text]:
    starts = range(0, len(cell.text), width)
    return [cell._replace(text=cell.text[start : start + width]) for start in starts]


def _without_top_folders(path: str, width: int) -> str:
    folders = path.split("/")
    while width_of(path) > width and len(folders) > 1:
        del folders[0]
        path = "/".join([_ELLIPSIS, *folders])
    return path


def _without_middle(text: str, width: int) -> str:
    if width_of(text) <= width:
        return text
    start = text[: width // 2] + _ELLIPSIS
    end = text[-width:]
    while end and width_of(start + end) > width:
        end = end[1:]
    return start + end
