"""An agent's model under the guard."""

from collections.abc import AsyncIterator
from typing import Any

from agents import FunctionTool, Model, ModelResponse

from .._errors import NoflukeError
from .._frameworks.guarded import Guarded, cannot_guard, ran_hosted
from ._tools import parse_arguments

GUARDED = "_nofluke_guarded"
"""Marks a tool or an agent that is under the guard."""


class GuardedModel(Model):
    def __init__(self, guarded: Guarded, inner: Model) -> None:
        self._guarded, self._inner = guarded, inner
        self.model = getattr(inner, "model", None)
        self.answered = False
        self.results_read: set[str] = set()
        """The ids of the calls whose results the model had read when it last answered."""

    def get_default_model_settings(self) -> Any:
        return self._inner.get_default_model_settings()

    def _get_request_settings(self, *args: Any, **kwargs: Any) -> Any:
        return self._inner._get_request_settings(*args, **kwargs)

    async def _cleanup_on_run_end(self, owner: object) -> None:
        await self._inner._cleanup_on_run_end(owner)

    async def close(self) -> None:
        await self._inner.close()

    def get_retry_advice(self, request: Any) -> Any:
        return self._inner.get_retry_advice(request)

    async def get_response(self, *args: Any, **kwargs: Any) -> ModelResponse:
        request = _request(args, kwargs)
        response = await self._inner.get_response(
            **dict(zip(_POSITIONAL, await self._offer(request), strict=True)), **_named(kwargs)
        )
        await self._guarded.require_safe(_reply_in(response.output))
        await self._inspect(response.output, request)
        return response

    async def stream_response(self, *args: Any, **kwargs: Any) -> AsyncIterator[Any]:
        request = _request(args, kwargs)
        streamed = ""

        def text_of(event: Any) -> str:
            nonlocal streamed
            if event.type in ("response.output_text.delta", "response.refusal.delta"):
                streamed += event.delta
                return str(event.delta)
            # The final output is read from this event, which may hold text that no delta did.
            whole = _reply_in(event.response.output) if event.type in _ENDINGS else ""
            return whole.removeprefix(streamed)

        events: AsyncIterator[Any] = self._inner.stream_response(*await self._offer(request), **_named(kwargs))
        async for event in self._guarded.achecked(events, text_of):
            if event.type in _ENDINGS:
                await self._inspect(event.response.output, request)
            yield event

    async def _offer(self, request: dict[str, Any]) -> list[Any]:
        """Tools outside the allowlist stay on the agent, to refuse a call."""
        tools = request["tools"]
        for tool in tools:
            if not isinstance(tool, FunctionTool) or not getattr(tool, GUARDED, False):
                raise cannot_guard(f'the tool "{tool.name}"', "Put it on the agent before guard_agent makes its copy.")
        given = [] if isinstance(request["input"], str) else request["input"]
        self.results_read = {item["call_id"] for item in given if item.get("type") == "function_call_output"}
        self.answered = True
        allowed = await self._guarded.offer([tool.name for tool in tools])
        offered = {**request, "tools": [tool for tool in tools if tool.name in allowed]}
        return [offered[key] for key in _POSITIONAL]

    async def _inspect(self, output: list[Any], request: dict[str, Any]) -> None:
        for item in output:
            if item.type != "function_call":
                if item.type.endswith("_call"):
                    raise ran_hosted(getattr(item, "name", None) or item.type)
            elif any(item.name == handoff.tool_name for handoff in request["handoffs"]):
                # The SDK has no way to tell the model that a handoff was refused.
                if reason := await self._guarded.hand_off(item.name, parse_arguments(item.arguments), item.call_id):
                    raise NoflukeError(reason)
            elif not any(item.name == tool.name for tool in request["tools"]):
                await self._guarded.refuse(item.name, parse_arguments(item.arguments), item.call_id)


_ENDINGS = ("response.completed", "response.incomplete")
_POSITIONAL = ("system_instructions", "input", "model_settings", "tools", "output_schema", "handoffs", "tracing")


def _request(args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
    return {**dict(zip(_POSITIONAL, args, strict=False)), **kwargs}


def _named(kwargs: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in kwargs.items() if key not in _POSITIONAL}


def _reply_in(output: list[Any]) -> str:
    parts = [part for item in output if item.type == "message" for part in item.content]
    return "".join(getattr(part, "text", None) or getattr(part, "refusal", None) or "" for part in parts)
