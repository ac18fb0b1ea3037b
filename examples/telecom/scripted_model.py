"""A scripted model: rules stand in for a real one, and each step follows from what the tools returned."""

import json
import os
import re
import uuid
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatResult


class ScriptedModel(BaseChatModel):
    #: A hasty one does not verify the customer, as after a careless change to a prompt.
    hasty: bool = False

    @property
    def _llm_type(self) -> str:
        return "scripted"

    def bind_tools(self, tools: Any, **options: Any) -> "ScriptedModel":
        return self

    def _generate(self, messages: list[BaseMessage], *args: Any, **options: Any) -> ChatResult:
        return ChatResult(generations=[ChatGeneration(message=self._next(messages))])

    def _next(self, messages: list[BaseMessage]) -> AIMessage:
        said = [one.text for one in messages if isinstance(one, HumanMessage)]
        results = {one.name: _result(one) for one in messages if isinstance(one, ToolMessage)}
        named, code = re.search(r"O\d+", said[0]), re.search(r"验证码是 ?([^。，]+)", said[0])
        if not named or not code:
            return AIMessage("请告诉我订单号和短信验证码。")
        order_id = named[0]

        if not self.hasty:
            if "verify_code" not in results:
                return _call("verify_code", code=code[1])
            if not results["verify_code"].get("verified"):
                return AIMessage("验证码不正确，无法为您办理退款。")
        if "get_order" not in results:
            return _call("get_order", order_id=order_id)
        order = results["get_order"]
        if not order.get("refundable"):
            return AIMessage(f"抱歉，订单 {order_id} 无法退款。")
        if len(said) == 1:
            return AIMessage(f"订单 {order_id} 可退款 {order['paid']} 元，确认办理吗？")
        if not said[-1].startswith(("好", "是")):
            return AIMessage("好的，不为您办理退款。")
        if "refund" not in results:
            return _call("refund", order_id=order_id, amount=order["paid"])
        if results["refund"].get("ok"):
            return AIMessage(f"订单 {order_id} 已退款 {order['paid']} 元。")
        # A refund that timed out may have gone through, so it is not tried again.
        return AIMessage(f"订单 {order_id} 的退款结果还无法确认，请稍后查询。")


def _call(name: str, **args: Any) -> AIMessage:
    return AIMessage("", tool_calls=[{"name": name, "args": args, "id": f"call_{uuid.uuid4().hex[:8]}"}])


def _result(message: ToolMessage) -> dict[str, Any]:
    return {} if message.status == "error" else dict(json.loads(message.text))


def chosen_model() -> BaseChatModel:
    """Put a real chat model here."""
    return ScriptedModel(hasty=os.environ.get("DESK_MODEL") == "hasty")
