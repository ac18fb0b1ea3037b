"""Prints the median microseconds of a decision from Python. Takes a policy, a server's URL and the sample's size."""

import asyncio
import json
import sys
from itertools import cycle
from statistics import median
from time import perf_counter

from nofluke import Guard

policy, url, samples = sys.argv[1], sys.argv[2], int(sys.argv[3])
CUSTOMER = {"verified": True, "id": "C1", "cards": ["visa"], "blocked": False, "allowance": 500}
#: A session is measured over this many of its last steps.
WINDOW = {10: 4, 2000: 200}


async def measure(guard, ways, length):
    """A decision is the time from `call` until the tool starts. The ways take turns, so one long session serves all."""
    times = {way: [] for way in ways}
    turns = cycle(ways)
    while min(map(len, times.values())) < samples / len(ways):
        session = guard.session()
        session.call("verify", {}, lambda args: CUSTOMER)
        for step in range(3, length + 1, 2):
            order = {"order_id": f"A{step}", "owner": "C1", "total": 80, "status": "delivered", "refundable": True}
            session.call("get_order", {"order_id": order["order_id"]}, lambda args, order=order: order)
            args = {"order_id": order["order_id"], "amount": 20, "card": "visa"}
            way = next(turns)
            start = perf_counter()
            call = await session.aio.call("refund", args, now) if way == "async" else session.call("refund", args, now)
            end = perf_counter()
            assert call.status == "ok", call
            if step > length - WINDOW[length]:
                times[way].append((call.result - start, end - start))
    for way, taken in times.items():
        decision, whole = (median(column) * 1e6 for column in zip(*taken, strict=True))
        print(json.dumps({"way": way, "length": length, "decision": decision, "call": whole}), flush=True)


def now(args):
    return perf_counter()


for guard, ways in ((Guard(policy), ["sync", "async"]), (Guard(url=url), ["HTTP"])):
    # The long session comes first, so that the short ones meet a warm engine, as in a service that has been running.
    for length in sorted(WINDOW, reverse=True):
        asyncio.run(measure(guard, ways, length))
