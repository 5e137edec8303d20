"""Runs slow calls in background threads.

The threads are daemons, and no executor is used: a stuck DNS look-up cannot be interrupted,
and an executor would wait for it at exit.
"""

import math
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
# The seconds past the deadline in which a call can still give its own, more exact, error.
GRACE = 0.3
WAIT_STEP = 0.1  # Windows sees Ctrl-C only between waits.


def gather(
    call: Callable[[Item], Result], items: Iterable[Item], deadline: float, threads: int = THREADS
) -> Iterator[tuple[Item, Result | RelhygError]]:
    """Calls a function on each distinct item, and yields the results as they come.

    A RelhygError is yielded in place of a result, as it is for an item that misses the
    deadline. Any other exception is a bug, and is raised.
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
            item, result = finished.get(timeout=WAIT_STEP)
        except Empty:
            continue
        if isinstance(result, Exception) and not isinstance(result, RelhygError):
            raise result
        del unanswered[item]
        yield item, result

    waiting.clear()  # The threads start no further calls.
    for item in unanswered:
        yield item, RelhygError("no answer came in time")


def begin(call: Callable[[], Result], deadline: float = math.inf) -> Callable[[], Result]:
    """Starts a call in the background, and returns a function that waits for its result.

    At the deadline that function raises TimeoutError, and leaves the call to itself.
    """
    finished: SimpleQueue[Result | BaseException] = SimpleQueue()

    def work() -> None:
        try:
            finished.put(call())
        except BaseException as error:
            finished.put(error)

    def result() -> Result:
        while True:
            try:
                outcome = finished.get(timeout=WAIT_STEP)
            except Empty:
                if time.monotonic() > deadline:
                    raise TimeoutError from None
                continue
            if isinstance(outcome, BaseException):
                raise outcome
            return outcome

    threading.Thread(target=work, daemon=True).start()
    return result
