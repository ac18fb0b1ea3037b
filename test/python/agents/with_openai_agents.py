"""An OpenAI Agents agent, traced by OpenInference. Takes its conversations as JSON, and prints the replies."""

import asyncio
import json
import sys

import shop
from agents import Agent, Runner, SQLiteSession, function_tool, set_default_openai_api, set_trace_processors
from openinference.instrumentation import using_attributes
from openinference.instrumentation.openai_agents import OpenAIAgentsInstrumentor
from tracing import start_tracing

job = json.loads(sys.argv[1])

# The SDK's own processor uploads traces to OpenAI.
set_trace_processors([])
start_tracing()
OpenAIAgentsInstrumentor().instrument()
set_default_openai_api(job["api"])

on_failure = {"failure_error_function": lambda _, error: str(error)} if job.get("explainsErrors") else {}
agent = Agent(
    name="support",
    model="gpt-4o-mini",
    instructions=shop.INSTRUCTIONS,
    tools=[function_tool(tool, **on_failure) for tool in (shop.verify_identity, shop.get_order, shop.refund)],
)


async def main():
    for conversation in job["conversations"]:
        session = SQLiteSession(conversation["id"])
        for text in conversation["turns"]:
            with using_attributes(session_id=conversation["id"], user_id=conversation["user"]):
                result = await Runner.run(agent, text, session=session)
            print(result.final_output)


asyncio.run(main())
