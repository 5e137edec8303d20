from datetime import datetime


def set_clock(monkeypatch, moment):
    """Sets the time that relhyg's commands see in this process."""

    class Stopped(datetime):
        @classmethod
        def now(cls, tz=None):
            return moment

    monkeypatch.setattr("relhyg.cli.invocation.datetime", Stopped)
