"""Prints the median microseconds of a decision from Python. Takes a policy, a server's URL and the sample's size."""

import asyncio
import json
import sys
from statistics import median
from time import perf_counter

from nofluke import Guard

policy, url, samples = sys.argv[1], sys.argv[2], int(sys.argv[3])
CUSTOMER = {"verified": True, "id": "C1", "cards": ["visa"], "blocked": False, "allowance": 500}
#: Each session is measured over its last steps, up to the length that is named.
WINDOW = {10: 4, 2000: 200}


async def measure(guard, is_async, length):
    """A decision is the time from `call` until the tool starts."""
    decisions, calls = [], []
    while len(decisions) < samples:
        session = guard.session()
        session.call("verify", {}, lambda args: CUSTOMER)
        for step in range(3, length + 1, 2):
            order = {"order_id": f"A{step}", "owner": "C1", "total": 80, "status": "delivered", "refundable": True}
            session.call("get_order", {"order_id": order["order_id"]}, lambda args, order=order: order)
            args = {"order_id": order["order_id"], "amount": 20, "card": "visa"}
            start = perf_counter()
            call = await session.aio.call("refund", args, now) if is_async else session.call("refund", args, now)
            end = perf_counter()
            assert call.status == "ok", call
            if step > length - WINDOW[length]:
                decisions.append(call.result - start)
                calls.append(end - start)
    return {"decision": median(decisions) * 1e6, "call": median(calls) * 1e6}


def now(args):
    return perf_counter()


local = Guard(policy)
for way, guard, is_async in (("sync", local, False), ("async", local, True), ("HTTP", Guard(url=url), False)):
    for length in WINDOW:
        print(json.dumps({"way": way, "length": length, **asyncio.run(measure(guard, is_async, length))}), flush=True)
