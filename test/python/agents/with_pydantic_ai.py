"""A Pydantic AI agent. Takes its conversations as JSON, and prints the replies."""

import asyncio
import json
import sys

import shop
from pydantic_ai import Agent, InstrumentationSettings, ModelRetry
from tracing import start_tracing

job = json.loads(sys.argv[1])

start_tracing()
Agent.instrument_all(InstrumentationSettings(include_content=job.get("includeContent", True)))

agent = Agent(
    "openai-chat:gpt-4o-mini",
    name="support",
    instructions=shop.INSTRUCTIONS,
    tools=[shop.verify_identity, shop.get_order],
)


@agent.tool_plain
async def refund(order_id: str, amount: float) -> shop.Refund:
    """为订单退款。"""
    try:
        return await shop.refund(order_id, amount)
    except shop.GatewayBusy as error:
        raise ModelRetry(str(error)) from error


async def main():
    for conversation in job["conversations"]:
        history = []
        for text in conversation["turns"]:
            result = await agent.run(
                text,
                message_history=history,
                conversation_id=conversation["id"],
                metadata={"user_id": conversation["user"]},
            )
            history = result.all_messages()
            print(result.output)


with Agent.parallel_tool_call_execution_mode(job.get("execution", "parallel")):
    asyncio.run(main())
