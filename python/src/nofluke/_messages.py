"""The objects in which SDKs and frameworks hold a conversation, as the JSON that the engine reads."""

import dataclasses
import math
from collections import deque
from collections.abc import Iterable, Mapping
from typing import Any

from ._errors import InputError

#: How a run's result, in OpenAI Agents and in Pydantic AI, gives its whole conversation.
_WHOLE = ("to_input_list", "all_messages")


def record_of(messages: object) -> dict[str, Any]:
    """Takes a list of messages, a framework's result, or a record such as LangGraph's state."""
    whole = next((getattr(messages, name) for name in _WHOLE if hasattr(type(messages), name)), None)
    if whole:
        messages = whole()
    if isinstance(messages, Mapping):
        record = dict(messages)
        if isinstance(record.get("messages"), list | tuple):
            record["messages"] = _messages(record["messages"])
        return dict(plain(record))
    if isinstance(messages, str | bytes) or _is_model(messages) or not isinstance(messages, Iterable):
        advice = " For a file, use nofluke.evaluate(runs=...)." if isinstance(messages, str) else ""
        raise InputError(f"grade takes a list of messages, but got {type(messages).__name__}.{advice}")
    return {"messages": plain(_messages(messages))}


def _messages(messages: Iterable[object]) -> list[object]:
    read = [_message(message, number) for number, message in enumerate(messages, 1)]
    if not read:
        raise InputError("There is no message to grade: the list is empty, or its iterator was used up.")
    return read


def _message(message: Any, number: int) -> object:
    if hasattr(type(message), "to_input_item"):
        return message.to_input_item()
    if isinstance(message, tuple) and len(message) == 2 and isinstance(message[0], str):
        return {"role": message[0], "content": message[1]}
    if isinstance(message, Mapping) or _is_model(message):
        return message
    raise InputError(f"Message {number} is of the type {type(message).__name__}. Give a dict, or an SDK's message.")


def _is_model(value: object) -> bool:
    return hasattr(type(value), "model_dump") or dataclasses.is_dataclass(type(value))


def plain(value: object) -> Any:
    try:
        return _plain(value)
    except RecursionError:
        raise InputError("The messages hold themselves, or are nested too deeply.") from None


def _plain(value: Any) -> Any:
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, Mapping):
        return {key if isinstance(key, str) else str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | deque):
        return [_plain(item) for item in value]
    if hasattr(type(value), "model_dump"):
        # The SDKs build their objects without validation, so a field may hold another type than it declares.
        return _plain(value.model_dump(by_alias=True, warnings=False))
    if dataclasses.is_dataclass(type(value)):
        return {field.name: _plain(getattr(value, field.name)) for field in dataclasses.fields(value)}
    from pydantic_core import to_jsonable_python

    # A tool may give any object, of which a model sees the text.
    return to_jsonable_python(value, bytes_mode="base64", fallback=str)
