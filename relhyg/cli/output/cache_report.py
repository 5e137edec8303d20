"""All that `clean-cache` and `restore` have to report, for the plan, the outcome and the JSON."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from relhyg.cache.items import Action, Item, Outcome, Outcomes, State
from relhyg.cache.safety import trash
from relhyg.cli.output.paths import shortened
from relhyg.cli.output.terminal import counted
from relhyg.hosts.host import Host
from relhyg.hosts.layouts.kind import Site
from relhyg.npm import versions
from relhyg.system import files


class Space(NamedTuple):
    bytes_freed: int
    bytes_in_trash: int


class CacheReport(NamedTuple):
    verb: str  # purge or restore
    items: Sequence[Item]
    sites: Sequence[Site]
    problems: Sequence[str]
    home: Path
    can_undo: bool = False
    measures: bool = False
    is_quiet: bool = False
    methods: Sequence[str] = ()  # sentences on how the updates will be made
    running: Mapping[Host, list[int] | None] = {}  # for each host with something to change
    outcomes: Outcomes = {}
    space: Space | None = None

    @property
    def planned(self) -> list[Item]:
        return [item for item in self.items if item.is_planned]

    @property
    def changed(self) -> list[Item]:
        return [item for item in self.items if self.outcome_of(item).action.is_a_change]

    @property
    def shown(self) -> Sequence[Item]:
        """The items that the text lists. Quietly, those are the changes and the failures."""
        if not self.is_quiet:
            return self.items
        return [
            each
            for each in self.items
            if each.expected.action is not Action.KEPT or each.verdict.unfinished
        ]

    @property
    def searched(self) -> list[Path]:
        if self.verb == "restore":
            return [root.given / trash.FOLDER for root in trash.roots_of(self.sites)]
        return [site.path() for site in self.sites]

    def outcome_of(self, item: Item) -> Outcome:
        if not item.is_planned:
            return item.expected
        return self.outcomes.get(item.subject.path, item.expected)

    def target_of(self, item: Item) -> str | None:
        return self.outcome_of(item).installed or item.verdict.target

    def reason_of(self, item: Item) -> str:
        parts = [item.verdict.reason, *item.verdict.notes, item.expected.note, item.caveat]
        if outcome := self.outcomes.get(item.subject.path):
            parts.append(outcome.note)
        return "; ".join(filter(None, parts))

    def short(self, text: object) -> str:
        return shortened(text, self.home)


def count(number: int) -> str:
    return counted(number, "entry", "entries")


def versions_of(item: Item, report: CacheReport) -> str:
    """Returns `1.0.0 -> 1.1.0` for a change of version, and otherwise the one version."""
    version = item.subject.version
    target = report.target_of(item)
    if item.verdict.state is State.UNUSED:
        return version or ""
    if report.verb == "restore" or not target or versions.same(version, target):
        return version or target or ""
    return f"{version or 'unknown version'} -> {target}"


def intent(report: CacheReport) -> str:
    verbs = Counter(item.verb for item in report.planned)
    parts = [f"{verb} {count(number)}" for verb, number in verbs.items()]
    words = " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))
    if not report.measures:
        return words
    size = sum(item.size or 0 for item in report.planned)
    return f"{words} ({files.size(size)})"
