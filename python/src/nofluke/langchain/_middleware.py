"""The guard for `create_agent`."""

from collections.abc import Awaitable, Callable
from typing import Any

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse
from langchain_core.messages import AIMessage, ToolMessage
from langgraph.errors import GraphBubbleUp
from langgraph.prebuilt.tool_node import ToolCallRequest

from .._frameworks.call import finish
from .._frameworks.guarded import text_of
from ._approval import ask_about_held
from ._calls import call_guarded, messages_in
from ._model import Sessions, guarded_by, history_of, offered, under_guard


def _awaited(handler: Callable[[Any], Any]) -> Callable[[Any], Awaitable[Any]]:
    async def handle(request: Any) -> Any:
        return handler(request)

    return handle


class GuardMiddleware(AgentMiddleware[Any, Any, Any]):
    """Put it last in `middleware`. With a guard in place of a session, the run's `thread_id` names the conversation."""

    def __init__(self, sessions: Sessions) -> None:
        super().__init__()
        self._sessions = sessions
        self._broken: dict[str, tuple[str | None, Exception]] = {}
        """By session, a call's id and the error in guarding it. Earlier middleware may have made a message of it."""

    def before_agent(self, state: Any, runtime: Any) -> None:
        finish(self._hear(state, blocks=True))

    async def abefore_agent(self, state: Any, runtime: Any) -> None:
        await self._hear(state, blocks=False)

    def wrap_model_call(self, request: ModelRequest[Any], handler: Any) -> ModelResponse[Any]:
        return finish(self._ask_model(request, _awaited(handler), blocks=True))

    async def awrap_model_call(self, request: ModelRequest[Any], handler: Any) -> ModelResponse[Any]:
        return await self._ask_model(request, handler, blocks=False)

    def after_model(self, state: Any, runtime: Any) -> dict[str, Any] | None:
        return finish(self._ask_person(state, blocks=True))

    async def aafter_model(self, state: Any, runtime: Any) -> dict[str, Any] | None:
        return await self._ask_person(state, blocks=False)

    def wrap_tool_call(self, request: ToolCallRequest, handler: Any) -> Any:
        return finish(self._call(request, _awaited(handler), blocks=True))

    async def awrap_tool_call(self, request: ToolCallRequest, handler: Any) -> Any:
        return await self._call(request, handler, blocks=False)

    async def _hear(self, state: Any, *, blocks: bool) -> None:
        guarded = await guarded_by(self._sessions, blocks=blocks)
        self._broken.pop(guarded.id, None)
        await guarded.hear(history_of(state["messages"]))

    async def _ask_model(self, request: ModelRequest[Any], handler: Any, *, blocks: bool) -> ModelResponse[Any]:
        guarded = await guarded_by(self._sessions, blocks=blocks)
        if broken := self._broken.pop(guarded.id, None):
            raise broken[1]
        model = under_guard(guarded.session, request.model, alone=False)
        answer: ModelResponse[Any] = await handler(
            request.override(model=model, tools=await offered(guarded, request.tools))
        )
        # A structured response that came as a tool call has not been checked as text.
        if answer.structured_response is not None and len(answer.result) > 1:
            await guarded.require_safe(text_of(answer.structured_response))
        return answer

    async def _ask_person(self, state: Any, *, blocks: bool) -> dict[str, Any] | None:
        answered = set()
        for message in reversed(state["messages"]):
            if isinstance(message, ToolMessage):
                answered.add(message.tool_call_id)
            elif isinstance(message, AIMessage):
                calls = [call for call in message.tool_calls if call["id"] not in answered]
                rejections = await ask_about_held(await guarded_by(self._sessions, blocks=blocks), calls)
                return {"messages": rejections} if rejections else None
        return None

    async def _call(self, request: ToolCallRequest, handler: Any, *, blocks: bool) -> Any:
        guarded = await guarded_by(self._sessions, blocks=blocks)
        call_id = request.tool_call["id"]
        if guarded.id in self._broken and self._broken[guarded.id][0] == call_id:
            # The host has resumed the run that the error ended.
            del self._broken[guarded.id]
        try:
            return await call_guarded(guarded, request, handler, messages_in(request.state))
        except GraphBubbleUp:
            raise
        except Exception as error:
            self._broken[guarded.id] = (call_id, error)
            raise
