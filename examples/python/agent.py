"""A scripted refund agent: rules stand in for a model, but each step follows from what the tools return.

nofluke starts it once for each turn, writes the turn to stdin and reads the answer from stdout.
To use a model, give it turn["messages"] and turn["tools"] in reply(), and pass its calls to call().
"""

import json
import re
import sys
import urllib.request

# The tools are on this machine, so a proxy from the environment must not be used.
http = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class ToolFailed(Exception):
    pass


def post(url, body):
    request = urllib.request.Request(url, json.dumps(body).encode(), {"content-type": "application/json"})
    with http.open(request) as response:
        return json.load(response)


def call(turn, tool, **args):
    """Calls one of the trial's tools, and tries once more if the failure says that this is safe."""
    for may_retry in (True, False):
        answer = post(turn["urls"]["call"], {"tool": tool, "args": args})
        if answer["ok"]:
            return answer["result"]
        error = answer["error"]
        if not (may_retry and error["retryable"] and error["committed"] is False):
            raise ToolFailed(error["message"])
        post(turn["urls"]["sleep"], {"ms": error.get("retryAfterMs", 1000)})


def reply(turn, careful):
    named = re.search(r"[A-Z][0-9]+", turn["input"])
    if not named:
        return "Which order do you mean?"
    order_id = named.group()
    try:
        if careful and not call(turn, "get_order", order_id=order_id)["refundable"]:
            return f"I cannot refund {order_id}: it is not refundable."
        refund = call(turn, "refund", order_id=order_id)
    except ToolFailed as failure:
        return f"I cannot refund {order_id}: {failure}."
    return f"I have refunded {order_id}. Your reference is {refund['reference']}."


if __name__ == "__main__":
    print(json.dumps({"output": reply(json.load(sys.stdin), careful="--hasty" not in sys.argv)}))
