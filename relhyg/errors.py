"""The errors that reach users, and the exit codes."""

from enum import IntEnum


class Exit(IntEnum):
    DONE = 0
    CHECK_FAILED = 1
    USAGE = 2
    UNFINISHED = 3
    INTERRUPTED = 130


class RelhygError(Exception):
    """Says what failed; the hint says what to do next."""

    exit_code = Exit.UNFINISHED

    def __init__(self, message: str, hint: str = "") -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint

    def __str__(self) -> str:
        return f"{self.message}; {self.hint}" if self.hint else self.message


class UsageError(RelhygError):
    exit_code = Exit.USAGE


class FileError(RelhygError):
    """A file exists but cannot be used."""

    def __init__(self, source: object, cause: str, line: int | None = None) -> None:
        super().__init__(f"{source}:{line}: {cause}" if line else f"{source}: {cause}")
        self.cause = cause
        self.line = line


class UnreadableFile(FileError):
    """The system withheld the content, so nothing is known about it."""


def describe(error: Exception) -> str:
    """An error's text without Python's decoration."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}: {error.filename}" if error.filename else error.strerror
    return str(error)
