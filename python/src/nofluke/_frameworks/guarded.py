"""A guard session, as an adapter uses it."""

import json
from collections.abc import AsyncIterable, AsyncIterator, Callable, Iterable, Iterator, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from .._errors import InputError, ToolError
from .._guard import AsyncGuard, AsyncSession, Attempt, Confirmation, Denied, Guard, Held, Ok, ReplyDenied, Session
from .._guard.steps import Steps, arun, run
from .call import Attempts, Call, as_data, finish

T = TypeVar("T")
AnySession = Session | AsyncSession
AnyGuard = Guard | AsyncGuard
Said = str | dict[str, str] | None
"""The person's text, `{"reply": …}` for the agent's message to them, or None for any other message."""


@dataclass
class _Running:
    key: str
    is_over: bool = False


_running: ContextVar[_Running | None] = ContextVar("nofluke_call", default=None)


def idempotency_key() -> str:
    """The key of the guarded call that is running, for the tool to send to its service. A retry has the same key."""
    if running := _running.get():
        return running.key
    raise InputError("idempotency_key() was called outside a guarded tool.")


def _is_sub_agent() -> bool:
    """The prompt of an agent that a tool runs is not the person's, and its answer is not a reply."""
    running = _running.get()
    return running is not None and not running.is_over


class Guarded:
    """With `blocks`, no coroutine here suspends, so sync code can `finish` them."""

    def __init__(self, session: AnySession, *, blocks: bool) -> None:
        if not isinstance(session, Session | AsyncSession):
            raise InputError(f"The adapter needs a session from guard.session(id), and got a {type(session).__name__}.")
        self.session, self.id, self.blocks = session, session.id, blocks
        self._conversation = session._conversation

    def where(self, *, blocks: bool) -> "Guarded":
        return Guarded(self.session, blocks=blocks)

    async def _do(self, steps: Steps[T]) -> T:
        return run(steps) if self.blocks else await arun(steps)

    async def hear(self, history: Sequence[Said]) -> None:
        """The engine takes in those of the person's messages that it has not heard."""
        if _is_sub_agent():
            return
        answered = max((at for at, said in enumerate(history) if not isinstance(said, str)), default=-1)
        # Of the agent's messages it reads only the one that the person answers.
        short = [said for at, said in enumerate(history) if isinstance(said, str) or at == answered]
        await self._do(self._conversation.ask("user", history=short))

    async def offer(self, names: Sequence[str]) -> list[str]:
        return await self._do(self._conversation.offer(names)) if names else []

    async def hold(self, name: str, args: Any, call_id: str | None) -> Confirmation | None:
        decided = await self._do(self._conversation.check(name, as_data(args), call_id or None))
        return decided.confirmation if isinstance(decided, Held) else None

    async def waiting_for(self, name: str, args: Any, call_id: str | None) -> Confirmation | None:
        """The confirmation that was asked for this very call, with these very arguments."""
        waiting = await self._do(self._conversation.confirmations())
        asked = (name, call_id or None, _comparable(as_data(args)))
        return next((one for one in waiting if (one.tool, one.call_id, _comparable(one.args)) == asked), None)

    async def answer(self, confirmation: Confirmation, approved: bool) -> None:
        await self._do(self._conversation.answer("confirm" if approved else "decline", confirmation))

    async def decline_where(self, declined: Callable[[str, str], bool]) -> None:
        for one in await self._do(self._conversation.confirmations()):
            if one.call_id is not None and declined(one.tool, one.call_id):
                await self.answer(one, False)

    async def call(self, call: Call, *, approved: bool = False, is_new: bool = False, is_reply: bool = False) -> Any:
        """`approved` says that the host approved it through the framework, and `is_new` that it is no replay."""
        confirmation = await self.waiting_for(call.name, call.args, call.call_id) if approved else None
        call_id = call.call_id or None
        if confirmation:
            await self.answer(confirmation, True)
        elif approved:
            # A stale or altered approval is held again. Under the same id, sending it again would confirm that hold.
            call_id = f"{call_id}:approved"
        attempts = Attempts(call)

        async def attempt(args: Any, attempt: Attempt) -> Any:
            running = _Running(attempt.idempotency_key)
            token = _running.set(running)
            try:
                return await attempts.run(args, worded=True)
            finally:
                # A later turn that the tool only scheduled inherits this context.
                running.is_over = True
                _running.reset(token)

        def execute(args: Any, number: Attempt) -> Any:
            return finish(attempt(args, number)) if self.blocks else attempt(args, number)

        once = None if confirmation or is_new else "conversation" if approved else "turn"
        outcome = await self._call(call.name, call.args, execute, call_id, once)
        attempts.pass_control()
        if is_reply:
            await self.require_safe(text_of(outcome.for_model))
        if not isinstance(outcome, Ok):
            return call.tell(outcome.reason, attempts.raised)
        return attempts.result(outcome.result)

    async def _call(
        self, name: str, args: Any, execute: Callable[..., Any], call_id: str | None, once: str | None = None
    ) -> Any:
        steps = self._conversation.call(name, as_data(args), execute, call_id or None, None, None, None, once)
        return await self._do(steps)

    async def refuse(self, name: str, args: Any, call_id: str | None) -> str:
        """Records a call of a tool that the agent does not have, and gives the reason."""

        def missing(args: Any) -> None:
            raise ToolError(f'There is no tool "{name}".', committed=False)

        return str((await self._call(name, args, missing, call_id)).for_model)

    async def hand_off(self, name: str, args: Any, call_id: str | None) -> str | None:
        """A handoff is a call only where the policy names it. Gives the reason for a refusal."""
        if not (await self._do(self._conversation.ask("offer", tools=[name], named=True)))["tools"]:
            return None
        outcome = await self._call(name, args, lambda args: "handed off", call_id)
        return None if isinstance(outcome, Ok) else str(outcome.reason)

    async def require_safe(self, text: str) -> None:
        if text.strip() and not _is_sub_agent():
            decided = await self._do(self._conversation.reply(text))
            if isinstance(decided, Denied):
                raise ReplyDenied(decided.reason, decided.rules)

    def checked(self, events: Iterable[T], text_of: Callable[[T], str]) -> Iterator[T]:
        """Passes on a model's events unchanged and in order, each once its text is known to be safe."""
        if _is_sub_agent():
            yield from events
            return
        gate, source = _Gate(text_of), iter(events)
        for event in source:
            if first := gate.take(event):
                for part in self.session.sync.stream(_after(first, map(gate.take, source))):
                    yield from gate.clear(part)
                break
            yield from gate.all_but_last()
        yield from gate.rest()

    async def achecked(self, events: AsyncIterable[T], text_of: Callable[[T], str]) -> AsyncIterator[T]:
        gate, source, is_sub_agent = _Gate(text_of), aiter(events), _is_sub_agent()

        async def texts(first: str) -> AsyncIterator[str]:
            yield first
            async for event in source:
                yield gate.take(event)

        async for event in source:
            if is_sub_agent:
                yield event
            elif first := gate.take(event):
                async for part in self.session.aio.stream(texts(first)):
                    for cleared in gate.clear(part):
                        yield cleared
                break
            for cleared in gate.all_but_last():
                yield cleared
        for cleared in gate.rest():
            yield cleared


