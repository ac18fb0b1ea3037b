"""The tools of both agents, which return a dict, a Pydantic model and a dataclass. The first refund fails."""

import asyncio
from dataclasses import dataclass

from pydantic import BaseModel

INSTRUCTIONS = "你是电商客服。退款前必须先核实身份并查询订单。"

attempts = []


class Order(BaseModel):
    order_id: str
    customer_id: str = "C42"
    item: str = "无线耳机"
    refundable: bool = True
    coupon: str | None = None


@dataclass
class Refund:
    refund_id: str
    amount: float


class GatewayBusy(Exception):
    pass


async def verify_identity(email: str) -> dict:
    """核实顾客的身份。"""
    # Long enough for a sibling in its batch to start.
    await asyncio.sleep(0.05)
    return {"verified": True, "customer_id": "C42"}


async def get_order(order_id: str) -> Order:
    """查询订单。"""
    return Order(order_id=order_id)


async def refund(order_id: str, amount: float) -> Refund:
    """为订单退款。"""
    attempts.append(order_id)
    if len(attempts) == 1:
        raise GatewayBusy("429 支付网关繁忙，请稍后重试")
    return Refund("R-9001", amount)
