"""The errors that reach users, and the exit codes."""

from enum import IntEnum


class Exit(IntEnum):
    DONE = 0
    CHECK_FAILED = 1
    USAGE = 2
    UNFINISHED = 3
    INTERRUPTED = 130


class RelhygError(Exception):
    """An error for users to read. The message says what failed, and the hint what to do next."""

    exit_code = Exit.UNFINISHED

    def __init__(self, message: str, hint: str = "") -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint

    def __str__(self) -> str:
        if self.hint:
            return f"{self.message}; {self.hint}"
        return self.message


class UsageError(RelhygError):
    """A flag, an argument or a setting is wrong."""

    exit_code = Exit.USAGE


class FileError(RelhygError):
    """A file exists but cannot be used."""

    def __init__(self, source: object, cause: str, line: int | None = None) -> None:
        place = f"{source}:{line}" if line else str(source)
        super().__init__(f"{place}: {cause}")
        self.cause = cause
        self.line = line


class UnreadableFile(FileError):
    """The system withheld the content, so nothing is known about it."""


def describe(error: Exception) -> str:
    """Returns an error's text, without the `[Errno 2]` that Python puts before a system error."""
    if not isinstance(error, OSError) or not error.strerror:
        return str(error)
    if error.filename:
        return f"{error.strerror}: {error.filename}"
    return error.strerror
