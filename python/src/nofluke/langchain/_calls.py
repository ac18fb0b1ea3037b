"""A ToolNode's call, under the guard."""

from collections.abc import Awaitable, Callable
from typing import Any

from langchain_core.messages import BaseMessage, ToolMessage
from langgraph.errors import GraphBubbleUp
from langgraph.prebuilt.tool_node import ToolCallRequest

from .._frameworks.call import Call
from .._frameworks.guarded import Guarded, cannot_guard
from ._tools import failure, intercepted


def messages_in(state: Any, key: str = "messages") -> list[BaseMessage]:
    found = (
        state if isinstance(state, list) else state.get(key) if isinstance(state, dict) else getattr(state, key, None)
    )
    return [one for one in found or [] if isinstance(one, BaseMessage)]


async def call_guarded(
    guarded: Guarded,
    request: ToolCallRequest,
    handler: Callable[[ToolCallRequest], Awaitable[Any]],
    history: list[BaseMessage],
) -> Any:
    """Whatever this raises, other than LangGraph's own signals, must end the run."""
    name, call_id = request.tool_call["name"], request.tool_call["id"]
    tool = request.tool
    if tool is None:
        return failure(name, call_id, await guarded.refuse(name, request.tool_call["args"], call_id))

    # Some providers name every call `call_0`. A model that has read the result of that id makes a new call with it.
    is_new = any(isinstance(one, ToolMessage) and one.tool_call_id == call_id for one in history)
    reached = False
    broken: list[Exception] = []

    async def intercept(call: Call) -> Any:
        nonlocal reached
        reached = True
        try:
            # An async graph runs a sync tool in a thread.
            return await guarded.where(blocks=call.blocks).call(call, is_new=is_new, is_reply=tool.return_direct)
        except GraphBubbleUp:
            raise
        except Exception as error:
            broken.append(error)
            raise

    try:
        output = await handler(request.override(tool=intercepted(tool, intercept)))
    except Exception:
        if not broken:
            raise
    # The node's `handle_tool_errors` may have made a message of it.
    if broken:
        raise broken[0]
    if not reached:
        raise cannot_guard(f'"{name}", which later middleware replaced or answered', "Put the guard last.")
    return output
