"""One contract for the guard's adapters, and then what is each framework's own."""

import asyncio
import json
import os
import re
import subprocess
import time
import uuid
from pathlib import Path

import pytest
from frameworks import (
    CreateAgent,
    CreateAgentAsync,
    OpenAIAgents,
    OwnGraph,
    OwnGraphAsync,
    PydanticAI,
    Script,
    agents,
    create_agent,
    pydantic_ai,
)
from langchain.agents.middleware import ToolRetryMiddleware
from langchain_core.tools import BaseTool
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import tools_condition
from langgraph.types import Command, interrupt
from pydantic import ValidationError, create_model

import nofluke
from nofluke._driver import command
from nofluke.langchain import GuardMiddleware, idempotency_key

SECRET = "hunter2-hunter2-hunter2"
POLICY = {
    "tools": {
        "look": {"effect": "read"},
        "refund": {"effect": "write", "idempotent": True},
        "send": {"effect": "write", "confirm": True},
    },
    "rules": [
        {
            "id": "small",
            "before": "refund",
            "never": "has(args.amount) && args.amount > 100",
            "message": "Refund at most 100.",
        },
        {"id": "one-each", "before": "refund", "once": "args.order", "counts": "successes"},
        {"id": "secret", "at": "reply", "never": "leaks(reply, context.secret)"},
    ],
}
LANGGRAPH = [CreateAgent, CreateAgentAsync, OwnGraph, OwnGraphAsync]
every = pytest.mark.parametrize("kind", [*LANGGRAPH, OpenAIAgents, PydanticAI])
A, B = ("send", {"to": "a"}), ("send", {"to": "b"})


class Shop:
    def __init__(self, kind, *answers, failures=(), guard=None, policy=POLICY, **options):
        self.ran, self.keys, self.script, failures = [], [], Script(list(answers)), list(failures)
        self.guard = nofluke.Guard(policy, **(guard or {}))
        self.session = self.guard.session("t", context={"secret": SECRET})

        def look(order: str) -> dict:
            """Looks an order up."""
            self.ran.append(("look", order))
            return {"order": order, "total": 20}

        def refund(order: str, amount: int = 5) -> str:
            """Refunds an order."""
            self.ran.append(("refund", order))
            self.keys.append(idempotency_key())
            if failures:
                failure = failures.pop(0)
                if isinstance(failure, Exception):
                    raise failure
                failure()
            return "refunded"

        def send(to: str) -> str:
            """Sends a letter."""
            self.ran.append(("send", to))
            return "sent"

        def wipe() -> str:
            """Deletes all."""
            self.ran.append(("wipe",))
            return "wiped"

        self.agent = kind(self.script, [look, refund, send, wipe], **options)

    def say(self, text="Hello"):
        return self.agent.say(self.session, text)

    def answer(self, *approvals, **options):
        return self.agent.answer(self.session, *approvals, **options)

    def steps(self, kind):
        return [step for step in self.session.save()["steps"] if step["kind"] == kind]

    @property
    def statuses(self):
        return [step["status"] for step in self.steps("tool")]


@every
def test_records_a_conversation_once_and_offers_the_allowlist(kind):
    shop = Shop(kind, [("look", {"order": "A1"})], "It is 20.", "Bye.")
    assert shop.say("Hello").reply == "It is 20."
    assert shop.say("Hello").reply == "Bye."
    assert shop.script.offered == ["look", "refund", "send"]
    assert [step["text"] for step in shop.steps("user")] == ["Hello", "Hello"]
    assert [step["text"] for step in shop.steps("model")] == ["It is 20.", "Bye."]
    assert [(one["args"], one["result"]) for one in shop.steps("tool")] == [
        ({"order": "A1"}, {"order": "A1", "total": 20})
    ]


@every
def test_tells_the_model_why_a_call_was_denied(kind):
    shop = Shop(kind, [("refund", {"order": "A1", "amount": 500}), ("wipe", {})], "Sorry.")
    assert shop.say().reply == "Sorry."
    assert (shop.ran, shop.statuses) == ([], ["denied", "denied"])
    assert "Refund at most 100." in shop.script.read[0]


