"""`check-release`: did each version reach its users? `observe` reads, and `rules` judges."""

import time
from collections.abc import Callable, Sequence

from relhyg.release.checks.shipped import rules
from relhyg.release.checks.shipped.observe import ReleaseObserver

FIRST_PAUSE = 1.0
LONGEST_PAUSE = 10.0


def check(
    observer: ReleaseObserver, tags: Sequence[str], wait: float, on_wait: Callable[[str], None]
) -> rules.ReleaseVerdict:
    """Checks the releases, and gives a publish that is on its way `wait` seconds to arrive.

    `on_wait` is told once which versions are being waited for.
    """
    deadline = time.monotonic() + wait
    facts = observer.observe(tags)
    pause = FIRST_PAUSE
    has_waited = False
    while True:
        awaited = [at for at, each in enumerate(facts.releases) if rules.awaits_registry(each)]
        remaining = deadline - time.monotonic()
        if not awaited or remaining <= 0:
            return rules.judge(facts)
        if not has_waited:
            releases = [facts.releases[at] for at in awaited]
            on_wait(", ".join(f"{each.package} {each.version}" for each in releases))
            has_waited = True
        time.sleep(min(pause, remaining))
        pause = min(pause * 1.5, LONGEST_PAUSE)
        facts = observer.ask_registries_again(facts, awaited)
