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
        return f"{self.path}:{self.line}" if self.path and self.line else self.path or ""


def exit_code(findings: Iterable[Finding]) -> Exit:
    failed = any(finding.severity is Severity.ERROR for finding in findings)
    return Exit.CHECK_FAILED if failed else Exit.DONE