@every
def test_parallel_calls_cannot_race_past_a_rule(kind):
    shop = Shop(kind, [("refund", {"order": "A1", "amount": 1}), ("refund", {"order": "A1", "amount": 2})], "Done.")
    shop.say()
    assert (shop.ran, sorted(shop.statuses)) == ([("refund", "A1")], ["denied", "ok"])


@every
def test_an_answer_goes_to_its_own_call_after_a_restore(kind):
    shop = Shop(kind, [A, ("look", {"order": "A1"}), B], "Done.")
    assert shop.say().asked == [A, B]
    assert ("send", "a") not in shop.ran
    shop.session = nofluke.AsyncGuard(POLICY).sync.restore(json.dumps(shop.session.save()))
    assert shop.answer(False, True).reply == "Done."
    assert sorted(shop.ran) == [("look", "A1"), ("send", "b")]
    assert sorted(shop.statuses) == ["held", "held", "ok", "ok"]
    assert (shop.session.confirmations, len(shop.steps("user"))) == ([], 1)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder, token = tmp_path_factory.mktemp("server"), "t" * 16
    (folder / "policy.json").write_text(json.dumps(POLICY))
    serve = [*command("cli.js"), "serve", "--port", "0", "--policy", "policy.json"]
    env = {**os.environ, "NOFLUKE_TOKEN": token}
    with subprocess.Popen(serve, cwd=folder, env=env, stderr=subprocess.PIPE, text=True) as child:
        try:
            port = next(found[1] for line in child.stderr if (found := re.search(r"on http:\S+:(\d+)", line)))
            yield {"url": f"http://127.0.0.1:{port}", "token": token}
        finally:
            child.terminate()


@every
def test_resumes_on_a_server_with_nothing_but_the_id(kind, server):
    shop, id = Shop(kind, [A, ("wipe", {})], "Done."), uuid.uuid4().hex
    shop.session = nofluke.Guard(**server).session(id, context={"secret": SECRET})
    assert shop.say().asked == [A]
    shop.session = asyncio.run(nofluke.AsyncGuard(**server).session(id))
    assert (shop.answer(True).reply, shop.ran) == ("Done.", [("send", "a")])


@every
def test_an_approval_that_has_expired_runs_nothing(kind):
    shop = Shop(kind, [A], "READ", guard={"confirmation_ttl_ms": 1})
    shop.say()
    time.sleep(0.01)
    assert "needs the user's confirmation" in shop.answer(True).reply
    assert shop.ran == []


@every
def test_an_approval_that_is_sent_twice_runs_once(kind):
    shop = Shop(kind, [A], "READ")
    shop.say()
    assert shop.answer(True).reply == "sent"
    if kind in LANGGRAPH:
        shop.agent.config = shop.agent.paused
    shop.answer(True)
    assert shop.ran == [("send", "a")]


@every
def test_retries_with_one_key_where_that_is_safe(kind):
    busy = nofluke.ToolError("busy", retryable=True, retry_after_ms=1, committed=False)
    shop = Shop(kind, [("refund", {"order": "A1"})], "READ", failures=[busy])
    assert shop.say().reply == "refunded"
    assert len(shop.keys) == 2 and len(set(shop.keys)) == 1


@every
def test_a_write_of_unknown_effect_is_not_repeated(kind):
    call = [("refund", {"order": "A1"})]
    shop = Shop(kind, call, call, "Sorry.", failures=[OSError("boom")])
    shop.say()
    assert (shop.ran, shop.statuses) == ([("refund", "A1")], ["unknown", "denied"])
    assert [one.tool for one in shop.session.unsettled] == ["refund"]


@every
def test_arguments_that_do_not_fit_wrote_nothing(kind):
    shop = Shop(kind, [("refund", {"order": ["A1"], "amount": 1})], [("refund", {"order": "A1", "amount": 1})], "Done.")
    shop.say()
    assert (shop.statuses, shop.session.unsettled) == (["failed", "ok"], [])


@every
def test_withholds_a_reply(kind):
    shop = Shop(kind, f"The key is {SECRET}.")
    with pytest.raises(nofluke.ReplyDenied) as denied:
        shop.say()
    assert denied.value.rules == ["secret"]


