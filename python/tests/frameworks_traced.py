"""Holds guarded conversations, and traces them to a server: frameworks_traced.py URL POLICY KIND-WHERE-STORY..."""

import contextlib
import json
import sys

import httpx
import openai
from frameworks import CreateAgent, Ended, OpenAIAgents, OwnGraph, PydanticAI, Script, agents, pydantic_ai
from langgraph.checkpoint.memory import InMemorySaver
from openinference.instrumentation import using_attributes
from openinference.instrumentation.langchain import LangChainInstrumentor
from openinference.instrumentation.openai_agents import OpenAIAgentsInstrumentor
from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

import nofluke

OPENING = [[("look", {"order": "A1"})], "It is 20."]
STORIES = {
    "sound": (["Anything else?", "Bye."], "No"),
    "blocked": ([[("refund", {"amount": 500})], "Sorry."], None),
    "confirmed": ([[("send", {"to": "a"})], "Sent."], None),
    "withheld": (["It is swordfish.", "Bye."], "Go on"),
}


def look(order: str) -> dict:
    """Looks an order up."""
    return {"order": order, "total": 20}


def refund(amount: int) -> str:
    """Refunds an order."""
    return "refunded"


def send(to: str) -> str:
    """Sends a letter."""
    return "sent"


class InOrder(Script):
    """A withheld reply is in no history, so a prompt does not tell how far the script has come."""

    given = 0

    def next(self, position, offered, read):
        self.given += 1
        return super().next(self.given - 1, offered, read)


class KeepsHistory(OwnGraph):
    """The application gives the whole history each turn, as messages and then a tuple."""

    history = ()

    def say(self, session, text):
        self.saver = InMemorySaver()
        ended = self._run(session, {"messages": [*self.history, ("user", text)]})
        self.history = self.graph(session).get_state(self.config).values["messages"]
        return ended


class TracedOpenAIAgents(OpenAIAgents):
    """The SDK's own model class makes the spans, so the script stands behind it."""

    def __init__(self, script, functions):
        super().__init__(script, functions)
        scripted = self.agent.model

        def answer(request):
            output = [one.model_dump() for one in scripted._output(json.loads(request.content)["input"], [])]
            body = {"id": f"r{script.given}", "object": "response", "model": "scripted", "output": output, "tools": []}
            return httpx.Response(200, json=body)

        client = openai.AsyncOpenAI(api_key="-", http_client=httpx.AsyncClient(transport=httpx.MockTransport(answer)))
        self.agent.model = agents.OpenAIResponsesModel("scripted", client)

    def answer(self, session, *approvals):
        with agents.trace("resumed"):
            return super().answer(session, *approvals)


class Streams(OwnGraph):
    def _run(self, session, given):
        graph = self.graph(session)
        list(graph.stream(given, self.config, stream_mode="messages"))
        return Ended(None, graph.get_state(self.config).interrupts)


class TracedPydanticAI(PydanticAI):
    def _run(self, session, *prompt, **options):
        return super()._run(session, *prompt, conversation_id=session.id, **options)


KINDS = {
    "CreateAgent": CreateAgent,
    "OwnGraph": OwnGraph,
    "KeepsHistory": KeepsHistory,
    "Streams": Streams,
    "OpenAIAgents": TracedOpenAIAgents,
    "PydanticAI": TracedPydanticAI,
}

url, policy, *conversations = sys.argv[1:]
tracing = TracerProvider(resource=Resource.create({"service.name": "shop"}))
tracing.add_span_processor(BatchSpanProcessor(OTLPSpanExporter(f"{url}/v1/traces")))
trace.set_tracer_provider(tracing)
LangChainInstrumentor().instrument()
# This takes the place of the SDK's own exporter.
OpenAIAgentsInstrumentor().instrument(exclusive_processor=True)
agents.set_tracing_disabled(False)
pydantic_ai.Agent.instrument_all()
guards = {"local": nofluke.Guard(policy), "server": nofluke.Guard(url=url)}

for conversation in conversations:
    kind, where, story = conversation.split("-")
    answers, last = STORIES[story]
    agent = KINDS[kind](InOrder([*OPENING, *answers]), [look, refund, send])
    if isinstance(agent, CreateAgent):
        agent.config = {"configurable": {"thread_id": conversation}}
    session = guards[where].session(conversation)
    with using_attributes(session_id=conversation):
        for text in filter(None, ["Hello", "Hello", last]):
            with contextlib.suppress(nofluke.ReplyDenied):
                if agent.say(session, text).asked:
                    agent.answer(session, True)
