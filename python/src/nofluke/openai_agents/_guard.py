"""An agent, and those that it hands off to, under the guard."""

import copy
import inspect
import json
import uuid
import weakref
from typing import Any, TypeVar

from agents import (
    Agent,
    FunctionTool,
    GuardrailFunctionOutput,
    Handoff,
    InputGuardrail,
    Model,
    OutputGuardrail,
    RunContextWrapper,
    Tool,
    ToolTimeoutError,
)
from agents.tool import (
    invoke_function_tool,
    maybe_invoke_function_tool_failure_error_function,
    set_function_tool_failure_error_function,
)
from agents.tool_context import ToolContext
from agents.util._approvals import evaluate_function_tool_approval

from .._errors import InputError, ToolError
from .._frameworks.guarded import AnySession, Guarded, Said, cannot_guard, hosted_tool
from ._model import GUARDED, GuardedModel
from ._tools import ToolCall

AnyAgent = TypeVar("AnyAgent", bound=Agent[Any])

_PASSED = GuardrailFunctionOutput(output_info=None, tripwire_triggered=False)


def guard_agent(session: AnySession, agent: AnyAgent) -> AnyAgent:
    """A copy of the agent under the guard. Give the copy to `Runner` and to `RunState`."""
    guarded: AnyAgent = _guard_once(Guarded(session, blocks=False), agent, {})
    return guarded


def _guard_once(guarded: Guarded, agent: Any, copies: dict[int, Any]) -> Any:
    if id(agent) in copies:
        return copies[id(agent)]
    model = GuardedModel(guarded, _require_guardable(agent))
    twin = copies[id(agent)] = copy.copy(agent)
    setattr(twin, GUARDED, True)

    async def hear(context: Any, agent: Any, given: Any) -> GuardrailFunctionOutput:
        """An input guardrail runs before the first model call, and not when a run resumes."""
        await guarded.hear([given] if isinstance(given, str) else [said for item in given for said in _said(item)])
        return _PASSED

    def require_own_model(context: Any, agent: Any, output: Any) -> GuardrailFunctionOutput:
        if not model.answered:
            raise _other_model()
        model.answered = False
        return _PASSED

    async def get_all_tools(run_context: RunContextWrapper[Any]) -> list[Tool]:
        await guarded.decline_where(lambda tool, call_id: run_context.is_tool_approved(tool, call_id) is False)
        tools = await type(agent).get_all_tools(twin, run_context)
        allowed = await guarded.offer([tool.name for tool in tools])
        for tool in tools:
            if tool.name in allowed:
                _require_guardable_tool(tool)
        return [_guard_tool(guarded, model, tool) for tool in tools if isinstance(tool, FunctionTool)]

    twin.model = model
    twin.input_guardrails = [InputGuardrail(hear, name="nofluke", run_in_parallel=False), *agent.input_guardrails]
    twin.output_guardrails = [OutputGuardrail(require_own_model, name="nofluke"), *agent.output_guardrails]
    twin.handoffs = [_guard_handoff(guarded, to, copies) for to in agent.handoffs]
    # `tools` stays as it is, for the SDK finds sub-agents through it. This also covers the tools of MCP servers.
    twin.get_all_tools = get_all_tools
    twin.clone = lambda **changes: _guard_once(guarded, agent.clone(**changes), {})
    return twin


def _guard_handoff(guarded: Guarded, to: Any, copies: dict[int, Any]) -> Any:
    if not isinstance(to, Handoff):
        return _guard_once(guarded, to, copies)

    async def hand_off(context: RunContextWrapper[Any], text: str) -> Any:
        return _guard_once(guarded, await to.on_invoke_handoff(context, text), copies)

    twin = copy.copy(to)
    twin.on_invoke_handoff = hand_off
    if target := to._agent_ref and to._agent_ref():
        twin._agent_ref = weakref.ref(_guard_once(guarded, target, copies))
    return twin


