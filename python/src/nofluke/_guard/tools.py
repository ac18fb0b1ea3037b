"""What goes into a tool, and what comes out of it, as the engine reads them."""

import inspect
import json
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping
from concurrent.futures import Future
from typing import Any, cast

from .._errors import InputError, ToolError

_UNFINISHED = (Awaitable, Future, Iterator, AsyncIterator)


def frozen(what: str, value: object) -> str:
    """Takes only JSON's own types: a rule that reads a date as text would not be checking what the tool gets."""
    try:
        return json.dumps(value, allow_nan=False)
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(f"{what} must be JSON data: {error}") from error


def takes_attempt(execute: Callable[..., Any]) -> bool:
    """`lambda args, tool=tool: …` does not, as its second parameter is its own."""
    if not callable(execute):
        raise InputError("session.call needs a function that runs the tool.")
    try:
        signature = inspect.signature(execute)
    except ValueError:
        return False
    second = [*signature.parameters.values(), None, None][1]
    takes = (
        second is not None
        and second.kind in (second.POSITIONAL_ONLY, second.POSITIONAL_OR_KEYWORD)
        and (second.default is second.empty or second.name == "attempt")
    )
    try:
        signature.bind(*[None] * (1 + takes))
    except TypeError as error:
        raise InputError(f"`execute` is called as execute(args) or execute(args, attempt): {error}") from None
    return takes


def success(result: object) -> Any:
    """The result as data. Raises for unfinished work, and for a failure in the form of an object."""
    if isinstance(result, _UNFINISHED):
        raise TypeError("`execute` must wait for the tool, and gave an awaitable, a future or an iterator")
    if isinstance(result, BaseException):
        raise result if isinstance(result, Exception) else ToolError(repr(result))
    # An MCP result has one of the flags, and LangChain's ToolMessage has the status.
    flagged = any(getattr(result, flag, None) is True for flag in ("isError", "is_error"))
    if flagged or (hasattr(result, "tool_call_id") and getattr(result, "status", None) == "error"):
        raise ToolError(str(getattr(result, "content", result)))
    return as_data(result)


def as_data(result: object) -> Any:
    """As in TypeScript, NaN becomes null. An object that Pydantic cannot write reaches the rules as its text."""
    try:
        return json.loads(json.dumps(_plain(result)), parse_constant=lambda _: None)
    except (TypeError, ValueError, RuntimeError) as error:
        raise InputError(f"The result is not JSON data: {error}") from error


def _plain(value: object) -> Any:
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, Mapping):
        return {_key(key): _plain(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(inner) for inner in value]
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    # To read it would use it up.
    if isinstance(value, _UNFINISHED):
        raise TypeError("it holds an awaitable, a future or an iterator")
    # A row of sqlite3 is no Mapping, and its text is only an address.
    if type(value).__module__ == "sqlite3" and hasattr(value, "keys"):
        return _plain(dict(cast(Any, value)))
    from pydantic_core import to_jsonable_python

    return to_jsonable_python(value, fallback=str)


def _key(key: object) -> object:
    plain = _plain(key)
    return str(key) if isinstance(plain, list | dict) else plain


def failure(error: BaseException) -> dict[str, Any]:
    wire: dict[str, Any] = {"message": str(error) or type(error).__name__}
    if isinstance(error, ToolError):
        committed = error.committed if isinstance(error.committed, bool) else "unknown"
        wire.update(retryable=error.retryable is True, committed=committed)
        if isinstance(error.retry_after_ms, int | float) and 0 <= error.retry_after_ms < 2**53:
            wire["retryAfterMs"] = error.retry_after_ms
    return wire
