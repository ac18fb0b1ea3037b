"""The way to a guard in this process's engine."""

import itertools
import os
import threading
import weakref
from collections import deque
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any, Protocol

from .._channel import Channel
from .._driver import driver
from .._errors import DriverError, Refusal
from . import answers, spans
from .results import Decision, GuardError
from .steps import Steps, Wait, run

ANSWER_WITHIN_SECONDS = 30.0


@dataclass
class Response:
    answer: answers.Answer
    decisions: list[Decision] = field(default_factory=list)
    spans: list[dict[str, Any]] = field(default_factory=list)
    #: The session has changed in a way that `checkpoint` must hear of.
    must_save: bool = False


class Transport(Protocol):
    def send(self, action: str, body: dict[str, Any]) -> Future[Any]:
        """Never blocks. The request goes on whether or not anyone waits for it."""

    def receive(self, action: str, body: dict[str, Any], sent: Future[Any]) -> Steps[Response]: ...


_numbers = itertools.count(1)
#: The collector may run while a thread is writing to the channel, so the engine hears of these with the next guard.
_collected: deque[int] = deque()


class Engine:
    def __init__(self, options: dict[str, Any]) -> None:
        self._options = options
        self._number = next(_numbers)
        self._is_used = False
        self._opening = threading.Lock()
        self._open()
        weakref.finalize(self, _collected.append, self._number)

    def send(self, action: str, body: dict[str, Any]) -> Future[Any]:
        if self._pid != os.getpid() or self._channel.ended.is_set():
            self._reopen()
        self._is_used = True
        params = {"guard": self._number, "action": action, "body": body, "traced": spans.is_traced()}
        return self._channel.submit("guard.request", params)

    def receive(self, action: str, body: dict[str, Any], sent: Future[Any]) -> Steps[Response]:
        got = yield from _result(sent)
        decisions = [answers.decision(one) for one in got["decisions"]]
        return Response(answers.checked(action, got["answer"]), decisions, got["spans"], got["mustSave"])

    def _open(self) -> None:
        closed = []
        try:
            while True:
                closed.append(_collected.popleft())
        except IndexError:
            pass
        channel: Channel = driver()
        run(_result(channel.submit("guard.open", {"guard": self._number, "closed": closed, **self._options})))
        self._channel, self._pid = channel, os.getpid()

    def _reopen(self) -> None:
        """A guard that has had no conversation has nothing to forget, as when a web server forks its workers."""
        if self._is_used:
            forked = self._pid != os.getpid()
            cause = "This guard was used before the process forked" if forked else "nofluke's engine has ended"
            raise GuardError(
                f"{cause}, so its conversations and limits are not here. "
                "Make a new guard and restore the saved sessions, or use a server."
            )
        with self._opening:
            if self._pid != os.getpid() or self._channel.ended.is_set():
                self._open()


def _result(sent: Future[Any]) -> Steps[Any]:
    yield Wait(sent, ANSWER_WITHIN_SECONDS)
    if not sent.done():
        raise GuardError(f"nofluke's engine gave no answer in {ANSWER_WITHIN_SECONDS:g} seconds.")
    try:
        return sent.result()
    except Refusal as error:
        raise GuardError(str(error), error.status) from None
    except DriverError as error:
        raise GuardError(f"The guard gave no answer. {error}") from error
