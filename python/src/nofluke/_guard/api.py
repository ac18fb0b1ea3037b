"""The guard and its sessions, sync and async. They only choose how the steps of a `Conversation` are waited for."""

import inspect
import json
import os
import threading
import uuid
import weakref
from collections.abc import AsyncGenerator, AsyncIterable, Awaitable, Callable, Generator, Iterable, Mapping
from typing import Any, Literal, TypeVar, overload

from .._errors import InputError
from . import answers, tools
from .conversation import Conversation, Settings, Stream, given, require_text
from .results import Allowed, Attempt, CallResult, Confirmation, Decision, Denied, Held, Ok, Operation, Settlement
from .steps import Steps, arun, run
from .transport import Engine, Transport

T = TypeVar("T")
View = TypeVar("View", bound="_Guard")
Execute = Callable[[Any], T] | Callable[[Any, Attempt], T]
Reconcile = Callable[[Operation], Settlement | Awaitable[Settlement | None] | None]
Saved = dict[str, Any]


class _Guard:
    def __init__(
        self,
        policy: str | os.PathLike[str] | Mapping[str, Any] | None = None,
        *,
        url: str | None = None,
        token: str | None = None,
        mode: Literal["enforce", "shadow"] = "enforce",
        on_decision: Callable[[Decision], object] | None = None,
        reconcile: Reconcile | None = None,
        checkpoint: Callable[[Saved], object] | None = None,
        attempts: int | None = None,
        max_wait_ms: float | None = None,
        confirmation_ttl_ms: float | None = None,
        record_content: bool | None = None,
    ) -> None:
        if (policy is None) == (url is None):
            raise InputError("A guard needs either a policy or the `url` of a server, which has its own policy.")
        if mode not in ("enforce", "shadow"):
            raise InputError(f'`mode` must be "enforce" or "shadow", and was {mode!r}.')
        for name, callback in given(on_decision=on_decision, reconcile=reconcile, checkpoint=checkpoint).items():
            if not callable(callback):
                raise InputError(f"`{name}` must be a function.")
        transport: Transport
        if url is not None:
            from .server import Server

            for name in given(
                checkpoint=checkpoint,
                attempts=attempts,
                max_wait_ms=max_wait_ms,
                confirmation_ttl_ms=confirmation_ttl_ms,
                record_content=record_content,
            ):
                raise InputError(f"`{name}` needs a local guard. A server has its own settings.")
            transport = Server(url, token)
        elif token is not None:
            raise InputError("`token` needs the `url` of a server.")
        else:
            # The engine may have been started in another folder.
            source = os.path.abspath(policy) if isinstance(policy, str | os.PathLike) else policy
            options = given(confirmationTtlMs=confirmation_ttl_ms, recordContent=record_content)
            options["reportsDecisions"] = on_decision is not None
            options |= {"policy": source, "mode": mode, "retry": given(attempts=attempts, maxWaitMs=max_wait_ms)}
            transport = Engine(json.loads(tools.frozen("The policy and the options", options)))
        self._settings = Settings(transport, mode, on_decision, checkpoint, reconcile)
        self._conversations: weakref.WeakValueDictionary[str, Conversation] = weakref.WeakValueDictionary()
        self._finding = threading.Lock()

    @property
    def mode(self) -> str:
        return self._settings.mode

    @property
    def sync(self) -> "Guard":
        """The same guard, with the same conversations and limits, for code that blocks."""
        return self._as(Guard)

    @property
    def aio(self) -> "AsyncGuard":
        """The same guard, with the same conversations and limits, for code that awaits."""
        return self._as(AsyncGuard)

    def _as(self, kind: type[View]) -> View:
        if isinstance(self, kind):
            return self
        view = kind.__new__(kind)
        view.__dict__ = self.__dict__
        return view

    def _conversation(self, id: str) -> Conversation:
        require_text("A conversation's id", id)
        with self._finding:
            return self._conversations.setdefault(id, Conversation(self._settings, id))

    def _begin(
        self, id: str | None, context: Mapping[str, Any] | None, system: str | None, user: str | None
    ) -> Steps[Conversation]:
        conversation = self._conversation(str(uuid.uuid4()) if id is None else id)
        terms = given(context=dict(context) if isinstance(context, Mapping) else context, system=system, user=user)
        answer = yield from conversation.ask("begin", mode=self.mode, **json.loads(tools.frozen("`context`", terms)))
        if answer.get("mode") != self.mode:
            raise answers.unreadable("mode")
        return conversation

    def _restore(self, saved: Mapping[str, Any] | str | bytes) -> Steps[Conversation]:
        try:
            state = json.loads(saved) if isinstance(saved, str | bytes) else saved
        except ValueError as error:
            raise InputError(f"guard.restore: the saved session is not JSON: {error}") from error
        if not isinstance(state, Mapping) or not isinstance(state.get("id"), str):
            raise InputError("guard.restore takes what `save` or `checkpoint` gave, or its JSON text.")
        conversation = self._conversation(state["id"])
        yield from conversation.local("restore", saved=tools.frozen("A saved session", dict(state)))
        return conversation


