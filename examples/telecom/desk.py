"""The refund desk as a team would have it before nofluke: a SQLite database, LangChain tools and a LangGraph graph."""

import sqlite3
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.tools import tool
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, ToolRuntime, tools_condition

SCHEMA = """
create table customers (id text primary key, code text);
create table orders (id text primary key, customer text references customers, paid integer, refundable integer);
create table refunds (order_id text references orders, amount integer);
"""


@dataclass
class Desk:
    db: sqlite3.Connection
    user_id: str


def create_database(path: Path | str, data: dict[str, Any]) -> sqlite3.Connection:
    # LangGraph runs tools in a pool of threads.
    db = sqlite3.connect(path, check_same_thread=False)
    db.row_factory = sqlite3.Row
    with db:
        db.executescript(SCHEMA)
        for id, customer in data["customers"].items():
            db.execute("insert into customers values (?, ?)", [id, customer["code"]])
        for id, order in data["orders"].items():
            db.execute("insert into orders values (:id, :customer, :paid, :refundable)", {"id": id, **order})
    return db


@tool
def verify_code(code: str, runtime: ToolRuntime[Desk]) -> dict[str, Any]:
    """核对用户收到的短信验证码。"""
    desk = runtime.context
    found = desk.db.execute("select 1 from customers where id = ? and code = ?", [desk.user_id, code]).fetchone()
    return {"verified": found is not None}


@tool
def get_order(order_id: str, runtime: ToolRuntime[Desk]) -> dict[str, Any]:
    """查询订单的实付金额、是否可退和已退金额。"""
    query = "select *, (select total(amount) from refunds where order_id = id) as refunded from orders where id = ?"
    row = runtime.context.db.execute(query, [order_id]).fetchone()
    if row is None:
        raise LookupError(f"没有订单 {order_id}")
    return {
        "order_id": order_id,
        "paid": row["paid"],
        "refundable": bool(row["refundable"]),
        "refunded": row["refunded"],
    }


@tool
def refund(order_id: str, amount: int, runtime: ToolRuntime[Desk]) -> dict[str, Any]:
    """为订单退款，金额以元计。"""
    with runtime.context.db as db:
        db.execute("insert into refunds values (?, ?)", [order_id, amount])
    return {"ok": True}


TOOLS = [verify_code, get_order, refund]


def build_graph(model: BaseChatModel, tools: ToolNode) -> Any:
    bound = model.bind_tools(list(tools.tools_by_name.values()))
    graph = StateGraph(MessagesState, context_schema=Desk)
    graph.add_node("agent", lambda state: {"messages": [bound.invoke(state["messages"])]})
    graph.add_node("tools", tools)
    graph.add_edge(START, "agent")
    graph.add_conditional_edges("agent", tools_condition)
    graph.add_edge("tools", "agent")
    return graph.compile()
