"""The SDK's function tools, with each call passed through a trial or a guard."""

import copy
import functools
import json
from collections.abc import Awaitable, Callable, Iterable
from typing import Any

from agents import FunctionTool, ModelBehaviorError, ToolOutputText
from agents.tool import _FailureHandlingFunctionToolInvoker

from .._errors import InputError, ToolError
from .._frameworks.call import Call
from .._frameworks.trial import declare, through_trial
from .._suite import Suite

Invoke = Callable[[Any, str], Awaitable[Any]]


def parse_arguments(text: str) -> Any:
    """Text that is not JSON is recorded as it is."""
    try:
        return json.loads(text or "{}", parse_constant=str)
    except ValueError:
        return text


class ToolCall(Call):
    """`invoke` raises where the tool does."""

    def __init__(self, tool: FunctionTool, invoke: Invoke, context: Any, text: str) -> None:
        super().__init__(tool.name, parse_arguments(text), getattr(context, "tool_call_id", None))
        self.tool, self.context = tool, context
        self._invoke, self._text = invoke, text

    async def run(self, args: Any) -> Any:
        text = self._text if args == self.args else json.dumps(args)
        if text != self._text and hasattr(self.context, "_function_tool_arguments"):
            # The SDK validated the arguments from before a rename, to ask `needs_approval`.
            self.context._function_tool_arguments = None
        try:
            return await self._invoke(self.context, text)
        except ModelBehaviorError:
            # The same kind of error comes from an agent that the tool ran, when it may have done its work.
            self.invalid = self._is_refused(text)
            raise

    def _is_refused(self, text: str) -> bool:
        invoker = self.tool.on_invoke_tool
        if not isinstance(invoker, _FailureHandlingFunctionToolInvoker):
            return False
        try:
            prepared = invoker.prepare_arguments(text, self.name)
            # Its owner validates in full, where preparing leaves out a schema that holds the user's own validators.
            if prepared is not None:
                prepared.owner(text, self.name)  # type: ignore[operator]
        except ModelBehaviorError:
            return True
        return False

    def data_of(self, value: Any) -> Any:
        if isinstance(value, ToolOutputText):
            return value.text
        is_text = isinstance(value, dict) and value.keys() == {"type", "text"} and value["type"] == "text"
        return value["text"] if is_text else value

    def fail(self, error: ToolError, own: BaseException | None) -> Any:
        raise error

    def tell(self, reason: str, own: BaseException | None) -> Any:
        return reason


def _wrap(tool: FunctionTool) -> FunctionTool:
    wrapped = copy.copy(tool)
    handling = wrapped.on_invoke_tool
    # Beneath the SDK's handler, an exception is still one, and a fault meets `failure_error_function`.
    holder, key = (
        (handling, "_invoke_tool_impl")
        if isinstance(handling, _FailureHandlingFunctionToolInvoker)
        else (wrapped, "on_invoke_tool")
    )
    inner = getattr(holder, key)
    if getattr(inner, "_nofluke", False):
        return tool

    @functools.wraps(inner)
    async def invoke(context: Any, text: str) -> Any:
        return await through_trial(ToolCall(tool, inner, context, text))

    invoke.__dict__["_nofluke"] = True
    setattr(holder, key, invoke)
    return wrapped


def wrap_tools(suite: Suite, tools: Iterable[FunctionTool]) -> list[Any]:
    """Declares the tools to the suite, and gives copies whose calls go through the trial that is running, if any."""
    if not isinstance(tools, Iterable):
        raise InputError(f"wrap_tools needs a list of tools, and was given a {type(tools).__name__}.")
    wrapped = []
    for tool in tools:
        if not isinstance(tool, FunctionTool):
            name = getattr(tool, "name", None) or getattr(tool, "__name__", repr(tool))
            raise InputError(
                f'wrap_tools cannot wrap "{name}": it is not a FunctionTool. Decorate a function with @function_tool, '
                "and give a hosted tool to the agent as it is."
            )
        declare(suite, tool.name, tool.description, tool.params_json_schema)
        wrapped.append(_wrap(tool))
    return wrapped
