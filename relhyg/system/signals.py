"""Turns each request to stop into a KeyboardInterrupt, so that all clean up as Ctrl-C does."""

import signal
import time

# SIGHUP is a closed terminal, and SIGBREAK is Windows' Ctrl-Break. No system has both.
_NAMES = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")
# A closing terminal and a supervisor often signal twice, which must not cut the clean-up short.
CLEAN_UP_SECONDS = 5


class StopRequests:
    """Handles the signals. A request that comes while relhyg starts waits for `allow`."""

    def __init__(self) -> None:
        self._is_allowed = False
        self._is_waiting = False
        self._is_exiting = False
        self._cleaning_up_until = 0.0

    def listen(self) -> None:
        for name in _NAMES:
            number = getattr(signal, name, None)
            # A signal that the parent ignores stays ignored, which is how `nohup` works.
            if number is not None and signal.getsignal(number) != signal.SIG_IGN:
                signal.signal(number, self._handle)

    def allow(self) -> None:
        """Called once the command is ready to report an interruption."""
        self._is_allowed = True
        if self._is_waiting:
            self._interrupt()

    def ignore(self) -> None:
        """Called for the last steps before the exit, which nothing may interrupt."""
        self._is_exiting = True

    def _handle(self, number: int, _frame: object) -> None:
        # A person who presses Ctrl-C again does not want to wait.
        is_echo = number != signal.SIGINT and time.monotonic() < self._cleaning_up_until
        if self._is_exiting or is_echo:
            return
        if self._is_allowed or self._is_waiting:
            self._interrupt()
        self._is_waiting = True

    def _interrupt(self) -> None:
        self._is_waiting = False
        self._cleaning_up_until = time.monotonic() + CLEAN_UP_SECONDS
        raise KeyboardInterrupt


stop_requests = StopRequests()
