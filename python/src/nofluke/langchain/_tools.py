"""LangChain's tools, with each call passed through a trial or a guard."""

import functools
import inspect
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

from langchain_core.messages import ToolMessage, convert_to_messages
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import BaseTool, ToolException
from langchain_core.tools import tool as make_tool
from langchain_core.tools.base import _get_runnable_config_param
from langchain_core.utils.function_calling import convert_to_openai_tool
from langgraph.errors import GraphBubbleUp, ParentCommand
from langgraph.prebuilt.tool_node import _get_all_injected_args, msg_content_output
from langgraph.types import Command

from .._errors import InputError, ToolError
from .._frameworks.call import Call, Intercept, finish
from .._frameworks.guarded import text_of
from .._frameworks.trial import declare, through_trial
from .._suite import Suite


class ToolFault(ToolError, ToolException):
    """A failure that the trial made. `handle_tool_error` takes it for the tool's own."""


@dataclass
class _Input:
    """A call's input, not yet validated."""

    given: str | dict[str, Any]
    call_id: str | None


@dataclass
class _Route:
    tool: BaseTool
    intercept: Intercept
    injected: frozenset[str]


class _ToolCall(Call):
    def __init__(self, route: _Route, sent: _Input, config: RunnableConfig, run_manager: Any, blocks: bool) -> None:
        tool, given = route.tool, sent.given
        if isinstance(given, str):
            args = {next(iter(tool.args), "input"): given}
        else:
            args = {key: value for key, value in given.items() if key not in route.injected}
        super().__init__(tool.name, args, sent.call_id)
        self.blocks = blocks
        self._failed_by_value = False
        self._route, self._given, self._config, self._run_manager = route, given, config, run_manager

    async def run(self, args: Any) -> Any:
        tool, given = self._route.tool, self._given
        if isinstance(given, str):
            given = next(iter(args.values()))
        else:
            given = {**args, **{key: value for key, value in given.items() if key in self._route.injected}}
        self.invalid = True
        positional, named = tool._to_args_and_kwargs(given, self.call_id)
        self.invalid = False
        method = tool._run if self.blocks or type(tool)._arun is BaseTool._arun else tool._arun
        if "run_manager" in inspect.signature(method).parameters:
            named["run_manager"] = self._run_manager
        if config_name := _get_runnable_config_param(method):
            named[config_name] = self._config
        return tool._run(*positional, **named) if self.blocks else await tool._arun(*positional, **named)

    def data_of(self, value: Any) -> Any:
        content = value[0] if self._is_pair(value) else value
        if not _is_update(content):
            return content
        message = _message_in(content, self.call_id)
        if message is not None and message.status == "error":
            self._failed_by_value = True
            raise ToolError(message.text)
        return "" if message is None else message.content

    def with_data(self, value: Any, data: Any) -> Any:
        content, artifact = value if self._is_pair(value) else (value, None)
        return self._paired(_rewritten(content, self.call_id, data) if _is_update(content) else data, artifact)

    def fail(self, error: ToolError, own: BaseException | None) -> Any:
        if self.invalid or self._failed_by_value:
            return self.tell(str(error), own)
        if own is not None and not isinstance(own, ToolException):
            raise error
        raise ToolFault(
            str(error), retryable=error.retryable, retry_after_ms=error.retry_after_ms, committed=error.committed
        )

    def tell(self, reason: str, own: BaseException | None) -> Any:
        if self.call_id is None:
            raise ToolFault(reason)
        return self._paired(failure(self.name, self.call_id, reason), None)

    async def worded(self, error: Exception) -> str | None:
        tool = self._route.tool
        handler: Any = None
        if self.invalid:
            handler = tool.handle_validation_error
        elif isinstance(error, ToolException):
            handler = tool.handle_tool_error
        if callable(handler):
            return text_of(handler(error))
        if self.invalid and not isinstance(handler, str) and hasattr(error, "errors"):
            # Pydantic's own text quotes the input, which holds the injected state.
            return "; ".join(f"{'.'.join(map(str, one['loc']))}: {one['msg']}" for one in error.errors())
        return handler if isinstance(handler, str) else None

    def pauses(self, error: BaseException) -> bool:
        return isinstance(error, GraphBubbleUp)

    def hands_over(self, error: BaseException) -> bool:
        return isinstance(error, ParentCommand)

    def _is_pair(self, value: Any) -> bool:
        has_artifact = self._route.tool.response_format == "content_and_artifact"
        return has_artifact and isinstance(value, tuple) and len(value) == 2

    def _paired(self, content: Any, artifact: Any) -> Any:
        return (content, artifact) if self._route.tool.response_format == "content_and_artifact" else content


