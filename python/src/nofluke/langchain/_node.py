"""The guard for a graph of your own."""

from collections.abc import Callable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import BaseTool
from langgraph.errors import GraphBubbleUp
from langgraph.prebuilt.tool_node import ToolCallRequest, ToolNode
from langgraph.runtime import Runtime

from .._frameworks.call import finish
from .._frameworks.guarded import Guarded
from ._approval import ask_about_held
from ._calls import call_guarded, messages_in
from ._model import HEARD, Sessions, guarded_by, history_of
from ._tools import failure


@dataclass
class _Step:
    guarded: Guarded
    rejections: list[ToolMessage]
    broken: list[Exception] = field(default_factory=list)


_step: ContextVar[_Step] = ContextVar("nofluke_step")


class GuardedToolNode(ToolNode):
    """A ToolNode whose calls go through the guard. No call of a step runs until each held one is answered."""

    def __init__(self, sessions: Sessions, tools: Sequence[BaseTool | Callable[..., Any]], **options: Any) -> None:
        super().__init__(tools, **options)
        self._sessions = sessions

    def _func(self, input: Any, config: RunnableConfig, runtime: Runtime) -> Any:
        step = finish(self._begin(input, config, blocks=True))
        token = _step.set(step)
        try:
            return _unless_broken(step, super()._func(input, config, runtime))
        finally:
            _step.reset(token)

    async def _afunc(self, input: Any, config: RunnableConfig, runtime: Runtime) -> Any:
        step = await self._begin(input, config, blocks=False)
        token = _step.set(step)
        try:
            return _unless_broken(step, await super()._afunc(input, config, runtime))
        finally:
            _step.reset(token)

    def _execute_tool_sync(self, request: ToolCallRequest, input_type: Any, config: RunnableConfig) -> Any:
        async def execute(request: ToolCallRequest) -> Any:
            return ToolNode._execute_tool_sync(self, request, input_type, config)

        return finish(self._execute(request, execute, blocks=True))

    async def _execute_tool_async(self, request: ToolCallRequest, input_type: Any, config: RunnableConfig) -> Any:
        async def execute(request: ToolCallRequest) -> Any:
            return await ToolNode._execute_tool_async(self, request, input_type, config)

        return await self._execute(request, execute, blocks=False)

    async def _begin(self, input: Any, config: RunnableConfig, *, blocks: bool) -> _Step:
        guarded = await guarded_by(self._sessions, blocks=blocks)
        history = messages_in(self._extract_state(input, config), self._messages_key)
        kinds = [type(one) for one in history[-2:]]
        opens_turn = len(kinds) == 2 and issubclass(kinds[0], HumanMessage) and issubclass(kinds[1], AIMessage)
        if opens_turn and HEARD not in history[-1].response_metadata:
            await guarded.hear(history_of(history[:-1]))
        return _Step(guarded, await ask_about_held(guarded, self._parse_input(input)[0]))

    async def _execute(self, request: ToolCallRequest, execute: Any, *, blocks: bool) -> Any:
        step, call = _step.get(), request.tool_call
        if rejection := next((one for one in step.rejections if one.tool_call_id == call["id"]), None):
            return rejection
        history = messages_in(request.state, self._messages_key)
        try:
            return await call_guarded(step.guarded.where(blocks=blocks), request, execute, history)
        except GraphBubbleUp:
            raise
        except Exception as error:
            # A `wrap_tool_call` around this would make a message of it.
            step.broken.append(error)
            return failure(call["name"], call["id"], "The guard failed.")


def _unless_broken(step: _Step, output: Any) -> Any:
    if step.broken:
        raise step.broken[0]
    return output
