"""A run's result as a turn's answer, and the next turn's history."""

from dataclasses import replace
from typing import Any

from pydantic_ai import AgentRunResult, DeferredToolRequests
from pydantic_ai.messages import (
    ModelMessage,
    ModelMessagesTypeAdapter,
    ModelRequest,
    ModelResponse,
    TextPart,
    ToolCallPart,
    ToolReturnPart,
    UserPromptPart,
)
from pydantic_ai.result import StreamedRunResult

from .._errors import InputError
from .._frameworks.call import as_data
from .._frameworks.trial import AnyTurn, earlier, keep, spoken


def message_history(turn: AnyTurn) -> list[ModelMessage]:
    """The conversation before this turn, with its calls."""
    return [*(earlier(turn, "pydantic_ai") or map(_message, spoken(turn)))]


def _message(said: dict[str, str]) -> ModelMessage:
    if said["role"] == "user":
        return ModelRequest([UserPromptPart(said["content"])])
    return ModelResponse([TextPart(said["content"])])


def answer_of(turn: AnyTurn, result: Any) -> Any:
    if not isinstance(result, AgentRunResult | StreamedRunResult):
        return result
    if isinstance(result, StreamedRunResult) and not result.is_complete:
        raise InputError("The agent returned a streamed run that has not ended. Read its output first.")
    before, told = earlier(turn, "pydantic_ai") or [], result.all_messages()
    # `new_messages()` lacks the first part of a turn that paused and went on.
    known = {_identity(one) for one in before}
    new = [one for one in told if _identity(one) not in known]
    keep(turn, "pydantic_ai", [*before, *new])
    answer = {"messages": as_data(ModelMessagesTypeAdapter.dump_python(_whole_calls(new), mode="json"))}
    output = getattr(result, "output", None)
    if output is None or isinstance(output, DeferredToolRequests) or _is_told(output, new):
        return answer
    return {**answer, "output": as_data(output)}


def _identity(message: ModelMessage) -> Any:
    return message.kind, message.timestamp, message.run_id


def _is_told(output: Any, messages: list[ModelMessage]) -> bool:
    """The reader takes the last text, or a call of `final_result`, for the reply."""
    last = next((one for one in reversed(messages) if isinstance(one, ModelResponse)), None)
    if last is None or isinstance(output, str):
        return False
    return not last.tool_calls or any(call.tool_name.startswith("final_result") for call in last.tool_calls)


def _whole_calls(messages: list[ModelMessage]) -> list[ModelMessage]:
    """A call that waits for approval has not been made. The trial records it in the turn in which it runs."""
    parts = [part for message in messages for part in message.parts]
    made = {part.tool_call_id for part in parts if isinstance(part, ToolCallPart)}
    whole = made & {getattr(part, "tool_call_id", None) for part in parts if not isinstance(part, ToolCallPart)}

    def is_kept(part: Any) -> bool:
        return not isinstance(part, ToolCallPart | ToolReturnPart) or part.tool_call_id in whole

    return [replace(message, parts=list(filter(is_kept, message.parts))) for message in messages]  # type: ignore[arg-type]