def failure(name: str, call_id: str | None, reason: str) -> ToolMessage:
    return ToolMessage(reason, name=name, tool_call_id=call_id or "", status="error")


def _is_update(value: Any) -> bool:
    parts = value if isinstance(value, list) else [value]
    return bool(parts) and all(isinstance(part, ToolMessage | Command) for part in parts)


def _answers(value: Any, call_id: str | None) -> bool:
    if isinstance(value, ToolMessage):
        return call_id in (None, value.tool_call_id)
    return isinstance(value, dict) and call_id is not None and value.get("tool_call_id") == call_id


def _message_in(value: Any, call_id: str | None) -> ToolMessage | None:
    """The call's answer, which a Command may hold under any key of its update."""
    if _answers(value, call_id):
        message = convert_to_messages([value])[0]
        return message if isinstance(message, ToolMessage) else None
    if isinstance(value, Command):
        return _message_in(value.update, call_id)
    parts = value.values() if isinstance(value, dict) else value if isinstance(value, list | tuple) else ()
    return next((found for part in parts if (found := _message_in(part, call_id)) is not None), None)


def _rewritten(value: Any, call_id: str | None, data: Any) -> Any:
    if _answers(value, call_id):
        return convert_to_messages([value])[0].model_copy(update={"content": msg_content_output(data)})
    if isinstance(value, Command):
        return replace(value, update=_rewritten(value.update, call_id, data))
    if type(value) is dict:
        return {key: _rewritten(part, call_id, data) for key, part in value.items()}
    if type(value) in (list, tuple):
        return type(value)(_rewritten(part, call_id, data) for part in value)
    return value


@functools.cache
def _intercepting(kind: type[BaseTool]) -> type[BaseTool]:
    """Validation is put off until `_run`, so `BaseTool.run` still does the callbacks, handlers and formatting."""

    class Intercepting(kind):  # type: ignore[valid-type,misc]
        def get_input_schema(self, config: RunnableConfig | None = None) -> Any:
            return _route_of(self).tool.get_input_schema(config)

        @property
        def _injected_args_keys(self) -> frozenset[str]:
            return _route_of(self).tool._injected_args_keys

        def _to_args_and_kwargs(self, tool_input: str | dict[str, Any], tool_call_id: str | None) -> Any:
            return (_Input(tool_input, tool_call_id),), {}

        def _run(self, sent: _Input, config: RunnableConfig, run_manager: Any = None) -> Any:
            route = _route_of(self)
            return finish(route.intercept(_ToolCall(route, sent, config, run_manager, blocks=True)))

        async def _arun(self, sent: _Input, config: RunnableConfig, run_manager: Any = None) -> Any:
            route = _route_of(self)
            return await route.intercept(_ToolCall(route, sent, config, run_manager, blocks=False))

    Intercepting.__name__ = kind.__name__
    return Intercepting


_ROUTE = "_nofluke_route"


def _route_of(tool: BaseTool) -> _Route:
    route: _Route = tool.__dict__[_ROUTE]
    return route


def intercepted(tool: BaseTool, intercept: Intercept) -> BaseTool:
    """A copy of the tool, of a subclass of its own class."""
    copy = tool.model_copy()
    if _ROUTE in tool.__dict__:
        injected = _route_of(tool).injected
    else:
        object.__setattr__(copy, "__class__", _intercepting(type(tool)))
        found = _get_all_injected_args(tool)
        injected = frozenset({*found.all_injected_keys, *found.state, *filter(None, [found.store, found.runtime])})
        injected |= tool._injected_args_keys
    copy.__dict__[_ROUTE] = _Route(tool, intercept, injected)
    return copy


def wrap_tools(suite: Suite, tools: Iterable[BaseTool | Callable[..., Any]]) -> list[BaseTool]:
    """Declares the tools to the suite, and gives copies whose calls go through the trial that is running, if any."""
    if isinstance(tools, BaseTool) or not isinstance(tools, Iterable):
        raise InputError(f"wrap_tools needs a list of tools, and was given a {type(tools).__name__}.")
    wrapped = []
    for given in tools:
        if not isinstance(given, BaseTool) and not callable(given):
            raise InputError(
                f"wrap_tools cannot wrap {given!r}: it is not a LangChain tool or a function. "
                "Give a provider's own tool to the agent as it is."
            )
        tool = given if isinstance(given, BaseTool) else make_tool(given)
        declare(suite, tool.name, tool.description, convert_to_openai_tool(tool)["function"]["parameters"])
        is_wrapped = _ROUTE in tool.__dict__ and _route_of(tool).intercept is through_trial
        wrapped.append(tool if is_wrapped else intercepted(tool, through_trial))
    return wrapped
