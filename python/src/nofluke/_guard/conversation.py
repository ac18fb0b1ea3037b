"""One conversation's logic, for sync and async sessions, over an engine or a server."""

import contextlib
import json
import logging
import threading
import time
import uuid
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any

from .._errors import InputError, NoflukeError
from . import answers, spans, tools
from .results import (
    Allowed,
    CallResult,
    Confirmation,
    Decision,
    Denied,
    Failed,
    GuardError,
    Held,
    Ok,
    Operation,
    Ran,
    ReplyDenied,
    Settlement,
    Unknown,
)
from .steps import Invoke, Sleep, Steps, Wait, in_thread, run
from .transport import ANSWER_WITHIN_SECONDS, Engine, Response, Transport

log = logging.getLogger("nofluke")

#: How long a caller that was cancelled waits for the guard to hear of it. The report goes on after that.
_CLEAN_UP_SECONDS = 2.0
_DAY_MS = 86_400_000
_CHARACTERS_PER_SERVER_CHECK = 40


@dataclass
class Settings:
    transport: Transport
    mode: str
    on_decision: Callable[[Decision], Any] | None
    checkpoint: Callable[[dict[str, Any]], Any] | None
    reconcile: Callable[[Operation], Any] | None

    @property
    def is_local(self) -> bool:
        return isinstance(self.transport, Engine)


@dataclass
class _Request:
    action: str
    body: dict[str, Any]
    asked_at: int
    sent: Future[Any]
    attempt: spans.AttemptSpan | None
    response: Response | None = None


def given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def require_text(what: str, value: object) -> None:
    if not isinstance(value, str):
        raise InputError(f"{what} must be text, and was of type {type(value).__name__}.")


