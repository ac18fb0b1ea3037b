"""Pydantic AI's tools, with each call passed through a trial."""

import copy
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any, TypeVar, overload

from pydantic_ai import Agent, RunContext, Tool
from pydantic_ai.toolsets import (
    AbstractToolset,
    CombinedToolset,
    FunctionToolset,
    PrefixedToolset,
    RenamedToolset,
    WrapperToolset,
)

from .._errors import InputError
from .._frameworks.trial import declare, through_trial
from .._suite import Suite, current_turn
from ._call import ToolCall, noting_refusals

Holder = TypeVar("Holder", bound=Agent[Any, Any] | AbstractToolset[Any])


@overload
def wrap_tools(suite: Suite, tools: Holder) -> Holder: ...
@overload
def wrap_tools(suite: Suite, tools: Iterable[Tool[Any] | Callable[..., Any]]) -> list[Tool[Any]]: ...
def wrap_tools(suite: Suite, tools: Any) -> Any:
    """Declares the tools to the suite, and gives copies whose calls go through the trial that is running, if any.

    It takes a list of tools and functions, or a toolset. Given an agent, it wraps its function tools in place.
    """
    if isinstance(tools, Agent):
        for toolset in tools.toolsets:
            _wrap_toolset(suite, toolset, lambda name: name, in_place=True)
        return tools
    if isinstance(tools, AbstractToolset):
        return _wrap_toolset(suite, tools, lambda name: name, in_place=False)
    if not isinstance(tools, Iterable):
        raise InputError(
            f"wrap_tools needs a list of tools, a toolset or an agent, and was given a {type(tools).__name__}."
        )
    wrapped = []
    for given in tools:
        if not isinstance(given, Tool) and not callable(given):
            raise InputError(
                f"wrap_tools cannot wrap {given!r}: it is not a Tool or a function. Give a toolset by itself."
            )
        tool = given if isinstance(given, Tool) else Tool(given)
        wrapped.append(_wrap(suite, tool, tool.name))
    return wrapped


def _wrap_toolset(suite: Suite, toolset: Any, named: Callable[[str], str], *, in_place: bool) -> Any:
    """`named` gives the name that the model sees."""
    if isinstance(toolset, FunctionToolset):
        twin = toolset if in_place else copy.copy(toolset)
        twin.tools = {name: _wrap(suite, tool, named(name)) for name, tool in toolset.tools.items()}
        return twin
    if isinstance(toolset, CombinedToolset):
        return replace(
            toolset, toolsets=[_wrap_toolset(suite, one, named, in_place=in_place) for one in toolset.toolsets]
        )
    if isinstance(toolset, WrapperToolset):

        def renamed(name: str) -> str:
            if isinstance(toolset, PrefixedToolset):
                return named(f"{toolset.prefix}_{name}")
            names = toolset.name_map if isinstance(toolset, RenamedToolset) else {}
            return named(next((new for new, old in names.items() if old == name), name))

        return replace(toolset, wrapped=_wrap_toolset(suite, toolset.wrapped, renamed, in_place=in_place))
    if in_place:
        return toolset
    raise InputError(
        f"wrap_tools cannot wrap a {type(toolset).__name__}, whose tools are not functions known before a run. "
        "Wrap the other tools, and give this toolset to the agent as it is."
    )


def _wrap(suite: Suite, tool: Tool[Any], name: str) -> Tool[Any]:
    schema = tool.function_schema
    declare(suite, name, tool.description or "", schema.json_schema)
    if "call" in vars(schema):
        return tool

    async def call(args: dict[str, Any], ctx: RunContext[Any]) -> Any:
        if current_turn() is None:
            return await schema.call(args, ctx)
        return await through_trial(ToolCall(ctx, schema.validator, args, lambda args: schema.call(args, ctx)))

    twin = copy.copy(tool)
    twin.function_schema = copy.copy(schema)
    check = schema.adapt_args_validator(tool.args_validator)
    twin.function_schema.validator, twin.args_validator = noting_refusals(schema.validator, check, through_trial)
    vars(twin.function_schema)["call"] = call
    return twin