def _require_guardable(agent: Any) -> Model:
    if not isinstance(agent, Agent):
        raise InputError(f"guard_agent needs an Agent, and was given a {type(agent).__name__}.")
    what = f'the agent "{agent.name}"'
    if getattr(agent, GUARDED, False):
        raise cannot_guard(f"{what} twice", "Give the original.")
    if not isinstance(agent.model, Model):
        raise cannot_guard(f"{what} without its model object", "Set `model=MultiProvider().get_model(name)`.")
    if agent.prompt:
        raise cannot_guard(f"{what}, as a stored prompt may bring hosted tools", "Use `instructions`.")
    if agent.tool_use_behavior != "run_llm_again":
        raise cannot_guard(f"{what}, as a tool's result may become its reply", "Leave `tool_use_behavior` as it is.")
    return agent.model


def _require_guardable_tool(tool: Tool) -> None:
    if not isinstance(tool, FunctionTool):
        raise hosted_tool(tool.name)
    if tool.qualified_name != tool.name:
        raise cannot_guard(f'the tool "{tool.qualified_name}"', "Make it a plain function tool, in no namespace.")
    if tool._is_agent_tool and not getattr(tool._agent_instance, GUARDED, False):
        remedy = "Make the tool with guard_agent(session, agent).as_tool()."
        raise cannot_guard(f'the sub-agent behind "{tool.name}"', remedy)


def _other_model() -> InputError:
    return cannot_guard("a run whose RunConfig replaces the agent's model", "Set the model on the agent.")


class _GuardedCall(ToolCall):
    async def worded(self, error: Exception) -> str | None:
        tool = self.tool
        if isinstance(error, ToolTimeoutError):
            words = tool.timeout_error_function and tool.timeout_error_function(self.context, error)
            return await words if inspect.isawaitable(words) else words
        if tool._use_default_failure_error_function and (self.invalid or isinstance(error, ToolError)):
            return None
        return await maybe_invoke_function_tool_failure_error_function(
            function_tool=tool, context=self.context, error=error
        )


def _guard_tool(guarded: Guarded, model: GuardedModel, tool: FunctionTool) -> FunctionTool:
    # The time limit moves inside each attempt, where the guard sees it pass.
    bare = set_function_tool_failure_error_function(copy.copy(tool), None)
    bare.timeout_behavior = "raise_exception"

    async def attempt(context: Any, text: str) -> Any:
        return await invoke_function_tool(function_tool=bare, context=context, arguments=text)

    async def needs_approval(context: RunContextWrapper[Any], args: dict[str, Any], call_id: str) -> bool:
        if await guarded.hold(tool.name, args, call_id):
            return True
        if tool.needs_approval is False or not await guarded.offer([tool.name]):
            return False
        own = await evaluate_function_tool_approval(tool, context, json.dumps(args), call_id)
        return own.outcome != "invoke"

    async def invoke(context: ToolContext[Any], text: str) -> Any:
        if context.run_config is not None and context.run_config.model is not None:
            raise _other_model()
        call = _GuardedCall(tool, attempt, context, text)
        # Only `always_approve` approves a call that was never made.
        always = context.is_tool_approved(tool.name, str(uuid.uuid4())) is True
        if always and await guarded.hold(call.name, call.args, call.call_id):
            raise cannot_guard(
                f'"{tool.name}" under `always_approve`', "The policy wants each call approved by itself."
            )
        approved = not always and context.is_tool_approved(tool.name, context.tool_call_id) is True
        # A sub-agent's tool is called again when the run resumes from a pause inside it.
        is_new = tool._is_agent_tool or (not approved and context.tool_call_id in model.results_read)
        return await guarded.call(call, approved=approved, is_new=is_new)

    twin = copy.copy(tool)
    twin.on_invoke_tool, twin.needs_approval, twin.timeout_seconds = invoke, needs_approval, None
    setattr(twin, GUARDED, True)
    return twin


def _said(item: Any) -> list[Said]:
    role, content = item.get("role"), item.get("content")
    if role in ("system", "developer"):
        return []
    if role is None:
        return [None]
    texts = [content] if isinstance(content, str) else [part["text"] for part in content or [] if "text" in part]
    return ["\n".join(texts) if role == "user" else {"reply": "".join(texts)}]