class Conversation:
    """The state is the engine's or the server's, so threads and tasks may share one."""

    def __init__(self, settings: Settings, id: str) -> None:
        self.id = id
        self.settings = settings
        self._saving = threading.Lock()
        self._last_save: Future[None] = Future()
        self._last_save.set_result(None)

    def ask(self, action: str, /, **body: Any) -> Steps[answers.Answer]:
        return (yield from self._receive(self._send(action, body))).answer

    def offer(self, names: Iterable[str]) -> Steps[list[str]]:
        if isinstance(names, str):
            raise InputError("session.offer takes a list of names, and got one text.")
        listed = list(names)
        for name in listed:
            require_text("A tool's name", name)
        return answers.read((yield from self.ask("offer", tools=listed)), "tools", list)

    def user(self, text: str | None) -> Steps[None]:
        if text is not None:
            require_text("The user's message", text)
        yield from self.ask("user", text=text)

    def check(self, tool: str, args: object, call_id: str | None) -> Steps[Allowed | Denied | Held]:
        body = {"tool": tool, "args": json.loads(_frozen_args(tool, args)), **given(callId=call_id)}
        response = yield from self._receive(self._send("check", body))
        yield from self._save_or_warn(response)
        return Allowed() if response.answer["status"] == "allowed" else answers.refusal(response.answer)

    def call(
        self,
        tool: str,
        args: object,
        execute: Callable[..., Any],
        call_id: str | None,
        idempotency_key: str | None,
        reconcile: Callable[[Operation], Any] | None,
        timeout_ms: int | None,
        once: str | None = None,
    ) -> Steps[CallResult[Any]]:
        takes_attempt = tools.takes_attempt(execute)
        checked = _frozen_args(tool, args)
        # A local engine ends with this process, so it need not guess whether a call still runs.
        timeout_ms = _DAY_MS if timeout_ms is None and self.settings.is_local else timeout_ms
        options = given(callId=call_id, idempotencyKey=idempotency_key, timeoutMs=timeout_ms, once=once)
        request = self._send("call", {"tool": tool, "args": json.loads(checked), **options})
        ran: Ran | None = None
        span: spans.AttemptSpan | None = None
        try:
            response = yield from self._receive(request)
            permit = answers.permit(response.answer)
            if not permit:
                yield from self._save_or_warn(response)
                return answers.refusal(response.answer)
            if error := (yield from self._save_before_write(response)):
                message = f"{tool} was not run, as the session could not be saved first: {error}"
                request = self._send("result", {"call": permit.call, "error": {"message": message, "committed": False}})
                return Failed(answers.read((yield from self._receive(request)).answer, "reason", str), error)
            while permit:
                if permit.after_ms:
                    yield Sleep(permit.after_ms / 1000)
                span = spans.AttemptSpan(tool) if self.settings.is_local and spans.is_traced() else None
                invoke = Invoke(execute, (json.loads(checked), permit.attempt)[: 1 + takes_attempt])
                ran, report = yield from _attempt(invoke, span)
                request = self._send("result", {"call": permit.call, **report}, span)
                try:
                    response = yield from self._receive(request)
                except (InputError, GuardError) as refused:
                    if isinstance(refused, GuardError) and refused.status != 413:
                        raise
                    # It is too large or too deep, so the rules cannot learn what the call did.
                    message = f"its result could not be reported: {refused}"
                    request = self._send("result", {"call": permit.call, "error": {"message": message}}, span)
                    response = yield from self._receive(request)
                permit = answers.permit(response.answer)
            assert ran
            # A shadow guard changes nothing, so whatever a tool returned is its result.
            returned = ran.error is None or ran.result is not None
            ended = Ok(ran.result) if returned and self.settings.mode == "shadow" else _ended(response.answer, ran)
        except BaseException as error:
            if ran and isinstance(error, GuardError):
                error.unreported = ran
            yield from _clean_up(self._give_up(request, span, type(error).__name__), error)
            raise
        yield from self._save_or_warn(response)
        reconcile = reconcile or self.settings.reconcile
        if isinstance(ended, Unknown) and reconcile:
            return (yield from self._reconcile(ended, reconcile))
        return ended

    def answer(self, action: str, confirmation: Confirmation | str) -> Steps[None]:
        id = confirmation.id if isinstance(confirmation, Confirmation) else confirmation
        require_text("A confirmation's id", id)
        yield from self.ask(action, confirmation=id)
        yield from self._checkpoint()

    def settle(self, operation: Operation | str, settlement: Settlement) -> Steps[None]:
        yield from self._settle(operation, settlement)
        yield from self._checkpoint()

    def confirmations(self) -> Steps[list[Confirmation]]:
        state = yield from self.ask("session")
        return [answers.confirmation(one) for one in answers.read(state, "confirmations", list)]

    def unsettled(self) -> Steps[list[Operation]]:
        state = yield from self.ask("session")
        return [answers.operation(one) for one in answers.read(state, "unsettled", list)]

    def reply(self, text: str) -> Steps[Ok[str] | Denied]:
        require_text("A reply", text)
        answer = yield from self.ask("reply", text=text)
        return Ok(text) if answer["status"] == "ok" else answers.denied(answer)

    def local(self, action: str, /, **body: Any) -> Steps[dict[str, Any]]:
        if not self.settings.is_local:
            raise InputError(f"`{action}` needs a local guard. A server keeps its sessions itself.")
        return (yield from self.ask(action, **body))

    def _send(self, action: str, body: dict[str, Any], attempt: spans.AttemptSpan | None = None) -> _Request:
        body = {"session": self.id, **body}
        if action not in ("begin", "offer", "session"):
            # Only a server is sent a request twice.
            body["requestId"] = "local" if self.settings.is_local else uuid.uuid4().hex
        return _Request(action, body, time.time_ns(), self.settings.transport.send(action, body), attempt)

    def _receive(self, request: _Request) -> Steps[Response]:
        if request.response:
            return request.response
        response = yield from self.settings.transport.receive(request.action, request.body, request.sent)
        request.response = response
        if response.spans:
            spans.emit(response.spans, request.asked_at, request.attempt)
        if on_decision := self.settings.on_decision:
            for decision in response.decisions:
                try:
                    yield Invoke(on_decision, (decision,))
                except Exception:
                    log.warning("The guard's `on_decision` failed.", exc_info=True)
        return response

    def _give_up(self, request: _Request, span: spans.AttemptSpan | None, cause: str) -> Steps[None]:
        """Ends a call that the last request left running. A write then stays unsettled."""
        try:
            yield Wait(request.sent, _DAY_MS / 1000)
            permit = answers.permit((yield from self._receive(request)).answer)
            if permit:
                report = {"call": permit.call, "error": {"message": f"it was cut short by {cause}"}}
                yield from self._receive(self._send("result", report, span))
        finally:
            if span:
                span.end()

    def _settle(self, operation: Operation | str, settlement: Settlement) -> Steps[None]:
        if isinstance(operation, Operation) and operation.session != self.id:
            raise InputError("This operation is another session's.")
        id = operation.id if isinstance(operation, Operation) else operation
        require_text("An operation's id", id)
        # Anything but a plain yes or no must not pass for "it did not happen".
        if not isinstance(settlement, Settlement) or not isinstance(settlement.committed, bool):
            raise InputError("A settlement is Settlement(committed=True, result=…) or Settlement(committed=False).")
        result = given(result=tools.as_data(settlement.result))
        yield from self.ask("settle", operation=id, committed=settlement.committed, **result)

    def _reconcile(self, call: Unknown, reconcile: Callable[[Operation], Any]) -> Steps[CallResult[Any]]:
        try:
            found = yield Invoke(reconcile, (call.operation,))
            if found is None:
                return call
            found = Settlement(**found) if isinstance(found, Mapping) else found
            yield from self._settle(call.operation, found)
        except Exception:
            log.warning("The guard's `reconcile` failed, so the write stays unsettled.", exc_info=True)
            return call
        yield from self._save_or_warn()
        if found.committed:
            return Ok(found.result)
        return Failed(
            f"{call.operation.tool} failed. It was checked, and did not take effect.", call.error, call.result
        )

    def _checkpoint(self) -> Steps[None]:
        """One save at a time, so that an older state never lands on top of a newer one."""
        if not self.settings.checkpoint:
            return
        mine: Future[None] = Future()
        with self._saving:
            before, self._last_save = self._last_save, mine
        try:
            yield Wait(before, ANSWER_WITHIN_SECONDS)
            if not before.done():
                raise GuardError(f"An earlier `checkpoint` still runs after {ANSWER_WITHIN_SECONDS:g} seconds.")
            yield Invoke(self.settings.checkpoint, ((yield from self.ask("save")),))
        finally:
            before.add_done_callback(lambda _: mine.set_result(None))

    def _save_before_write(self, response: Response) -> Steps[Exception | None]:
        if self.settings.mode == "shadow":
            yield from self._save_or_warn(response)
        elif response.must_save:
            try:
                yield from self._checkpoint()
            except Exception as error:
                return error
        return None

    def _save_or_warn(self, response: Response | None = None) -> Steps[None]:
        """For a state whose loss is safe. To raise would take from the caller the result of a write."""
        try:
            if not response or response.must_save:
                yield from self._checkpoint()
        except Exception:
            log.warning("The guard's `checkpoint` failed.", exc_info=True)