class _Gate(Generic[T]):
    """An event without text may be the provider's copy of the next one, or sum up the reply, so it waits for more."""

    def __init__(self, text_of: Callable[[T], str]) -> None:
        self._text_of = text_of
        self._waiting: list[tuple[T, int | None]] = []
        self._read = self._safe = 0

    def take(self, event: T) -> str:
        text = self._text_of(event)
        self._read += len(text)
        self._waiting.append((event, self._read if text else None))
        return text

    def clear(self, part: str) -> list[T]:
        self._safe += len(part)
        ends = [at + 1 for at, (_, end) in enumerate(self._waiting) if end is not None and end <= self._safe]
        return self._release(max(ends, default=0))

    def all_but_last(self) -> list[T]:
        return self._release(max(len(self._waiting) - 1, 0))

    def rest(self) -> list[T]:
        return self._release(len(self._waiting))

    def _release(self, count: int) -> list[T]:
        released, self._waiting = self._waiting[:count], self._waiting[count:]
        return [event for event, _ in released]


def _after(first: str, rest: Iterable[str]) -> Iterator[str]:
    yield first
    yield from rest


def _comparable(data: Any) -> Any:
    """As the engine holds it: 1.0 is 1 and True is not, and a long whole number is text."""
    if isinstance(data, dict):
        return {key: _comparable(value) for key, value in data.items()}
    if isinstance(data, list):
        return [_comparable(value) for value in data]
    if isinstance(data, bool):
        return (data,)
    return str(data) if isinstance(data, int) and abs(data) >= 2**53 else data


def text_of(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(as_data(value), ensure_ascii=False)


def cannot_guard(what: str, remedy: str) -> InputError:
    return InputError(f"nofluke cannot guard {what}. {remedy}")


def hosted_tool(name: str) -> InputError:
    return cannot_guard(
        f'the tool "{name}", as it does not run as a function in this process',
        "Make it a function tool, or take it off the agent or the policy's `tools`.",
    )


def ran_hosted(name: str) -> InputError:
    return cannot_guard(f'"{name}", which the provider has run unchecked', "Take it out of the provider's settings.")
