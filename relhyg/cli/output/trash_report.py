"""What `relhyg trash` prints, as text and as JSON."""

from collections.abc import Sequence
from pathlib import Path

from relhyg.cache.safety import trash
from relhyg.cache.undo.inventory import TrashInventory, TrashItem
from relhyg.cli.output.paths import shortened
from relhyg.cli.output.terminal import Terminal, Text, aligned, counted
from relhyg.system import files

_HEADINGS = ("Copy", "Version", "Layout", "Size", "Moved here", "Kept until")


def show(out: Terminal, inventory: TrashInventory, home: Path) -> None:
    if not inventory.items:
        out.line("The trash is empty.")
        return
    for root in inventory.roots:
        items = [item for item in inventory.items if item.root == root]
        if not items:
            continue
        out.line(Text(shortened(root.given / trash.FOLDER, home), "bold"))
        headings = [Text(heading, "dim") for heading in _HEADINGS]
        for cells in aligned([headings, *map(_cells, items)]):
            out.line("  ", *cells)
    out.line()
    out.line(f"{_amount(inventory)}. To put one back, run `relhyg restore NAME@VERSION`.")


def question(inventory: TrashInventory) -> str:
    return f"Delete {_amount(inventory)} for good?"


def outcome(before: TrashInventory, after: TrashInventory) -> str:
    if after.items == before.items:
        return "Nothing was changed."
    return f"Freed {files.size(max(before.size - after.size, 0))}."


def as_json(
    before: TrashInventory, after: TrashInventory, problems: Sequence[str]
) -> dict[str, object]:
    left = {item.slot for item in after.items}
    document: dict[str, object] = {
        "entries": [_item_as_json(item, item.slot in left) for item in before.items],
        "searched": [str(root.given / trash.FOLDER) for root in before.roots],
        "bytes_freed": max(before.size - after.size, 0),
        "bytes_in_trash": after.size,
    }
    if problems:
        document["error"] = "; ".join(problems)
    return document


def _amount(inventory: TrashInventory) -> str:
    return f"{counted(len(inventory.items), 'copy', 'copies')} ({files.size(inventory.size)})"


def _cells(item: TrashItem) -> list[Text]:
    record = item.record
    size = Text(files.size(item.size))
    if record is None:
        return [Text(item.slot.name), Text("unreadable", "red"), Text(""), size, Text(""), Text("")]
    version = Text(record.version or "")
    if record.defect:
        version = Text(f"{version.text} broken".strip(), "red")
    dates = [Text("unknown", "red"), Text("")]
    if item.expires_at:
        dates = [
            Text(f"{date.astimezone():%Y-%m-%d}") for date in (record.purged_at, item.expires_at)
        ]
    return [Text(record.spec), version, Text(record.layout), size, *dates]


def _item_as_json(item: TrashItem, is_left: bool) -> dict[str, object]:
    described: dict[str, object] = dict.fromkeys(("name", "spec", "layout", "version", "state"))
    if item.record:
        described = {key: getattr(item.record, key) for key in described}
    is_dated = item.record is not None and item.expires_at is not None
    return described | {
        "host": item.host.name,
        "path": str(item.slot / trash.ENTRY),
        "size": item.size,
        "purged_at": item.record.purged_at.isoformat() if item.record and is_dated else None,
        "expires_at": item.expires_at.isoformat() if item.expires_at else None,
        "action": "kept" if is_left else "deleted",
    }
