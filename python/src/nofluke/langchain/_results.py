"""What a graph returns, as a turn's answer, and the next turn's messages."""

from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolMessage, convert_to_messages

from .._frameworks.call import as_data
from .._frameworks.trial import AnyTurn, earlier, keep, spoken


def messages(turn: AnyTurn) -> list[BaseMessage]:
    """The conversation, with the calls of earlier turns, up to and with what the user has just said."""
    return [*(earlier(turn, "langchain") or convert_to_messages(spoken(turn))), HumanMessage(turn.input)]


def answer_of(turn: AnyTurn, value: Any) -> Any:
    """Takes a message, a list of them or a graph's state. Any other value is given back."""
    state = value.value if type(value).__name__ == "GraphOutput" else value
    if isinstance(state, BaseMessage | list | tuple):
        state = {"messages": [state] if isinstance(state, BaseMessage) else state}

    def field(key: str) -> Any:
        return state.get(key) if isinstance(state, dict) else getattr(state, key, None)

    given = field("messages")
    if not isinstance(given, list | tuple) or not any(isinstance(one, BaseMessage) for one in given):
        return value
    told = convert_to_messages(given)
    before = earlier(turn, "langchain") or []
    # A graph gives ids to the messages that have none, and a scripted model may use one id twice.
    known = {(one.id, one.text) for one in before if one.id}
    new = [one for one in told if (one.id, one.text) not in known and not any(one is old for old in before)]
    # The agent adds its own system prompt in each turn.
    said = [one for one in new if one.type != "system"]
    has_input = any(isinstance(one, HumanMessage) for one in new)
    keep(turn, "langchain", [*before, *said] if has_input else [*messages(turn), *said])

    answer: dict[str, Any] = {"messages": _whole_calls(new)}
    answer |= {key: field(key) for key in ("usage", "model", "cost") if _is_ours(key, field(key))}
    output = field("structured_response") if field("output") is None else field("output")
    if output is None and new and isinstance(new[-1], ToolMessage) and not _is_paused(value):
        # The run ended with a `return_direct` tool.
        output = new[-1].text
    return answer if output is None else {**answer, "output": as_data(output)}


def _is_ours(key: str, value: Any) -> bool:
    """A graph's state may use these names for anything."""
    if key == "usage":
        return isinstance(value, dict) and {"input", "output"} <= value.keys()
    return isinstance(value, str if key == "model" else (int, float))


def _is_paused(value: Any) -> bool:
    return bool(value.get("__interrupt__") if isinstance(value, dict) else getattr(value, "interrupts", None))


def _whole_calls(new: list[BaseMessage]) -> list[Any]:
    """A call that waits for approval has not been made. The trial records it in the turn in which it runs."""
    answered = {one.tool_call_id for one in new if isinstance(one, ToolMessage)}
    made = {
        call["id"] for one in new if isinstance(one, AIMessage) for call in (*one.tool_calls, *one.invalid_tool_calls)
    }
    dumps = []
    for one in new:
        if isinstance(one, ToolMessage) and one.tool_call_id not in made:
            continue
        if isinstance(one, AIMessage) and any(call["id"] not in answered for call in one.tool_calls):
            calls = [call for call in one.tool_calls if call["id"] in answered]
            one = one.model_copy(update={"tool_calls": calls, "content": str(one.text), "additional_kwargs": {}})
        dumps.append(as_data(one.model_dump(exclude={"artifact"})))
    return dumps
