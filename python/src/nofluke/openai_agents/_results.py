"""A run's result as a turn's answer, and the next turn's input."""

from itertools import groupby
from typing import Any

from agents import RunResultStreaming, TResponseInputItem, Usage
from agents.result import RunResultBase

from .._errors import InputError
from .._frameworks.call import as_data
from .._frameworks.trial import AnyTurn, earlier, keep, spoken

_HALVES = ("function_call", "function_call_output")


def input_items(turn: AnyTurn) -> list[TResponseInputItem]:
    """The conversation, with the calls of earlier turns, up to and with what the user has just said."""
    before: list[Any] = earlier(turn, "openai_agents") or spoken(turn)
    return [*before, {"role": "user", "content": turn.input}]


def answer_of(turn: AnyTurn, result: Any) -> Any:
    if not isinstance(result, RunResultBase):
        return result
    if isinstance(result, RunResultStreaming) and not result.is_complete:
        raise InputError("The agent returned a streamed run that has not ended. Read its `stream_events()` first.")
    items = [
        (as_data(item.to_input_item()), item.agent.model)
        for item in result.new_items
        if item.type != "tool_approval_item"
    ]
    made, responses = items, result.raw_responses
    seen = [[one.response_id, as_data(one.output)] for one in responses]
    # A run that goes on from an earlier turn's pause holds that turn's items too.
    old_items, old_seen = earlier(turn, "openai_agents.paused") or ([], [])
    if old_seen and seen[: len(old_seen)] == old_seen:
        made, responses = [one for one in items if one[0] not in old_items], responses[len(old_seen) :]
    is_paused = bool(getattr(result, "interruptions", None))
    keep(turn, "openai_agents.paused", [[item for item, _ in items], seen] if is_paused else [])
    history = [*input_items(turn), *(item for item, _ in made)] if made is items else result.to_input_list()
    keep(turn, "openai_agents", history)

    answer: dict[str, Any] = {"messages": _transcript(made, [one.usage for one in responses])}
    # A structured output is read from the last message, which is then the reply as it stands.
    is_told = not isinstance(result.final_output, str) and made and made[-1][0].get("role") == "assistant"
    return answer if result.final_output is None or is_told else {**answer, "output": as_data(result.final_output)}


def _transcript(made: list[tuple[Any, Any]], usages: list[Usage]) -> list[Any]:
    """Each answer of the model becomes a chat message, since an item has no place for the model or its usage."""
    # A call that waits for approval has not been made. The trial records it in the turn in which it runs.
    whole = set.intersection(*({item["call_id"] for item, _ in made if item.get("type") == kind} for kind in _HALVES))
    messages: list[Any] = []
    answers: list[dict[str, Any]] = []
    for is_result, group in groupby(made, lambda one: one[0].get("type", "").endswith("_output")):
        pairs = list(group)
        items = [item for item, _ in pairs if item.get("type") not in _HALVES or item["call_id"] in whole]
        if is_result:
            messages += items
            continue
        model = getattr(pairs[0][1], "model", pairs[0][1])
        answers.append(_chat_message(items) | ({"model": model} if isinstance(model, str) else {}))
        messages += [item for item in items if item.get("type") not in ("message", "function_call", "reasoning")]
        messages.append(answers[-1])
    for at, usage in enumerate(usages if answers else []):
        if usage.input_tokens or usage.output_tokens:
            # Answers with no result between them, as when one is empty, are one message.
            _add_usage(answers[min(at, len(answers) - 1)].setdefault("usage", {}), usage)
    return messages


def _chat_message(items: list[Any]) -> dict[str, Any]:
    def of(kind: str) -> list[Any]:
        return [item for item in items if item.get("type") == kind]

    text = "".join(part.get("text") or part.get("refusal") or "" for item in of("message") for part in item["content"])
    thoughts = [part["text"] for item in of("reasoning") for part in item.get("summary") or item.get("content") or []]
    calls = [
        {"id": item["call_id"], "type": "function", "function": {"name": item["name"], "arguments": item["arguments"]}}
        for item in of("function_call")
    ]
    return {"role": "assistant", "content": text or None, "tool_calls": calls, "reasoning": "\n".join(thoughts) or None}


def _add_usage(total: dict[str, int], usage: Usage) -> None:
    for key, count in {
        "input_tokens": usage.input_tokens,
        "output_tokens": usage.output_tokens,
        "cached_tokens": usage.input_tokens_details.cached_tokens,
        "reasoning_tokens": usage.output_tokens_details.reasoning_tokens,
    }.items():
        total[key] = total.get(key, 0) + count
