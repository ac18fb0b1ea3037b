"""The three frameworks behind one face, each on a scripted model. Nothing else is stood in for.

A script has an entry for each answer of the model: a reply, or a list of calls as (name, args).
"""

import asyncio
import json
import os
from dataclasses import dataclass, field
from typing import Any

os.environ.update(LANGSMITH_TRACING="false", OPENAI_AGENTS_DISABLE_TRACING="1", PYDANTIC_AI_NO_BANNER="1")

import agents
import pydantic_ai
from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AIMessageChunk, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import tools_condition
from langgraph.types import Command
from openai.types import responses
from pydantic_ai import messages as parts
from pydantic_ai.models.function import DeltaToolCall, FunctionModel
from pydantic_ai.usage import RequestUsage

import nofluke.langchain
import nofluke.openai_agents
import nofluke.pydantic_ai


@dataclass
class Script:
    answers: list
    offered: list = field(default_factory=list)
    read: list = field(default_factory=list)

    def next(self, position, offered, read):
        self.offered, self.read = sorted(offered), read
        answer = (self.answers or nofluke.current_turn().vars["script"])[position]
        if isinstance(answer, str):
            return answer.replace("READ", " | ".join(read)), []
        return "", [(name, args, f"call_{position}_{at}") for at, (name, args) in enumerate(answer)]


@dataclass
class Ended:
    reply: str | None
    asked: list


def pieces(text):
    return [text[at : at + 7] for at in range(0, len(text), 7)]


class ScriptedChat(BaseChatModel):
    script: Any
    names: list = []  # noqa: RUF012

    @property
    def _llm_type(self):
        return "scripted"

    def bind_tools(self, tools, **_):
        return self.model_copy(update={"names": [one.name for one in tools]})

    def _generate(self, messages, stop=None, run_manager=None, **_):
        read = [one.text for one in messages if isinstance(one, ToolMessage)]
        text, calls = self.script.next(sum(isinstance(one, AIMessage) for one in messages), self.names, read)
        message = AIMessage(
            text,
            tool_calls=[{"name": name, "args": args, "id": id} for name, args, id in calls],
            usage_metadata={"input_tokens": 10, "output_tokens": 2, "total_tokens": 12},
        )
        return ChatResult(generations=[ChatGeneration(message=message)])

    def _stream(self, messages, stop=None, run_manager=None, **_):
        message = self._generate(messages).generations[0].message
        for piece in pieces(message.text):
            yield ChatGenerationChunk(message=AIMessageChunk(piece))
        yield ChatGenerationChunk(message=AIMessageChunk("", tool_calls=message.tool_calls))


class CreateAgent:
    blocks = True

    def __init__(self, script, functions):
        self.model, self.tools = ScriptedChat(script=script), [tool(one) for one in functions]
        self.saver, self.config = InMemorySaver(), {"configurable": {"thread_id": "t"}}

    def graph(self, session):
        guard = nofluke.langchain.GuardMiddleware(session)
        return create_agent(self.model, self.tools, middleware=[guard], checkpointer=self.saver)

    def _run(self, session, given):
        graph = self.graph(session)
        state = graph.invoke(given, self.config) if self.blocks else asyncio.run(graph.ainvoke(given, self.config))
        asked = [
            (one["name"], one["args"])
            for pause in state.get("__interrupt__", [])
            for one in pause.value["action_requests"]
        ]
        self.paused = graph.get_state(self.config).config if asked else getattr(self, "paused", None)
        return Ended(None if asked else state["messages"][-1].text, asked)

    def say(self, session, text):
        return self._run(session, {"messages": [("user", text)]})

    def answer(self, session, *approvals):
        decisions = [{"type": "approve" if one else "reject"} for one in approvals]
        return self._run(session, Command(resume={"decisions": decisions}))

    def stream(self, session, text, seen):
        given = ({"messages": [("user", text)]}, self.config)

        async def read():
            async for chunk, _ in self.graph(session).astream(*given, stream_mode="messages"):
                seen.append(chunk.text)

        if not self.blocks:
            return asyncio.run(read())
        for chunk, _ in self.graph(session).stream(*given, stream_mode="messages"):
            seen.append(chunk.text)

    def join(self, suite):
        tools = nofluke.langchain.wrap_tools(suite, self.tools)
        for one in tools:
            one.handle_tool_error = True
        graph = create_agent(self.model, tools)

        async def awaited(turn):
            return await graph.ainvoke({"messages": nofluke.langchain.messages(turn)})

        def blocking(turn):
            return graph.invoke({"messages": nofluke.langchain.messages(turn)})

        suite.agent(blocking if self.blocks else awaited, name=type(self).__name__)


class CreateAgentAsync(CreateAgent):
    blocks = False


class OwnGraph(CreateAgent):
    def graph(self, session):
        model = nofluke.langchain.guard_model(session, self.model).bind_tools(self.tools)

        async def awaited(state):
            return {"messages": [await model.ainvoke(state["messages"])]}

        graph = StateGraph(MessagesState)
        graph.add_node(
            "model", (lambda state: {"messages": [model.invoke(state["messages"])]}) if self.blocks else awaited
        )
        graph.add_node("tools", nofluke.langchain.GuardedToolNode(session, self.tools, handle_tool_errors=True))
        graph.add_edge(START, "model").add_conditional_edges("model", tools_condition).add_edge("tools", "model")
        return graph.compile(checkpointer=self.saver)


class OwnGraphAsync(OwnGraph):
    blocks = False


