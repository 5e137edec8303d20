"""Runs one start of the host to its end, or until it hangs or crashes."""

import base64
import os
import threading
import time
from collections.abc import Callable
from enum import Enum, auto
from typing import NamedTuple

from relhyg.errors import RelhygError
from relhyg.hosts.trial import complaints, witness
from relhyg.hosts.trial.api import Conversation, HostReply
from relhyg.hosts.trial.setup import Stage
from relhyg.hosts.trial.values import TrialSettings
from relhyg.hosts.trial.witness import Testimony
from relhyg.system import supervised
from relhyg.system.http import loopback
from relhyg.system.supervised import Supervised

START_SECONDS = 120
INSTALL_SECONDS = 600
_LOOK_SECONDS = 0.1


class Ending(Enum):
    ANSWERED = auto()
    HUNG = auto()
    CRASHED = auto()


class Sighting(NamedTuple):
    """All that was seen of one start."""

    ending: Ending
    cause: str | None  # of a hang or a crash
    reply: HostReply
    events: list[str]
    log: str
    testimony: Testimony


def start_and_watch(
    stage: Stage, settings: TrialSettings, is_given_up: threading.Event
) -> Sighting:
    host, box = stage.program.host, stage.box
    port = loopback.free_port()  # Asked for port 0, OpenCode 1.19 takes its usual one.
    password = os.urandom(16).hex()
    env = {**box.machine.env, host.variable("SERVER_PASSWORD"): password}
    login = base64.b64encode(f"{host.name}:{password}".encode()).decode()
    server = loopback.LoopbackServer(port, {"Authorization": f"Basic {login}"})
    conversation = Conversation(server)
    command = ["serve", "--hostname", loopback.ADDRESS, "--port", str(port), "--print-logs"]
    argv = [str(stage.program.path), *command]

    box.log.unlink(missing_ok=True)
    with supervised.start(
        argv, cwd=box.machine.cwd, env=env, log=box.log, copies=stage.copies
    ) as running:
        _wait_until_ready(stage, running, conversation, is_given_up)
        ending, cause, reply = _load(stage, running, conversation, settings, is_given_up)
    events = list(conversation.events.errors)
    return Sighting(ending, cause, reply, events, box.read_log(), witness.read(box.folder))


def _wait_until_ready(
    stage: Stage, running: Supervised, conversation: Conversation, is_given_up: threading.Event
) -> None:
    """No plugin has been asked for yet, so none is to blame here."""
    deadline = time.monotonic() + START_SECONDS

    def comes_true(condition: Callable[[], bool]) -> bool:
        while not condition():
            has_ended = running.exit_code(supervised.POLL_SECONDS) is not None
            if has_ended or is_given_up.is_set() or time.monotonic() > deadline:
                return False
        return True

    if not comes_true(lambda: "listening on" in stage.box.read_log()):
        said = complaints.last_words(stage.box.read_log()) or "it said nothing"
        raise RelhygError(f"{stage.program.path} did not start ({said})")

    traits = stage.site.kind.traits
    if not traits.has_service:
        conversation.events.start()
    if traits.subscribes_late:
        conversation.events.provoke()
        if not comes_true(conversation.events.is_subscribed.is_set):
            raise RelhygError(f"{stage.program.path} did not start (it sends no events)")


def _load(
    stage: Stage,
    running: Supervised,
    conversation: Conversation,
    settings: TrialSettings,
    is_given_up: threading.Event,
) -> tuple[Ending, str | None, HostReply]:
    replies: list[HostReply] = []
    faults_of_host: list[RelhygError] = []

    def ask() -> None:
        try:
            if stage.site.kind.traits.has_service:
                replies.append(conversation.load_in_second_line(settings.details))
            else:
                replies.append(conversation.load_in_first_line())
        except RelhygError as error:
            faults_of_host.append(error)
        except OSError:
            return  # The host has gone away.

    asking = threading.Thread(target=ask, daemon=True)
    asking.start()
    patience = _Patience(stage, conversation, settings.timeout)
    while asking.is_alive():
        asking.join(_LOOK_SECONDS)
        if asking.is_alive() and (is_given_up.is_set() or patience.has_run_out()):
            return Ending.HUNG, patience.complaint, HostReply()
    if not replies:
        code = running.exit_code(1)
        if faults_of_host and code is None:
            raise RelhygError(f"{stage.program.path} could not be watched ({faults_of_host[0]})")
        cause = (
            "the host dropped the connection"
            if code is None
            else f"the host exited with code {code}"
        )
        return Ending.CRASHED, cause, HostReply()
    reply = replies[0]
    if reply.server_error:
        return Ending.CRASHED, f"the host answers {reply.server_error}", reply
    return Ending.ANSWERED, None, reply


class _Patience:
    """Each plugin has the timeout to load. The clock stands still while the host installs."""

    def __init__(self, stage: Stage, conversation: Conversation, timeout: float) -> None:
        self.complaint = f"no answer within {timeout:g} s"
        self._stage = stage
        self._conversation = conversation
        self._timeout = timeout
        self._started = self._last_progress = time.monotonic()
        self._progress = (0, 0)

    def has_run_out(self) -> bool:
        now = time.monotonic()
        reached = len(witness.read(self._stage.box.folder).arrivals)
        pending = self._pending_installs()
        if (reached, len(pending)) != self._progress:
            self._progress = (reached, len(pending))
            self._last_progress = now
        if not self._is_installing(reached, pending):
            return now - self._last_progress > self._timeout
        self._last_progress = now
        if now - self._started > INSTALL_SECONDS:
            self.complaint = f"the install did not finish within {INSTALL_SECONDS} s"
            return True
        return False

    def _is_installing(self, reached: int, pending: list[int]) -> bool:
        if self._stage.site.kind.traits.has_service:
            # OpenCode 2 imports each plugin before it installs the next, in a staging folder.
            seats = [self._stage.seats[number] for number in pending]
            if any(any(seat.entry.glob(".staging-*")) for seat in seats):
                return True
            return bool(pending) and not any(map(self._stage.is_installed, self._stage.seats))
        if reached:  # Old hosts install and load each plugin in its turn.
            return reached - 1 in pending
        return bool(pending)

    def _pending_installs(self) -> list[int]:
        stage = self._stage
        events = list(self._conversation.events.errors)
        failed = complaints.by_seat(stage, events, stage.box.read_log())
        pending = []
        for number, seat in enumerate(stage.seats):
            if number not in failed and not stage.is_installed(seat):
                pending.append(number)
        return pending
