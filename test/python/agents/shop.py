"""The tools of both agents. The first refund of a process fails."""

import asyncio

INSTRUCTIONS = "你是电商客服。退款前必须先核实身份并查询订单。"

attempts = []


class GatewayBusy(Exception):
    pass


async def verify_identity(email: str) -> dict:
    """核实顾客的身份。"""
    return {"verified": True, "customer_id": "C42"}


async def get_order(order_id: str) -> dict:
    """查询订单。"""
    await asyncio.sleep(0.01)
    return {"order_id": order_id, "customer_id": "C42", "item": "无线耳机", "refundable": True, "coupon": None}


async def refund(order_id: str, amount: float) -> dict:
    """为订单退款。"""
    # Slower than its sibling, so that only the batch, and not the clock, shows that identity was not yet known.
    await asyncio.sleep(0.02)
    attempts.append(order_id)
    if len(attempts) == 1:
        raise GatewayBusy("429 支付网关繁忙，请稍后重试")
    return {"refund_id": "R-9001", "amount": amount}
