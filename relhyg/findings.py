"""What a check has to say. One type feeds every output format."""

from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple

from relhyg.errors import Exit


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"
    NOTICE = "notice"


class Finding(NamedTuple):
    rule: str
    severity: Severity
    message: str  # what is wrong, then the fix
    path: str | None = None  # from the repository's root
    line: int | None = None

    @property
    def place(self) -> str:
        """The path and line as `path:line`, or as much of that as is known."""
        if not self.path:
            return ""
        if not self.line:
            return self.path
        return f"{self.path}:{self.line}"


def exit_code(findings: Iterable[Finding]) -> Exit:
    """Only an error fails a check; warnings and notices do not."""
    if any(finding.severity is Severity.ERROR for finding in findings):
        return Exit.CHECK_FAILED
    return Exit.DONE
