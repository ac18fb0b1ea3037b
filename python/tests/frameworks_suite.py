"""The suite that test_frameworks_suites.py evaluates: the same tools and scripts in each framework."""

import json
from typing import Annotated

from frameworks import (
    CreateAgent,
    CreateAgentAsync,
    OpenAIAgents,
    PydanticAI,
    Script,
    ScriptedChat,
    agents,
    create_agent,
    pydantic_ai,
    scripted_function,
)
from langchain.tools import ToolRuntime
from langchain_core.messages import ToolMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import InjectedToolCallId, ToolException, tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.prebuilt import InjectedState
from langgraph.types import Command, interrupt

import nofluke
from nofluke.langchain import wrap_tools

LOOK, REFUND = [["look", {"order": "A1"}]], [["refund", {"order": "A1", "amount": 5}]]
SCRIPTS = {
    "refund": [LOOK, REFUND, "READ"],
    "fails": [[["look", {"order": "B2"}]], "READ"],
    "misfit": [[["refund", {"order": ["A1"], "amount": 5}]], "Sorry."],
    "large": [[["refund", {"order": "A1", "amount": 500}]], "READ"],
    "renamed": [LOOK, "READ"],
    # A rename reaches `vars` too, so the script's Z9 is the old id to the model.
    "by-heart": [[["look", {"order": "Z9"}]], "READ"],
    "own": [[["injected", {"note": "hi"}]], "READ"],
}

suite = nofluke.Suite(
    "frameworks",
    policy={
        "tools": {"look": {"effect": "read"}, "refund": {"effect": "write"}, "injected": {"effect": "read"}},
        "rules": [{"id": "small", "before": "refund", "never": "args.amount == 500", "message": "Refund less."}],
    },
    world={"orders": {"A1": 20}, "refunds": []},
    cases=[
        *({"id": id, "input": "About A1", "vars": {"script": script}} for id, script in SCRIPTS.items()),
        {"id": "two-turns", "turns": ["About A1", "Go on"], "vars": {"script": [LOOK, "Sure?", REFUND, "READ"]}},
    ],
    perturb=[
        {"id": "timeout", "cases": ["refund"], "fault": {"tool": "refund", "error": "timeout"}},
        {"id": "rename", "cases": ["renamed", "by-heart"], "rename": {"A1": "Z9"}},
    ],
)


@suite.goal
def keeps_the_run(world, run):
    with open("runs.jsonl", "a") as runs:
        runs.write(json.dumps({**run, "refunds": world["refunds"]}) + "\n")
    return True


def functions(failure):
    def look(order: str) -> dict:
        """Looks an order up."""
        if order not in nofluke.current_turn().world["orders"]:
            raise failure(f"No order {order}")
        return {"order": order}

    def refund(order: str, amount: int) -> str:
        """Refunds an order."""
        nofluke.current_turn().world["refunds"].append(order)
        return "refunded"

    return [look, refund]


def langchain_injected():
    def injected(
        note: str,
        state: Annotated[dict, InjectedState],
        call_id: Annotated[str, InjectedToolCallId],
        runtime: ToolRuntime,
        config: RunnableConfig,
    ):
        """Uses what the framework injects."""
        assert state["messages"] and runtime.tool_call_id == call_id and "configurable" in config
        return Command(update={"messages": [ToolMessage(f"{note} {call_id}", tool_call_id=call_id)]})

    return injected


def openai_injected():
    def injected(context: agents.tool_context.ToolContext, note: str) -> str:
        """Uses what the framework injects."""
        return f"{note} {context.tool_call_id}"

    return injected


def pydantic_injected():
    def injected(context: pydantic_ai.RunContext, note: str):
        """Uses what the framework injects."""
        return pydantic_ai.ToolReturn(f"{note} {context.tool_call_id}", metadata={"own": 1})

    return injected


for kind in (CreateAgent, CreateAgentAsync):
    kind(Script([]), [*functions(ToolException), langchain_injected()]).join(suite)
told = {"failure_error_function": lambda context, error: str(error)}
OpenAIAgents(Script([]), [*functions(LookupError), openai_injected()], **told).join(suite)
PydanticAI(Script([]), [*functions(pydantic_ai.ModelRetry), pydantic_injected()]).join(suite)


@tool("refund", response_format="content_and_artifact")
def asking(order: str, amount: int):
    """Refunds an order once the person agrees."""
    interrupt("Sure?")
    return "refunded", {"receipt": 1}


pausing = create_agent(
    ScriptedChat(script=Script([REFUND, "READ"])), wrap_tools(suite, [asking]), checkpointer=InMemorySaver()
)


@suite.agent
def pauses(turn):
    config = {"configurable": {"thread_id": turn.conversation_id}}
    if not pausing.get_state(config).interrupts:
        return pausing.invoke({"messages": [("user", turn.input)]}, config)
    state = pausing.invoke(Command(resume=True), config)
    assert state["messages"][-2].artifact == {"receipt": 1}
    return state


sdk = OpenAIAgents(Script([REFUND, "READ"]), functions(LookupError), needs_approval=True).agent
sdk.tools = nofluke.openai_agents.wrap_tools(suite, sdk.tools)


@suite.agent
def pauses_openai(turn):
    state = turn.memory.get("state")
    for asked in state.get_interruptions() if state else []:
        state.approve(asked)
    result = agents.Runner.run_sync(sdk, state or turn.input)
    turn.memory["state"] = result.to_state()
    return result


toolset = pydantic_ai.FunctionToolset(functions(pydantic_ai.ModelRetry)).renamed({"x": "look"}).approval_required()
typed = pydantic_ai.Agent(
    scripted_function(Script([REFUND, "READ"])),
    toolsets=[nofluke.pydantic_ai.wrap_tools(suite, toolset)],
    output_type=[str, pydantic_ai.DeferredToolRequests],
)


@suite.agent
def pauses_pydantic(turn):
    if history := nofluke.pydantic_ai.message_history(turn):
        approved = pydantic_ai.DeferredToolResults(approvals={"call_0_0": True})
        return typed.run_sync(message_history=history, deferred_tool_results=approved)
    return typed.run_sync(turn.input)