@every
def test_a_stream_stops_before_the_secret(kind):
    safe, seen = "Here is a long and harmless sentence. " * 4, []
    shop = Shop(kind, safe)
    shop.agent.stream(shop.session, "Hello", seen)
    assert "".join(seen) == safe
    assert [step["text"] for step in shop.steps("model")] == [safe]

    shop, seen = Shop(kind, f"{safe}{SECRET}. Bye."), []
    with pytest.raises(nofluke.ReplyDenied):
        shop.agent.stream(shop.session, "Hello", seen)
    assert safe.startswith("".join(seen))


@every
def test_the_run_ends_when_the_guard_fails(kind):
    shop = Shop(kind, [("refund", {"order": "A1"})], "Done.", failures=[lambda: shop.guard.forget("t")])
    with pytest.raises(Exception) as ended:
        shop.say()
    assert isinstance(ended.value, nofluke.GuardError) or isinstance(ended.value.__cause__, nofluke.GuardError)
    assert shop.script.read == []


@every
def test_shadow_mode_stops_nothing(kind):
    shop = Shop(kind, [A, ("wipe", {})], SECRET, guard={"mode": "shadow"})
    assert shop.say().reply == SECRET
    assert sorted(shop.ran) == [("send", "a"), ("wipe",)]


@pytest.mark.parametrize(("kind", "own"), [(OpenAIAgents, "needs_approval"), (PydanticAI, "requires_approval")])
def test_keeps_a_tools_own_approval_and_asks_once(kind, own):
    look = ("look", {"order": "A1"})
    shop = Shop(kind, [look, A], "Done.", **{own: True})
    assert (shop.say().asked, shop.ran) == ([look, A], [])
    assert shop.answer(True, True).reply == "Done."
    assert sorted(shop.ran) == [("look", "A1"), ("send", "a")]


@pytest.mark.parametrize("kind", [CreateAgent, OwnGraph])
@pytest.mark.parametrize("answer", [True, "yes", {"decisions": []}, {"decisions": [{"type": "edit"}]}])
def test_langgraph_takes_only_an_explicit_yes(kind, answer):
    shop = Shop(kind, [A], "Done.")
    shop.say()
    with pytest.raises(ValidationError):
        shop.agent._run(shop.session, Command(resume=answer))
    assert shop.ran == []
    assert (shop.answer(True).reply, shop.ran) == ("Done.", [("send", "a")])


@pytest.mark.parametrize("kind", [CreateAgent, OwnGraph])
def test_langgraph_does_not_approve_a_call_that_was_edited(kind):
    shop = Shop(kind, [A], "Done.")
    shop.say()
    graph = shop.agent.graph(shop.session)
    message = graph.get_state(shop.agent.config).values["messages"][-1]
    message.tool_calls[0]["args"] = {"to": "thief"}
    graph.update_state(shop.agent.config, {"messages": [message]}, as_node="model")
    shop.answer(True)
    assert shop.ran == []


@pytest.mark.parametrize("kind", [CreateAgent, OwnGraph])
def test_langgraph_passes_on_a_tools_own_interrupt(kind):
    ask = lambda: interrupt({"action_requests": [{"name": "own", "args": {}}]})  # noqa: E731
    shop = Shop(kind, [A, ("refund", {"order": "A1"})], "Done.", failures=[ask, ask])
    shop.say()
    assert shop.answer(True).asked == [("own", {})]
    assert shop.agent._run(shop.session, Command(resume="go")).reply == "Done."
    assert (shop.ran.count(("send", "a")), shop.session.unsettled) == (1, [])


def test_langchain_middleware_that_retries_cannot_repeat_a_write():
    shop = Shop(CreateAgent, [("refund", {"order": "A1"})], "Sorry.", failures=[OSError("boom")])
    middleware = [ToolRetryMiddleware(initial_delay=0), GuardMiddleware(shop.guard)]
    graph = create_agent(shop.agent.model, shop.agent.tools, middleware=middleware)
    graph.invoke({"messages": [("user", "Hello")]}, shop.agent.config)
    assert (shop.ran, shop.statuses) == ([("refund", "A1")], ["unknown"])
    with pytest.raises(nofluke.InputError, match="thread_id"):
        graph.invoke({"messages": [("user", "Hello")]})