class Guard(_Guard):
    """Enforces a policy on live conversations. Make one for the process: it keeps the conversations and the limits."""

    def session(
        self,
        id: str | None = None,
        *,
        context: Mapping[str, Any] | None = None,
        system: str | None = None,
        user: str | None = None,
    ) -> "Session":
        """Begins the conversation of this id, or resumes it."""
        return Session(self, run(self._begin(id, context, system, user)))

    def restore(self, saved: Mapping[str, Any] | str | bytes) -> "Session":
        """Puts what `save` or `checkpoint` gave in the place of the conversation of that id."""
        return Session(self, run(self._restore(saved)))

    def forget(self, id: str) -> None:
        """Ends a local guard's conversation. Its id then begins a new one."""
        run(self._conversation(id).local("forget"))


class AsyncGuard(_Guard):
    """`Guard`, awaited. Its tools and callbacks may be sync or async."""

    async def session(
        self,
        id: str | None = None,
        *,
        context: Mapping[str, Any] | None = None,
        system: str | None = None,
        user: str | None = None,
    ) -> "AsyncSession":
        return AsyncSession(self, await arun(self._begin(id, context, system, user)))

    async def restore(self, saved: Mapping[str, Any] | str | bytes) -> "AsyncSession":
        return AsyncSession(self, await arun(self._restore(saved)))

    async def forget(self, id: str) -> None:
        await arun(self._conversation(id).local("forget"))


class _Session:
    def __init__(self, guard: _Guard, conversation: Conversation) -> None:
        self.id = conversation.id
        self._guard = guard
        self._conversation = conversation

    @property
    def sync(self) -> "Session":
        """The same conversation, for code that blocks."""
        return self if isinstance(self, Session) else Session(self._guard, self._conversation)

    @property
    def aio(self) -> "AsyncSession":
        """The same conversation, for code that awaits."""
        return self if isinstance(self, AsyncSession) else AsyncSession(self._guard, self._conversation)

    def __deepcopy__(self: T, memo: object) -> T:
        # Frameworks copy what they are configured with, and a conversation has only one history.
        return self


class Session(_Session):
    """One conversation under the guard. Threads may share it."""

    @property
    def guard(self) -> Guard:
        return self._guard.sync

    @property
    def confirmations(self) -> list[Confirmation]:
        """Those that wait for the user."""
        return run(self._conversation.confirmations())

    @property
    def unsettled(self) -> list[Operation]:
        """Writes whose effect is not known."""
        return run(self._conversation.unsettled())

    def offer(self, names: Iterable[str]) -> list[str]:
        """The names of the tools that the model may be offered."""
        return run(self._conversation.offer(names))

    def user(self, text: str | None) -> None:
        """Takes in what the person said. With None they spoke unheard, and rules that read their words deny."""
        run(self._conversation.user(text))

    def call(
        self,
        tool: str,
        args: object,
        execute: Execute[T],
        *,
        call_id: str | None = None,
        idempotency_key: str | None = None,
        reconcile: Reconcile | None = None,
        timeout_ms: int | None = None,
    ) -> CallResult[T]:
        """Runs `execute(args)` or `execute(args, attempt)` if the guard allows it, and again where that is safe."""
        if inspect.iscoroutinefunction(execute) or inspect.isasyncgenfunction(execute):
            raise InputError(f"{tool} is async, and this session is not. Use `await session.aio.call(…)`.")
        return run(self._conversation.call(tool, args, execute, call_id, idempotency_key, reconcile, timeout_ms))

    def check(self, tool: str, args: object, *, call_id: str | None = None) -> Allowed | Denied | Held:
        """What `call` would decide now. Only a hold is recorded, and only once."""
        return run(self._conversation.check(tool, args, call_id))

    def confirm(self, confirmation: Confirmation | str) -> None:
        """Only on the user's own act, such as a click. The same call may then go through, once."""
        run(self._conversation.answer("confirm", confirmation))

    def decline(self, confirmation: Confirmation | str) -> None:
        run(self._conversation.answer("decline", confirmation))

    def settle(self, operation: Operation | str, committed: bool, result: object = None) -> None:
        """Says what became of a write whose effect was not known."""
        run(self._conversation.settle(operation, Settlement(committed, result)))

    def reply(self, text: str) -> Ok[str] | Denied:
        """Checks a message before it goes to the user."""
        return run(self._conversation.reply(text))

    def stream(self, chunks: Iterable[str]) -> Generator[str, None, None]:
        """Yields a reply's text once it is known to be safe. Raises ReplyDenied in place of the rest."""
        stream = Stream(self._conversation)
        try:
            for chunk in chunks:
                if part := run(stream.take(chunk)):
                    yield part
            if part := run(stream.end()):
                yield part
        finally:
            run(stream.abandon())

    def save(self) -> Saved:
        """JSON data for `guard.restore`, in Python or TypeScript."""
        return run(self._conversation.local("save"))


