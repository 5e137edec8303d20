"""Many slow calls at once, under one deadline."""

import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator
from queue import Empty, SimpleQueue
from typing import TypeVar

from relhyg.errors import RelhygError

Item = TypeVar("Item", bound=Hashable)
Result = TypeVar("Result")
THREADS = 32
GRACE = 0.3  # lets a call that watches the same deadline give its own, better, error


def gather(
    call: Callable[[Item], Result], items: Iterable[Item], deadline: float, threads: int = THREADS
) -> Iterator[tuple[Item, Result | RelhygError]]:
    """Each distinct item with its result or error, as they finish; late ones get an error.

    The threads are daemons, as a stuck name look-up cannot be interrupted and an
    executor would wait for it at exit.
    """
    unanswered = dict.fromkeys(items)
    waiting = deque(unanswered)
    finished: SimpleQueue[tuple[Item, Result | Exception]] = SimpleQueue()

    def work() -> None:
        while True:
            try:
                item = waiting.popleft()
            except IndexError:
                return
            try:
                finished.put((item, call(item)))
            except Exception as error:
                finished.put((item, error))

    for _ in range(min(threads, len(unanswered))):
        threading.Thread(target=work, daemon=True).start()
    while unanswered and time.monotonic() < deadline + GRACE:
        try:
            item, result = finished.get(timeout=0.1)  # Windows sees Ctrl-C only between waits.
        except Empty:
            continue
        if isinstance(result, Exception) and not isinstance(result, RelhygError):
            raise result
        del unanswered[item]
        yield item, result
    waiting.clear()
    for item in unanswered:
        yield item, RelhygError("no answer came in time")


def begin(call: Callable[[], Result]) -> Callable[[], Result]:
    """Starts a call that waits on a child process. The function returned gives its result."""
    finished: SimpleQueue[Result | BaseException] = SimpleQueue()
    # At the usual 5 ms, a busy main thread leaves the child's pipes standing full.
    sys.setswitchinterval(0.0002)

    def work() -> None:
        try:
            finished.put(call())
        except BaseException as error:
            finished.put(error)

    def result() -> Result:
        if isinstance(outcome := finished.get(), BaseException):
            raise outcome
        return outcome

    threading.Thread(target=work, daemon=True).start()
    return result