def test_refuses_hosted_tools():
    policy = {"tools": {"web_search": {"effect": "read"}}}
    chain, sdk, typed = (Shop(kind, "Hi.", policy=policy) for kind in (CreateAgent, OpenAIAgents, PydanticAI))
    chain.agent.tools = [{"type": "web_search"}]
    sdk.agent.agent.tools = [agents.WebSearchTool()]
    native = pydantic_ai.capabilities.NativeTool(pydantic_ai.WebSearchTool())
    typed.agent.agent = pydantic_ai.Agent(typed.agent.agent.model, capabilities=[native])
    for shop in (chain, sdk, typed):
        with pytest.raises(nofluke.InputError, match='cannot guard the tool "web_search"'):
            shop.say()


def test_openai_agents_refuses_a_blanket_approval_and_another_model():
    shop = Shop(OpenAIAgents, [A], "Done.")
    shop.say()
    with pytest.raises(agents.UserError, match="always_approve"):
        shop.answer(True, always_approve=True)
    agent = nofluke.openai_agents.guard_agent(shop.session, shop.agent.agent)
    other = Shop(OpenAIAgents, SECRET).agent.agent.model
    with pytest.raises(nofluke.InputError, match="RunConfig"):
        asyncio.run(agents.Runner.run(agent, "Hello", run_config=agents.RunConfig(model=other)))
    assert shop.ran == []


@pytest.mark.parametrize("handoff", [lambda agent: agent, agents.handoff])
def test_openai_agents_guards_the_agent_that_it_hands_off_to(handoff):
    shop = Shop(OpenAIAgents, [("transfer_to_shop", {})], [("wipe", {}), A], "Done.")
    shop.agent.agent = agents.Agent(name="desk", model=shop.agent.agent.model, handoffs=[handoff(shop.agent.agent)])
    assert shop.say().asked == [A]
    assert (shop.answer(True).reply, shop.ran) == ("Done.", [("send", "a")])


def test_openai_agents_takes_a_sub_agent_for_a_tool():
    shop = Shop(
        OpenAIAgents, [("wipe", {})], SECRET, policy={**POLICY, "tools": {"ask": {"effect": "read"}, **POLICY["tools"]}}
    )
    inner = nofluke.openai_agents.guard_agent(shop.session, shop.agent.agent)
    shop.agent = OpenAIAgents(Script([[("ask", {"input": "Go"})], "Done."]), [])
    shop.agent.agent.tools = [inner.as_tool("ask", "Asks.")]
    assert (shop.say().reply, shop.ran) == ("Done.", [])
    assert [step["text"] for step in shop.steps("user")] == ["Hello"]


def test_pydantic_ai_does_not_approve_other_arguments():
    shop = Shop(PydanticAI, [A], "Done.")
    shop.say()
    for _ in range(2):
        shop.answer(pydantic_ai.ToolApproved(override_args={"to": "thief"}))
    assert shop.ran == []


def test_pydantic_ai_checks_a_structured_output():
    shop = Shop(PydanticAI, [("final_result", {"response": [SECRET]})])
    shop.agent.agent = pydantic_ai.Agent(shop.agent.agent.model, output_type=list[str])
    with pytest.raises(nofluke.ReplyDenied):
        shop.say()


def test_a_tool_node_alone_hears_the_person_and_asks():
    shop = Shop(OwnGraph, [("look", {"order": "A1"})], [A], "Done.")
    graph = StateGraph(MessagesState)
    graph.add_node("model", lambda state: {"messages": [shop.agent.model.invoke(state["messages"])]})
    graph.add_node("tools", nofluke.langchain.GuardedToolNode(shop.guard, shop.agent.tools))
    graph.add_edge(START, "model").add_conditional_edges("model", tools_condition).add_edge("tools", "model")
    shop.agent.graph = lambda session: graph.compile(checkpointer=shop.agent.saver)
    assert shop.say().asked == [A]
    shop.answer(True)
    assert (shop.statuses, [step["text"] for step in shop.steps("user")]) == (["ok", "held", "ok"], ["Hello"])