class AsyncSession(_Session):
    """`Session`, awaited. Tasks may share it, also those of different event loops."""

    @property
    def guard(self) -> AsyncGuard:
        return self._guard.aio

    @property
    def confirmations(self) -> Awaitable[list[Confirmation]]:
        return arun(self._conversation.confirmations())

    @property
    def unsettled(self) -> Awaitable[list[Operation]]:
        return arun(self._conversation.unsettled())

    async def offer(self, names: Iterable[str]) -> list[str]:
        return await arun(self._conversation.offer(names))

    async def user(self, text: str | None) -> None:
        await arun(self._conversation.user(text))

    @overload
    async def call(
        self,
        tool: str,
        args: object,
        execute: Execute[Awaitable[T]],
        *,
        call_id: str | None = None,
        idempotency_key: str | None = None,
        reconcile: Reconcile | None = None,
        timeout_ms: int | None = None,
    ) -> CallResult[T]: ...

    @overload
    async def call(
        self,
        tool: str,
        args: object,
        execute: Execute[T],
        *,
        call_id: str | None = None,
        idempotency_key: str | None = None,
        reconcile: Reconcile | None = None,
        timeout_ms: int | None = None,
    ) -> CallResult[T]: ...

    async def call(
        self,
        tool: str,
        args: object,
        execute: Execute[Any],
        *,
        call_id: str | None = None,
        idempotency_key: str | None = None,
        reconcile: Reconcile | None = None,
        timeout_ms: int | None = None,
    ) -> CallResult[Any]:
        return await arun(self._conversation.call(tool, args, execute, call_id, idempotency_key, reconcile, timeout_ms))

    async def check(self, tool: str, args: object, *, call_id: str | None = None) -> Allowed | Denied | Held:
        return await arun(self._conversation.check(tool, args, call_id))

    async def confirm(self, confirmation: Confirmation | str) -> None:
        await arun(self._conversation.answer("confirm", confirmation))

    async def decline(self, confirmation: Confirmation | str) -> None:
        await arun(self._conversation.answer("decline", confirmation))

    async def settle(self, operation: Operation | str, committed: bool, result: object = None) -> None:
        await arun(self._conversation.settle(operation, Settlement(committed, result)))

    async def reply(self, text: str) -> Ok[str] | Denied:
        return await arun(self._conversation.reply(text))

    async def stream(self, chunks: AsyncIterable[str] | Iterable[str]) -> AsyncGenerator[str, None]:
        stream = Stream(self._conversation)
        try:
            async for chunk in chunks if isinstance(chunks, AsyncIterable) else _each(chunks):
                if part := await arun(stream.take(chunk)):
                    yield part
            if part := await arun(stream.end()):
                yield part
        finally:
            await arun(stream.abandon())

    async def save(self) -> Saved:
        return await arun(self._conversation.local("save"))


async def _each(chunks: Iterable[str]) -> AsyncGenerator[str, None]:
    for chunk in chunks:
        yield chunk
