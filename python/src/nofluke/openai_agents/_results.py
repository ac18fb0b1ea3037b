"""A run's result as a turn's answer, and the next turn's input."""

from typing import Any

from agents import RunResultStreaming, TResponseInputItem
from agents.result import RunResultBase

from .._errors import InputError
from .._frameworks.call import as_data
from .._frameworks.trial import AnyTurn, earlier, keep, spoken


def input_items(turn: AnyTurn) -> list[TResponseInputItem]:
    """The conversation, with the calls of earlier turns, up to and with what the user has just said."""
    before: list[Any] = earlier(turn, "openai_agents") or spoken(turn)
    return [*before, {"role": "user", "content": turn.input}]


def answer_of(turn: AnyTurn, result: Any) -> Any:
    if not isinstance(result, RunResultBase):
        return result
    if isinstance(result, RunResultStreaming) and not result.is_complete:
        raise InputError("The agent returned a streamed run that has not ended. Read its `stream_events()` first.")
    items: list[Any] = as_data([item.to_input_item() for item in result.new_items if item.type != "tool_approval_item"])
    responses = [(response.response_id, as_data(response.output), response.usage) for response in result.raw_responses]
    made, spent = items, responses
    # A run that goes on from an earlier turn's pause holds that turn's items too.
    if paused := earlier(turn, "openai_agents.paused"):
        old_items, old_responses = paused
        if [one[:2] for one in responses[: len(old_responses)]] == [one[:2] for one in old_responses]:
            made, spent = [one for one in items if one not in old_items], responses[len(old_responses) :]
    keep(turn, "openai_agents.paused", [items, responses] if getattr(result, "interruptions", None) else [])
    keep(turn, "openai_agents", [*input_items(turn), *made] if made is items else result.to_input_list())

    answer: dict[str, Any] = {"messages": _whole_calls(made)}
    usages = [usage for _, _, usage in spent]
    if any(usage.input_tokens or usage.output_tokens for usage in usages):
        answer["usage"] = {
            "input": sum(usage.input_tokens for usage in usages),
            "output": sum(usage.output_tokens for usage in usages),
            "cached": sum(usage.input_tokens_details.cached_tokens for usage in usages),
            "reasoning": sum(usage.output_tokens_details.reasoning_tokens for usage in usages),
        }
    model = result.last_agent.model
    if isinstance(name := getattr(model, "model", model), str):
        answer["model"] = name
    if result.final_output is not None and not _is_last_text(result.final_output, made):
        answer["output"] = as_data(result.final_output)
    return answer


def _is_last_text(output: Any, items: list[Any]) -> bool:
    """A structured output is read from the last message, which is then the reply as it stands."""
    return not isinstance(output, str) and bool(items) and items[-1].get("role") == "assistant"


def _whole_calls(items: list[Any]) -> list[Any]:
    """A call that waits for approval has not been made. The trial records it in the turn in which it runs."""
    halves = [{one["call_id"] for one in items if one.get("type") == kind} for kind in _HALVES]
    return [one for one in items if one.get("type") not in _HALVES or all(one["call_id"] in ids for ids in halves)]


_HALVES = ("function_call", "function_call_output")
