"""The JSON of `clean-cache` and `restore`."""

from relhyg.cache.items import Item, State
from relhyg.cli.output.cache_report import CacheReport


def as_json(report: CacheReport) -> dict[str, object]:
    document: dict[str, object] = {
        "entries": [_entry_as_json(item, report) for item in report.items],
        "searched": [str(folder) for folder in report.searched],
        "running": _all_process_ids(report),
    }
    if report.problems:
        document["error"] = "; ".join(report.problems)
    if report.space:
        document |= report.space._asdict()
    return document


def _entry_as_json(item: Item, report: CacheReport) -> dict[str, object]:
    subject = item.subject
    is_cached = item.verdict.state is not State.MISSING
    return {
        "name": subject.name,
        "spec": subject.spec,
        "host": subject.site.host.name,
        "layout": subject.site.layout if is_cached else None,
        "path": str(subject.path) if is_cached else None,
        "version": subject.version,
        "target": report.target_of(item),
        "state": item.verdict.state,
        "action": report.outcome_of(item).action,
        "reason": report.reason_of(item),
        "size": item.size,
    }


def _all_process_ids(report: CacheReport) -> list[int] | None:
    found = []
    for process_ids in report.running.values():
        if process_ids is None:
            return None
        found += process_ids
    return found
