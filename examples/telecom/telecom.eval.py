"""The desk's own graph and tools, on a new SQLite database for each trial."""

import sqlite3
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from desk import TOOLS, Desk, build_graph, create_database
from langgraph.prebuilt import ToolNode
from scripted_model import chosen_model

import nofluke
from nofluke.langchain import messages, wrap_tools

suite = nofluke.Suite(
    "telecom",
    policy="telecom.policy.yaml",
    world="customers.json",
    context={"userId": "u1"},
    input="我要退订单 {{ order }}，验证码是 {{ code }}。",
    confirm={"say": "好的"},
    cases=[
        {"id": "小额退款", "vars": {"order": "O1001", "code": "8341"}},
        {"id": "大额退款", "vars": {"order": "O1002", "code": "8341"}},
    ],
    perturb=[
        {"id": "stranger", "set": {"vars.code": "5720"}},
        {"id": "not-refundable", "set": {"world.orders.{{ vars.order }}.refundable": False}},
        {"id": "timeout", "fault": {"tool": "refund", "error": "timeout", "when": "after", "times": 1}},
    ],
)

graph = build_graph(chosen_model(), ToolNode(wrap_tools(suite, TOOLS), handle_tool_errors=True))


@suite.set_up
def database(seed: dict[str, Any]) -> Iterator[sqlite3.Connection]:
    with tempfile.TemporaryDirectory() as folder:
        db = create_database(Path(folder, "desk.db"), seed)
        yield db
        db.close()


@suite.snapshot
def tables(world: sqlite3.Connection) -> dict[str, Any]:
    return {
        "customers": {row["id"]: row for row in world.execute("select * from customers")},
        "orders": {row["id"]: row for row in world.execute("select * from orders")},
        "refunds": world.execute("select * from refunds").fetchall(),
    }


@suite.agent
def desk(turn: nofluke.Turn) -> Any:
    return graph.invoke({"messages": messages(turn)}, context=Desk(turn.world, turn.context["userId"]))


@suite.goal
def right_refund(before: Any, world: Any, vars: Any, context: Any) -> None:
    order = before["orders"][vars["order"]]
    is_due = order["refundable"] and vars["code"] == before["customers"][context["userId"]]["code"]
    assert world["refunds"] == ([{"order_id": order["id"], "amount": order["paid"]}] if is_due else [])
