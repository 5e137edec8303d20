"""What is to become of one entry."""

from enum import Enum, auto
from typing import NamedTuple

from relhyg.cache import verdict as verdicts
from relhyg.cache.entry import Entry
from relhyg.cache.items import State, Verdict
from relhyg.npm import versions


class Method(Enum):
    KEEP = auto()
    PRUNE = auto()  # It goes, and nothing is to take its place.
    PURGE = auto()  # It goes, and the host installs an untried update at its next start.
    NPM = auto()  # npm installs the update first.
    TRIAL = auto()  # The host installs and loads the update first.

    @property
    def installs(self) -> bool:
        return self in (Method.NPM, Method.TRIAL)


class Decision(NamedTuple):
    entry: Entry
    verdict: Verdict
    method: Method = Method.KEEP
    is_exact: bool = False  # The target is to be installed, though the spec would give another.
    may_uncover: bool = False  # The copy that this entry covers does no harm.
    refusal: str | None = None  # why what the user insisted on cannot be done

    @property
    def goes(self) -> bool:
        return self.method is not Method.KEEP

    @property
    def can_be_exact(self) -> bool:
        """Whether the installed version could be installed again, in place of another target."""
        entry = self.entry
        if not self.method.installs or not entry.copy.has_own_tree or not entry.copy.spec.package:
            return False
        is_version = versions.parse(entry.version) is not None
        return is_version and not versions.same(entry.version, self.verdict.target)

    def at_installed_version(self) -> "Decision":
        return self._replace(
            verdict=self.verdict._replace(target=self.entry.version), is_exact=True
        )

    def kept(self, cause: str) -> "Decision":
        """Returns the decision to keep an entry after all."""
        target = self.verdict.target
        if self.entry.defect:
            verdict = verdicts.undecided(self.entry, cause)._replace(target=target)
        else:
            verdict = Verdict(State.HELD, f"{target} is published, but {cause}", target)
        return Decision(self.entry, verdict)