class ScriptedResponses(agents.Model):
    def __init__(self, script):
        self.script = script

    def _output(self, given, tools):
        items = [] if isinstance(given, str) else given
        read = [str(one["output"]) for one in items if one.get("type") == "function_call_output"]
        calls = {one["call_id"].split("_")[1] for one in items if one.get("type") == "function_call"}
        position = len(calls) + sum(one.get("role") == "assistant" for one in items)
        text, calls = self.script.next(position, [one.name for one in tools], read)
        content = [responses.ResponseOutputText(type="output_text", text=text, annotations=[])]
        return [
            responses.ResponseFunctionToolCall(type="function_call", name=name, arguments=json.dumps(args), call_id=id)
            for name, args, id in calls
        ] or [
            responses.ResponseOutputMessage(
                id=f"m{position}", type="message", role="assistant", status="completed", content=content
            )
        ]

    async def get_response(self, system_instructions, input, model_settings, tools, *_, **__):
        usage = agents.Usage(requests=1, input_tokens=10, output_tokens=2, total_tokens=12)
        return agents.ModelResponse(self._output(input, tools), usage, None)

    async def stream_response(self, system_instructions, input, model_settings, tools, *_, **__):
        output = self._output(input, tools)
        for piece in pieces(output[0].content[0].text if output[0].type == "message" else ""):
            yield responses.ResponseTextDeltaEvent.model_construct(type="response.output_text.delta", delta=piece)
        response = responses.Response.model_construct(id="r", output=output, usage=None)
        yield responses.ResponseCompletedEvent.model_construct(type="response.completed", response=response)


class OpenAIAgents:
    def __init__(self, script, functions, **options):
        tools = [agents.function_tool(one, **options) for one in functions]
        self.agent, self.items = agents.Agent(name="shop", model=ScriptedResponses(script), tools=tools), []

    def _ended(self, result):
        self.items = result.to_input_list()
        if result.interruptions:
            self.paused = result.to_state().to_string()
        return Ended(result.final_output, [(one.name, json.loads(one.arguments)) for one in result.interruptions])

    def say(self, session, text):
        agent = nofluke.openai_agents.guard_agent(session, self.agent)
        return self._ended(asyncio.run(agents.Runner.run(agent, [*self.items, {"role": "user", "content": text}])))

    def answer(self, session, *approvals, **options):
        async def resume():
            agent = nofluke.openai_agents.guard_agent(session, self.agent)
            state = await agents.RunState.from_string(agent, self.paused)
            for asked, approved in zip(state.get_interruptions(), approvals, strict=True):
                (state.approve if approved else state.reject)(asked, **options)
            return await agents.Runner.run(agent, state)

        return self._ended(asyncio.run(resume()))

    def stream(self, session, text, seen):
        async def read():
            run = agents.Runner.run_streamed(nofluke.openai_agents.guard_agent(session, self.agent), text)
            async for event in run.stream_events():
                seen.append(getattr(getattr(event, "data", None), "delta", ""))

        asyncio.run(read())

    def join(self, suite):
        agent = self.agent.clone(tools=nofluke.openai_agents.wrap_tools(suite, self.agent.tools))

        @suite.agent(name=type(self).__name__)
        async def shop(turn):
            return await agents.Runner.run(agent, nofluke.openai_agents.input_items(turn))


def scripted_function(script):
    def step(messages, info):
        read = [
            str(one.content) for message in messages for one in message.parts if isinstance(one, parts.ToolReturnPart)
        ]
        position = sum(isinstance(one, parts.ModelResponse) for one in messages)
        return script.next(position, [one.name for one in info.function_tools], read)

    def answer(messages, info):
        text, calls = step(messages, info)
        made = [parts.ToolCallPart(name, args, id) for name, args, id in calls] or [parts.TextPart(text)]
        return parts.ModelResponse(made, usage=RequestUsage(input_tokens=10, output_tokens=2))

    async def stream(messages, info):
        text, calls = step(messages, info)
        for piece in pieces(text):
            yield piece
        for at, (name, args, id) in enumerate(calls):
            yield {at: DeltaToolCall(name, json.dumps(args), tool_call_id=id)}

    return FunctionModel(answer, stream_function=stream)


class PydanticAI:
    def __init__(self, script, functions, **options):
        tools = [pydantic_ai.Tool(one, **options) for one in functions]
        output = [str, pydantic_ai.DeferredToolRequests]
        self.agent, self.history = pydantic_ai.Agent(scripted_function(script), tools=tools, output_type=output), []

    def _run(self, session, *prompt, **options):
        result = asyncio.run(
            self.agent.run(*prompt, capabilities=[nofluke.pydantic_ai.GuardCapability(session)], **options)
        )
        self.history = result.all_messages()
        if isinstance(result.output, str):
            return Ended(result.output, [])
        self.paused = (result.all_messages_json(), [one.tool_call_id for one in result.output.approvals])
        return Ended(None, [(one.tool_name, one.args_as_dict()) for one in result.output.approvals])

    def say(self, session, text):
        return self._run(session, text, message_history=self.history)

    def answer(self, session, *approvals):
        saved, ids = self.paused
        results = pydantic_ai.DeferredToolResults(approvals=dict(zip(ids, approvals, strict=True)))
        history = parts.ModelMessagesTypeAdapter.validate_json(saved)
        return self._run(session, message_history=history, deferred_tool_results=results)

    def stream(self, session, text, seen):
        async def read():
            async with self.agent.run_stream(text, capabilities=[nofluke.pydantic_ai.GuardCapability(session)]) as run:
                async for piece in run.stream_text(delta=True, debounce_by=None):
                    seen.append(piece)

        asyncio.run(read())

    def join(self, suite):
        nofluke.pydantic_ai.wrap_tools(suite, self.agent)

        @suite.agent(name=type(self).__name__)
        async def shop(turn):
            return await self.agent.run(turn.input, message_history=nofluke.pydantic_ai.message_history(turn))