class Stream:
    """One reply as it is written. Each method gives the text that may now leave."""

    def __init__(self, conversation: Conversation) -> None:
        self._conversation = conversation
        self._least = 1 if conversation.settings.is_local else _CHARACTERS_PER_SERVER_CHECK
        self._text = ""
        self._sent = self._checked = 0
        self._is_recorded = False

    def take(self, chunk: str) -> Steps[str]:
        require_text("Each piece of a stream", chunk)
        self._text += chunk
        # Each check reads the whole reply, so one is made only when it has grown by a share.
        if len(self._text) - self._checked < max(self._least, self._checked / 64):
            return ""
        self._checked = len(self._text)
        answer = yield from self._conversation.ask("reply", text=self._text, partial=True)
        if answer["status"] == "denied":
            self._is_recorded = True
            denied = answers.denied(answer)
            raise ReplyDenied(denied.reason, denied.rules)
        cleared = answers.read(answer, "cleared", str)
        if not self._text.startswith(cleared):
            raise answers.unreadable("cleared")
        part = cleared[self._sent :]
        self._sent += len(part)
        return part

    def end(self) -> Steps[str]:
        self._is_recorded = True
        decided = yield from self._conversation.reply(self._text)
        if isinstance(decided, Denied):
            raise ReplyDenied(decided.reason, decided.rules)
        return self._text[self._sent :]

    def abandon(self) -> Steps[None]:
        """The source failed or the reader left: the user has still seen this much."""
        if self._sent and not self._is_recorded:
            yield from _clean_up(self._conversation.reply(self._text[: self._sent]))


def _frozen_args(tool: str, args: object) -> str:
    require_text("A tool's name", tool)
    return tools.frozen(f"The arguments of {tool}", {} if args is None else args)


def _attempt(invoke: Invoke, span: spans.AttemptSpan | None) -> Steps[tuple[Ran, dict[str, Any]]]:
    result = None
    try:
        with span.running() if span else contextlib.nullcontext():
            result = yield invoke
            return Ran(result), {"result": tools.success(result)}
    except Exception as error:
        return Ran(result, error), {"error": tools.failure(error)}


def _ended(answer: answers.Answer, ran: Ran) -> CallResult[Any]:
    if answer["status"] == "ok":
        return Ok(ran.result)
    reason = answers.read(answer, "reason", str)
    if answer["status"] == "failed":
        return Failed(reason, ran.error, ran.result)
    return Unknown(reason, answers.operation(answers.read(answer, "operation", dict)), ran.error, ran.result)


def _clean_up(steps: Steps[object], cause: BaseException | None = None) -> Steps[None]:
    """In a thread of its own, where a second cancellation cannot stop it."""

    def report() -> None:
        # Without the report a call stays pending, which blocks its repeat too.
        with contextlib.suppress(NoflukeError):
            run(steps)

    reported = in_thread(report)
    if not isinstance(cause, GeneratorExit | NoflukeError):
        yield Wait(reported, _CLEAN_UP_SECONDS)
