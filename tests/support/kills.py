"""Stops a command at one of its changes to the disk, as a kill or a SIGTERM would."""

import contextlib
import os


class Killed(BaseException):
    pass


@contextlib.contextmanager
def stopped_at(monkeypatch, step, hard):
    """After a hard stop no further change succeeds, so no clean-up runs. Yields the steps seen."""
    seen = []

    def counting(real):
        def change(*arguments, **options):
            if "locks" not in str(arguments[0]):  # The system would release those.
                seen.append(real.__name__)
                if hard and len(seen) > step:
                    raise Killed
                if len(seen) == step + 1:
                    raise KeyboardInterrupt
            return real(*arguments, **options)

        return change

    with monkeypatch.context() as patch, contextlib.suppress(Killed):
        for name in ("rename", "replace", "unlink", "rmdir"):
            patch.setattr(os, name, counting(getattr(os, name)))
        yield seen
