"""What the engine is told of an exception in a user's code."""

import ast
import contextlib
import functools
import linecache
import os
import reprlib
import traceback
from collections.abc import Iterator
from types import FrameType
from typing import Any

from .._errors import Outage, ToolError, to_wire

PACKAGE = os.path.dirname(os.path.dirname(__file__)) + os.sep

#: The classes of the OpenAI and Anthropic SDKs, which the frameworks pass on or give as a cause.
_SDK_OUTAGES = {"RateLimitError", "InternalServerError", "APIConnectionError", "AuthenticationError"}


class Stopped(BaseException):
    """Ends the code of a trial that is over. `except Exception` does not catch it."""


def failure_of(error: BaseException, role: str) -> dict[str, Any]:
    wire = to_wire(error) | {"traceback": traceback_of(error)}
    name = type(error).__name__
    is_pytests = type(error).__module__ in ("builtins", "_pytest.outcomes")
    if is_pytests and name in ("Skipped", "XFailed"):
        wire.update(kind="outage", message=f"The code skipped this trial: {error}")
    elif is_pytests and name == "Failed":
        wire["kind"] = "assertion"
    elif isinstance(error, AssertionError):
        wire["message"] = str(error) or _failed_assert(error)
    elif isinstance(error, SystemExit):
        wire["message"] = f"The code called sys.exit({'' if error.code is None else repr(error.code)})."
    elif wire["kind"] == "other" and str(error) and (role != "tool" or isinstance(error, KeyError)):
        # A tool's own words are what its agent reads.
        wire["message"] = f"{name}: {error}"
    if role == "turn" and _is_model_outage(error):
        wire["kind"] = "outage"
    return wire


def traceback_of(error: BaseException) -> str:
    """As Python prints it, without nofluke's frames."""
    whole = traceback.TracebackException.from_exception(error)
    waiting = [whole]
    for one in waiting:
        one.stack[:] = [frame for frame in one.stack if not frame.filename.startswith((PACKAGE, "<frozen importlib"))]
        waiting += filter(None, [one.__cause__, one.__context__, *(getattr(one, "exceptions", None) or [])])
    return "".join(whole.format())


def _is_model_outage(error: BaseException | None, depth: int = 0) -> bool:
    if error is None or depth > 8:
        return False
    if isinstance(error, ToolError) and isinstance(error.__cause__, ToolError):
        # The tool chose to fail.
        return False
    sdk = {kind.__name__ for kind in type(error).__mro__ if kind.__module__.split(".")[0] in ("openai", "anthropic")}
    if isinstance(error, Outage) or sdk & _SDK_OUTAGES or (sdk and getattr(error, "status_code", 0) >= 500):
        return True
    group = error.exceptions if type(error).__name__ == "ExceptionGroup" else []  # type: ignore[attr-defined]
    if group:
        return all(_is_model_outage(one, depth + 1) for one in group)
    return _is_model_outage(error.__cause__, depth + 1)


def _failed_assert(error: AssertionError) -> str:
    """Outside pytest a bare assert has no message. This gives its source, and the values that it read."""
    frame, line = list(traceback.walk_tb(error.__traceback__))[-1]
    source = "".join(linecache.getlines(frame.f_code.co_filename))
    node = next((one for one in _asserts_in(source) if one.lineno <= line <= (one.end_lineno or 0)), None)
    if not node:
        return linecache.getline(frame.f_code.co_filename, line).strip() or "An assertion failed."
    values = ", ".join(dict.fromkeys(_values_in(node.test, frame)))
    return f"assert {ast.unparse(node.test)}{values and f', where {values}'}"


@functools.lru_cache(16)
def _asserts_in(source: str) -> list[ast.Assert]:
    try:
        return [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Assert)]
    except SyntaxError:
        return []


_SHORT = reprlib.Repr()
_SHORT.maxstring = _SHORT.maxother = 200
_SHORT.maxlevel, _SHORT.maxdict, _SHORT.maxlist = 3, 8, 8


def _values_in(node: ast.AST, frame: FrameType) -> Iterator[str]:
    """Only look-ups are made again, since a call might change something."""
    calls = [one for one in ast.walk(node) if isinstance(one, ast.Call | ast.Await | ast.NamedExpr)]
    is_pure = all(isinstance(one, ast.Call) and _only_reads(one.func) for one in calls)
    if is_pure and isinstance(node, ast.Name | ast.Attribute | ast.Subscript | ast.Call):
        # A name of a comprehension is gone, and a part after `and` may never have been valid.
        with contextlib.suppress(Exception):
            value = eval(ast.unparse(node), {**frame.f_globals, **frame.f_locals})
            if not callable(value):
                yield f"{ast.unparse(node)} is {_SHORT.repr(value)}"
    elif not isinstance(node, ast.GeneratorExp | ast.ListComp | ast.SetComp | ast.DictComp | ast.Lambda):
        for child in ast.iter_child_nodes(node):
            yield from _values_in(child, frame)
    else:
        for loop in getattr(node, "generators", [])[:1]:
            yield from _values_in(loop.iter, frame)


def _only_reads(function: ast.expr) -> bool:
    return isinstance(function, ast.Name) and function.id == "len"