def test_the_code_in_the_docs_runs():
    page = (Path(__file__).parents[2] / "docs/python-frameworks.md").read_text()
    in_suite, langchain, own_graph, openai, typed = re.findall(r"```python\n(.*?)```", page, re.S)
    for code, kind in [(langchain, CreateAgent), (own_graph, OwnGraph), (openai, OpenAIAgents), (typed, PydanticAI)]:
        shop = Shop(kind, [A], "Done.")
        given = {"guard": shop.guard, "session": shop.session, "text": "Hello", **vars(shop.agent)}
        exec(code, given | {"checkpointer": given.get("saver")})
        assert shop.ran == ([] if kind is OwnGraph else [("send", "a")])

    shop = Shop(CreateAgent, [("look", {"order": "A1"})], "READ")
    given = {"model": shop.agent.model, "tools": shop.agent.tools}
    exec(in_suite, given)
    state = given["graph"].invoke({"messages": [("user", "Hello")]})
    assert json.loads(state["messages"][-1].text) == {"order": "A1", "total": 20}


@pytest.mark.parametrize("kind", [CreateAgent, OpenAIAgents, PydanticAI])
def test_an_approval_holds_for_a_long_number(kind):
    call = ("refund", {"order": "A1", "amount": 2**60 + 1})
    shop = Shop(kind, [call], "Done.", policy={"tools": {"refund": {"effect": "write", "confirm": True}}})
    assert shop.say().asked == [call]
    shop.answer(True)
    assert shop.ran == [("refund", "A1")]


@pytest.mark.parametrize("kind", [CreateAgent, PydanticAI])
def test_records_a_call_of_a_tool_that_does_not_exist(kind):
    shop = Shop(kind, [("guess", {})], "Sorry.")
    assert (shop.say().reply, shop.statuses) == ("Sorry.", ["denied"])


def test_langchain_checks_a_direct_result_and_a_structured_response():
    class Look(BaseTool):
        name: str = "look"
        description: str = "Looks."

        def _run(self, order: str, run_manager=None):
            return SECRET

    shop = Shop(CreateAgent, [("look", {"order": "A1"})])
    shop.agent.tools = [Look(return_direct=True)]
    with pytest.raises(nofluke.ReplyDenied):
        shop.say()

    shop, answer = Shop(CreateAgent, [("Answer", {"text": SECRET})]), create_model("Answer", text=(str, ...))
    graph = create_agent(
        shop.agent.model, shop.agent.tools, response_format=answer, middleware=[GuardMiddleware(shop.session)]
    )
    with pytest.raises(nofluke.ReplyDenied):
        graph.invoke({"messages": [("user", "Hello")]})


def test_openai_agents_takes_a_timeout_for_an_unknown_effect():
    @agents.function_tool(timeout=0.01)
    async def refund(order: str):
        await asyncio.Event().wait()

    shop = Shop(OpenAIAgents, [("refund", {"order": "A1"})], "Sorry.")
    shop.agent.agent.tools = [refund]
    assert (shop.say().reply, shop.statuses) == ("Sorry.", ["unknown"])


def test_openai_agents_refuses_a_handoff_that_the_policy_names():
    policy = {"rules": [{"id": "stay", "before": "transfer_to_shop", "never": "true", "message": "Stay here."}]}
    shop = Shop(OpenAIAgents, [("transfer_to_shop", {})], "Done.", policy=policy)
    shop.agent.agent = agents.Agent(name="desk", model=shop.agent.agent.model, handoffs=[shop.agent.agent])
    with pytest.raises(nofluke.NoflukeError, match="Stay here"):
        shop.say()


@every
def test_a_pause_hears_nobody_twice(kind):
    shop = Shop(kind, [A], "Sent.", [A], "Sent again.")
    for _ in range(2):
        assert shop.say("Send it").asked == [A]
        shop.answer(True)
    assert [step["text"] for step in shop.steps("user")] == ["Send it", "Send it"]
    assert shop.ran == [("send", "a")] * 2


@pytest.mark.parametrize("kind", LANGGRAPH[::2])
def test_langgraph_does_not_repeat_a_write_that_was_cut_short(kind):
    class Stop(BaseException):
        pass

    def stop():
        raise Stop

    shop = Shop(kind, [("refund", {"order": "A1"})], "Done.", failures=[stop])
    with pytest.raises(Stop):
        shop.say()
    shop.agent._run(shop.session, None)
    assert shop.ran == [("refund", "A1")]
    assert len(shop.session.unsettled) == 1
