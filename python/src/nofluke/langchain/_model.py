"""A chat model under the guard."""

import inspect
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Sequence
from typing import Any

from langchain_core.callbacks import AsyncCallbackManagerForLLMRun, CallbackManagerForLLMRun
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage, HumanMessage, SystemMessage
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult
from langchain_core.runnables import Runnable, RunnableBinding, RunnableConfig, ensure_config
from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_tool

from .._frameworks.call import finish
from .._frameworks.guarded import AnyGuard, AnySession, Guarded, Said, cannot_guard, hosted_tool, ran_hosted
from .._guard import AsyncGuard, Guard

Sessions = AnySession | AnyGuard | Callable[[RunnableConfig], AnySession | Awaitable[AnySession]]

HEARD = "nofluke_heard"
"""Marks the answer of a model that has passed the person's messages on."""


async def guarded_by(sessions: Sessions, *, blocks: bool) -> Guarded:
    if isinstance(sessions, Guard | AsyncGuard):
        thread = ensure_config()["configurable"].get("thread_id")
        if thread is None:
            raise cannot_guard("a run with no `thread_id`", "Put one in the run's `configurable`, or give a session.")
        session: Any = sessions.sync.session(str(thread)) if blocks else sessions.aio.session(str(thread))
    else:
        session = sessions(ensure_config()) if callable(sessions) else sessions
    return Guarded(await session if inspect.isawaitable(session) else session, blocks=blocks)


def history_of(messages: Sequence[BaseMessage]) -> list[Said]:
    return [_said(message) for message in messages if not isinstance(message, SystemMessage)]


def _said(message: BaseMessage) -> Said:
    if isinstance(message, AIMessage):
        return {"reply": str(message.text)}
    # LangChain's own middleware writes in the person's role, and marks such a message with its source.
    return (
        str(message.text)
        if isinstance(message, HumanMessage) and "lc_source" not in message.additional_kwargs
        else None
    )


def _name_of(tool: Any) -> str:
    if isinstance(tool, BaseTool):
        return tool.name
    described = tool if isinstance(tool, dict) else convert_to_openai_tool(tool)
    return str(described.get("function", described).get("name") or described.get("type") or next(iter(described), ""))


async def offered(guarded: Guarded, tools: Sequence[Any]) -> list[Any]:
    allowed = await guarded.offer([_name_of(tool) for tool in tools])
    kept = [tool for tool in tools if _name_of(tool) in allowed]
    for tool in kept:
        if isinstance(tool, dict) and not tool.keys() & {"function", "parameters", "input_schema"}:
            raise hosted_tool(_name_of(tool))
    return kept


def _require_no_hosted_call(message: BaseMessage) -> None:
    for block in message.content_blocks:
        if block["type"].startswith("server_tool_call"):
            raise ran_hosted(str(block.get("name") or block["type"]))


class GuardedModel(BaseChatModel):
    """LangChain streams tokens through callbacks, past any middleware, so the real model runs without the run's."""

    inner: Any
    sessions: Any
    alone: bool
    """No middleware passes on the person's messages and chooses the tools."""
    tools: Any = None
    options: dict[str, Any] = {}  # noqa: RUF012

    @property
    def _llm_type(self) -> str:
        return "nofluke"

    def _get_ls_params(self, stop: list[str] | None = None, **kwargs: Any) -> Any:
        return self.inner._get_ls_params(stop, **kwargs)

    def bind_tools(self, tools: Sequence[Any], **kwargs: Any) -> Runnable[Any, AIMessage]:
        return self.model_copy(update={"tools": list(tools), "options": kwargs})

    def with_structured_output(self, *args: Any, **kwargs: Any) -> Runnable[Any, Any]:
        raise cannot_guard("`with_structured_output`", "Use the model itself, and give session.reply what you show.")

    async def _begin(self, messages: list[BaseMessage], *, blocks: bool) -> tuple[Guarded, Runnable[Any, Any]]:
        guarded = await guarded_by(self.sessions, blocks=blocks)
        if self.alone and messages and isinstance(messages[-1], HumanMessage):
            await guarded.hear(history_of(messages))
        tools = await offered(guarded, self.tools) if self.alone and self.tools else self.tools
        if tools or "response_format" in self.options:
            return guarded, self.inner.bind_tools(tools, **self.options)
        return guarded, self.inner

    async def _end(self, guarded: Guarded, message: AIMessage) -> ChatResult:
        _require_no_hosted_call(message)
        await guarded.require_safe(str(message.text))
        return ChatResult(generations=[ChatGeneration(message=self._marked(message))])

    def _marked(self, message: Any) -> Any:
        if self.alone:
            message.response_metadata[HEARD] = True
        return message

    def _chunk(self, message: AIMessage) -> ChatGenerationChunk:
        _require_no_hosted_call(message)
        if not isinstance(message, AIMessageChunk):
            # A model that cannot stream gives its whole answer.
            message = AIMessageChunk(**{**dict(message), "type": "AIMessageChunk"})
        return ChatGenerationChunk(message=self._marked(message))

    def _generate(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: CallbackManagerForLLMRun | None = None,
        **kwargs: Any,
    ) -> ChatResult:
        guarded, model = finish(self._begin(messages, blocks=True))
        return finish(self._end(guarded, model.invoke(messages, _unheard(), **_with(stop, kwargs))))

    async def _agenerate(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: AsyncCallbackManagerForLLMRun | None = None,
        **kwargs: Any,
    ) -> ChatResult:
        guarded, model = await self._begin(messages, blocks=False)
        return await self._end(guarded, await model.ainvoke(messages, _unheard(), **_with(stop, kwargs)))

    def _stream(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: CallbackManagerForLLMRun | None = None,
        **kwargs: Any,
    ) -> Iterator[ChatGenerationChunk]:
        guarded, model = finish(self._begin(messages, blocks=True))
        chunks = map(self._chunk, model.stream(messages, _unheard(), **_with(stop, kwargs)))
        yield from guarded.checked(chunks, lambda chunk: str(chunk.message.text))

    async def _astream(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: AsyncCallbackManagerForLLMRun | None = None,
        **kwargs: Any,
    ) -> AsyncIterator[ChatGenerationChunk]:
        guarded, model = await self._begin(messages, blocks=False)
        chunks = (self._chunk(one) async for one in model.astream(messages, _unheard(), **_with(stop, kwargs)))
        async for chunk in guarded.achecked(chunks, lambda chunk: str(chunk.message.text)):
            yield chunk


def _unheard() -> RunnableConfig:
    return {"callbacks": []}


def _with(stop: list[str] | None, options: dict[str, Any]) -> dict[str, Any]:
    return options if stop is None else {**options, "stop": stop}


def under_guard(sessions: Sessions, model: Any, *, alone: bool) -> GuardedModel:
    if isinstance(model, GuardedModel):
        raise cannot_guard("a model twice", "With the middleware, give the agent the model itself.")
    if isinstance(model, RunnableBinding) or not hasattr(model, "_get_ls_params"):
        raise cannot_guard(f"a {type(model).__name__} as a model", "Give the chat model itself, and bind tools after.")
    # A cached answer would reach neither the guard nor the session.
    return GuardedModel(
        inner=model,
        sessions=sessions,
        alone=alone,
        cache=False,
        profile=model.profile,
        disable_streaming=model.disable_streaming,
    )


def guard_model(sessions: Sessions, model: BaseChatModel) -> BaseChatModel:
    """For your own graph: the model hears the person, is offered only allowed tools, and has its replies checked."""
    return under_guard(sessions, model, alone=True)
