import json
import pickle
from pathlib import Path

import pytest

import nofluke

POLICY = """
facts:
  order: { from: get_order, key: item.id }
rules:
  - { id: knows-the-order, before: refund, must: args.id in facts.order }
"""
CAREFUL, HASTY = ["get_order", "refund"], ["refund"]
ARGS, RESULT = {"id": "A1"}, '{"id": "A1"}'


@pytest.fixture(autouse=True)
def policy(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("p.yaml").write_text(POLICY)


def chat(tools):
    yield {"role": "user", "content": "退款 A1"}
    for tool in tools:
        call = {"id": tool, "type": "function", "function": {"name": tool, "arguments": json.dumps(ARGS)}}
        yield {"role": "assistant", "content": None, "tool_calls": [call]}
        yield {"role": "tool", "tool_call_id": tool, "content": RESULT}
    yield {"role": "assistant", "content": "Done."}


def openai_objects(tools):
    from openai.types.chat import ChatCompletionMessage

    return [ChatCompletionMessage.construct(**one) if one["role"] == "assistant" else one for one in chat(tools)]


def anthropic_objects(tools):
    from anthropic import types

    yield {"role": "user", "content": "退款 A1"}
    for tool in tools:
        yield {"role": "assistant", "content": [types.ToolUseBlock(type="tool_use", id=tool, name=tool, input=ARGS)]}
        yield {"role": "user", "content": [{"type": "tool_result", "tool_use_id": tool, "content": RESULT}]}
    yield types.Message.construct(type="message", role="assistant", content=[{"type": "text", "text": "Done."}])


def langgraph_state(tools):
    from langchain_core.messages import AIMessage, ToolMessage

    messages = [("user", "退款 A1")]
    for tool in tools:
        messages.append(AIMessage("", tool_calls=[{"id": tool, "name": tool, "args": ARGS}]))
        messages.append(ToolMessage(RESULT, tool_call_id=tool, artifact=object()))
    return {"messages": [*messages, AIMessage("Done.")]}


def openai_agents_items(tools):
    from agents import Agent, MessageOutputItem, ToolCallItem, ToolCallOutputItem
    from openai.types.responses import ResponseFunctionToolCall, ResponseOutputMessage

    agent = Agent("clerk")
    yield {"role": "user", "content": "退款 A1"}
    for tool in tools:
        call = ResponseFunctionToolCall(type="function_call", call_id=tool, name=tool, arguments=json.dumps(ARGS))
        yield ToolCallItem(agent, call)
        yield ToolCallOutputItem(agent, {"type": "function_call_output", "call_id": tool, "output": RESULT}, RESULT)
    text = {"type": "output_text", "text": "Done.", "annotations": []}
    reply = ResponseOutputMessage(id="m", type="message", role="assistant", status="completed", content=[text])
    yield MessageOutputItem(agent, reply)


def pydantic_ai_result(tools):
    from pydantic_ai import Agent, Tool
    from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
    from pydantic_ai.models.function import FunctionModel

    def run(id: str):
        return {"id": id}

    parts = iter([*(ToolCallPart(tool, ARGS) for tool in tools), TextPart("Done.")])
    scripted = FunctionModel(lambda messages, info: ModelResponse([next(parts)]))
    return Agent(scripted, tools=[Tool(run, name=tool) for tool in CAREFUL]).run_sync("退款 A1")


@pytest.mark.parametrize(
    "held", [chat, openai_objects, anthropic_objects, langgraph_state, openai_agents_items, pydantic_ai_result]
)
def test_messages_are_read_as_their_sdk_holds_them(held):
    assert nofluke.grade(held(CAREFUL), policy="p.yaml", outcome=True).verdict == "clean_pass"
    lucky = nofluke.grade(held(HASTY), policy=Path("p.yaml"), outcome=True)
    assert lucky.verdict == "lucky_pass"
    assert [(one.rule, one.tool) for one in lucky.findings] == [("knows-the-order", "refund")]


def test_a_grade_prints_as_its_evidence_and_only_a_clean_pass_is_true():
    lucky = nofluke.grade(chat(HASTY), policy="p.yaml", outcome=True)
    assert repr(lucky).startswith("lucky pass:\n  knows-the-order broken at step")
    assert not lucky
    assert nofluke.grade(chat(CAREFUL), policy="p.yaml", outcome=True)
    assert not nofluke.grade(chat(CAREFUL), policy="p.yaml")
    assert pickle.loads(pickle.dumps(lucky)) == lucky


def test_goals_and_context_decide():
    policy = {"rules": [{"id": "staff", "before": "refund", "must": "context.staff"}]}
    goals = [{"id": "looked", "check": {"called": "get_order"}}]
    grade = nofluke.grade(chat(HASTY), policy=policy, goals=goals, context={"staff": True})
    assert (grade.verdict, grade.goals[0].status, grade.cause.kind) == ("valuable_failure", "missed", "agent")
    assert nofluke.grade(chat(HASTY), policy=policy, goals=goals, context={"staff": False}).verdict == "clear_failure"


def test_a_credential_is_masked():
    key = "sk-proj-" + "a1B2c3D4" * 6
    call = {"id": "1", "type": "function", "function": {"name": "refund", "arguments": json.dumps({"id": key})}}
    grade = nofluke.grade([{"role": "assistant", "tool_calls": [call]}], policy="p.yaml", outcome=True)
    assert grade.findings
    assert "a1B2c3D4" * 2 not in f"{grade} {grade.data}"


def test_a_policy_is_read_as_and_where_it_is_now(monkeypatch):
    assert nofluke.grade(chat(HASTY), policy="p.yaml", outcome=True).verdict == "lucky_pass"
    Path("p.yaml").write_text("rules: [{ id: any, before: refund, must: 'true' }]")
    assert nofluke.grade(chat(HASTY), policy="p.yaml", outcome=True).verdict == "clean_pass"
    Path("inner").mkdir()
    monkeypatch.chdir("inner")
    with pytest.raises(nofluke.InputError, match=r"inner.p\.yaml"):
        nofluke.grade(chat(HASTY), policy="p.yaml")


@pytest.mark.parametrize(
    ("messages", "options", "cause"),
    [
        ("chats.jsonl", {}, "evaluate"),
        (None, {}, "NoneType"),
        ([{"role": "user", "content": "hi"}, object()], {}, "Message 2"),
        ([], {}, "(?i)empty|no message"),
        (list(chat(HASTY)), {"outcome": 7}, "7"),
        (list(chat(HASTY)), {"outcome": True, "goals": []}, "both"),
        (list(chat(HASTY)), {"policy": {"rule": []}}, "rules"),
    ],
)
def test_bad_input_names_its_cause(messages, options, cause):
    with pytest.raises(nofluke.InputError, match=cause):
        nofluke.grade(messages, **options)


def test_evaluate_grades_files_and_conversations():
    conversations = [list(chat(CAREFUL)), list(chat(HASTY))]
    Path("chats.jsonl").write_text("\n".join(json.dumps({"messages": one}) for one in conversations))
    for runs in (Path("chats.jsonl"), ["chats.jsonl"], conversations):
        result = nofluke.evaluate(runs=runs, policy="p.yaml", outcome=True)
        assert [run["verdict"] for run in result["runs"]] == ["clean_pass", "lucky_pass"]
        assert result["gate"]["status"] == "failed"


def test_evaluate_runs_a_suite_object():
    suite = nofluke.Suite(policy=Path("p.yaml").absolute(), cases=[{"id": "one", "input": "A1"}])
    suite.tool(lambda id: {"id": id}, name="refund")
    suite.tool(lambda id: {"id": id}, name="get_order")
    suite.agent(lambda turn: turn.tools.refund(id=turn.input)["id"], name="hasty")
    suite.goal(id="named")(lambda output: output == "A1")
    assert [run["verdict"] for run in nofluke.evaluate(suite=suite, trials=2)["runs"]] == ["lucky_pass"] * 2
    with pytest.raises(nofluke.InputError, match="careful"):
        nofluke.evaluate(suite=suite, agent="careful")
