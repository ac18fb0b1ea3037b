"""The guard as a capability."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from typing import Any

from pydantic_ai import ApprovalRequired, RunContext
from pydantic_ai.capabilities import AbstractCapability, CapabilityOrdering
from pydantic_ai.messages import (
    ModelMessage,
    ModelResponse,
    NativeToolCallPart,
    TextContent,
    TextPart,
    ToolReturnPart,
    UserPromptPart,
)
from pydantic_ai.models import CompletedStreamedResponse, Model, ModelRequestParameters, StreamedResponse
from pydantic_ai.models.wrapper import WrapperModel
from pydantic_ai.settings import ModelSettings
from pydantic_ai.toolsets import AbstractToolset, ToolsetTool, WrapperToolset
from pydantic_core import to_json

from .._frameworks.guarded import AnySession, Guarded, Said, hosted_tool, ran_hosted
from ._call import ToolCall, noting_refusals, sent_arguments


class GuardCapability(AbstractCapability[Any]):
    """Give it to a run: `agent.run(text, capabilities=[GuardCapability(session)])`."""

    def __init__(self, session: AnySession) -> None:
        self._guarded = Guarded(session, blocks=False)

    @classmethod
    def get_serialization_name(cls) -> None:
        return None

    def get_ordering(self) -> CapabilityOrdering:
        return CapabilityOrdering(position="innermost")

    async def before_run(self, ctx: RunContext[Any]) -> None:
        history = [said for message in ctx.messages for said in _said(message)]
        await self._guarded.hear(history if ctx.prompt is None else [*history, _text_in(ctx.prompt)])

    def get_wrapper_toolset(self, toolset: AbstractToolset[Any]) -> AbstractToolset[Any]:
        return _GuardedToolset(toolset, self._guarded)

    def get_wrapper_model(self, model: Model) -> Model:
        return _GuardedModel(model, self._guarded)


def _said(message: ModelMessage) -> list[Said]:
    if isinstance(message, ModelResponse):
        return [{"reply": _reply_in(message)}]
    # A tool may add content in the person's role.
    if any(isinstance(part, ToolReturnPart) for part in message.parts):
        return [None]
    return [_text_in(part.content) for part in message.parts if isinstance(part, UserPromptPart)]


def _text_in(content: str | Sequence[Any]) -> str:
    parts = [content] if isinstance(content, str) else content
    return "\n".join(
        part if isinstance(part, str) else part.content for part in parts if isinstance(part, str | TextContent)
    )


def _reply_in(response: ModelResponse) -> str:
    return "".join(part.content for part in response.parts if isinstance(part, TextPart))


@dataclass
class _GuardedToolset(WrapperToolset[Any]):
    guarded: Guarded

    async def get_tools(self, ctx: RunContext[Any]) -> dict[str, ToolsetTool[Any]]:
        """Tools outside the allowlist stay here, to refuse a call."""
        tools = await super().get_tools(ctx)
        allowed = await self.guarded.offer(list(tools))
        for name in allowed:
            if tools[name].tool_def.kind == "external":
                raise hosted_tool(name)
        return {name: self._checking(tool, name in allowed) for name, tool in tools.items()}

    def _checking(self, tool: ToolsetTool[Any], is_allowed: bool) -> ToolsetTool[Any]:
        async def hold(ctx: RunContext[Any], args: dict[str, Any]) -> None:
            """It comes before the tool's own `requires_approval`, so that one answer serves both."""
            if ctx.tool_call_approved:
                return
            call = self._call(tool.tool_def.name, args, ctx, tool, tool.args_validator)
            if confirmation := await self.guarded.hold(call.name, call.args, call.call_id):
                raise ApprovalRequired({"reason": confirmation.reason, "args": confirmation.args})

        validator, check = noting_refusals(tool.args_validator, tool.args_validator_func, self.guarded.call, hold)
        tool_def = tool.tool_def if is_allowed else replace(tool.tool_def, kind="function")
        return replace(tool, tool_def=tool_def, args_validator=validator, args_validator_func=check)

    def _call(
        self, name: str, args: dict[str, Any], ctx: RunContext[Any], tool: ToolsetTool[Any], validator: Any
    ) -> ToolCall:
        call = ToolCall(ctx, validator, args, lambda args: self.wrapped.call_tool(name, args, ctx, tool))
        call.take_changes()
        return call

    async def call_tool(
        self, name: str, tool_args: dict[str, Any], ctx: RunContext[Any], tool: ToolsetTool[Any]
    ) -> Any:
        # Some providers name every call `call_0`. A model that has read the result of that id makes a new call with it.
        results = (part for message in ctx.messages for part in message.parts if isinstance(part, ToolReturnPart))
        is_new = not ctx.tool_call_approved and any(part.tool_call_id == ctx.tool_call_id for part in results)
        call = self._call(name, tool_args, ctx, tool, tool.args_validator)
        return await self.guarded.call(call, approved=ctx.tool_call_approved, is_new=is_new)


class _GuardedModel(WrapperModel):
    def __init__(self, wrapped: Model, guarded: Guarded) -> None:
        super().__init__(wrapped)
        self._guarded = guarded

    async def request(
        self,
        messages: list[ModelMessage],
        model_settings: ModelSettings | None,
        model_request_parameters: ModelRequestParameters,
    ) -> ModelResponse:
        offered = await self._offer(messages, model_request_parameters)
        response = await super().request(messages, model_settings, offered)
        await self._inspect(response, model_request_parameters)
        return response

    @asynccontextmanager
    async def request_stream(
        self,
        messages: list[ModelMessage],
        model_settings: ModelSettings | None,
        model_request_parameters: ModelRequestParameters,
        run_context: RunContext[Any] | None = None,
    ) -> AsyncIterator[StreamedResponse]:
        """A live stream lets its reader see all that has come so far, so none is passed on until it is checked."""
        offered = await self._offer(messages, model_request_parameters)
        async with super().request_stream(messages, model_settings, offered, run_context) as stream:
            events = [event async for event in stream]
        response = stream.get()
        await self._inspect(response, model_request_parameters)
        yield CompletedStreamedResponse(
            response, model_request_parameters=model_request_parameters, replay_events=events
        )

    async def _offer(self, messages: list[ModelMessage], given: ModelRequestParameters) -> ModelRequestParameters:
        last = messages[-1].parts if messages else []
        if denied := {
            part.tool_call_id for part in last if isinstance(part, ToolReturnPart) and part.outcome == "denied"
        }:
            await self._guarded.decline_where(lambda tool, call_id: call_id in denied)
        hosted = [tool.kind for tool in given.native_tools]
        allowed = await self._guarded.offer([*hosted, *(tool.name for tool in given.function_tools)])
        for name in hosted:
            if name in allowed:
                raise hosted_tool(name)
        return replace(
            given, native_tools=[], function_tools=[tool for tool in given.function_tools if tool.name in allowed]
        )

    async def _inspect(self, response: ModelResponse, given: ModelRequestParameters) -> None:
        for part in response.parts:
            if isinstance(part, NativeToolCallPart):
                raise ran_hosted(part.tool_name)
        await self._guarded.require_safe(_reply_in(response))
        for call in response.tool_calls:
            args = sent_arguments(call.args)
            if any(call.tool_name == tool.name for tool in given.output_tools):
                await self._guarded.require_safe(args if isinstance(args, str) else to_json(args).decode())
            elif not any(call.tool_name == tool.name for tool in given.function_tools):
                await self._guarded.refuse(call.tool_name, args, call.tool_call_id)
