"""Puts held calls to the person through `interrupt()`."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

from langchain_core.messages import ToolCall, ToolMessage
from langgraph.config import get_config
from langgraph.func import task
from langgraph.types import interrupt
from pydantic import BaseModel, Field, create_model

from .._frameworks.guarded import Guarded
from ._tools import failure


class _Decision(BaseModel):
    type: Literal["approve", "reject"]
    message: str | None = None


async def ask_about_held(guarded: Guarded, calls: Sequence[ToolCall]) -> list[ToolMessage]:
    """Gives a message for each call that the person rejected.

    The node runs again on resuming. What was asked is then read back from the checkpoint, so that an answer goes to the
    confirmation that was shown, and never to a later hold of that call or of one that was edited meanwhile.
    """
    held = []
    if not _has_answer():
        for index, call in enumerate(calls):
            if confirmation := await guarded.hold(call["name"], call["args"], call["id"]):
                held.append({"index": index, "id": confirmation.id, "reason": confirmation.reason})
        if not held:
            return []
    asked = _remember(held).result() if guarded.blocks else await _aremember(held)
    if not asked:
        return []

    shown = [calls[one["index"]] for one in asked]
    request = {
        "action_requests": [
            {"name": call["name"], "args": call["args"], "description": one["reason"]}
            for call, one in zip(shown, asked, strict=True)
        ],
        "review_configs": [{"action_name": call["name"], "allowed_decisions": ["approve", "reject"]} for call in shown],
    }
    decisions: Any = Annotated[list[_Decision], Field(min_length=len(asked), max_length=len(asked))]
    answer: Any = interrupt(request, response_schema=create_model("Decisions", decisions=(decisions, ...)))

    rejections = []
    for call, one, decision in zip(shown, asked, answer.decisions, strict=True):
        confirmation = await guarded.waiting_for(call["name"], call["args"], call["id"])
        approved = decision.type == "approve"
        if confirmation is not None and confirmation.id == one["id"]:
            await guarded.answer(confirmation, approved)
        if not approved:
            rejections.append(
                failure(call["name"], call["id"], decision.message or f"The user declined {call['name']}.")
            )
    return rejections


def _has_answer() -> bool:
    """A task shows in the graph's stream of updates, so one is made only around a pause of ours."""
    scratchpad = get_config()["configurable"]["__pregel_scratchpad"]
    first = scratchpad.resume[0] if scratchpad.resume else scratchpad.get_null_resume(False)
    return isinstance(first, dict) and "decisions" in first


def _same(held: Any) -> Any:
    return held


async def _same_awaited(held: Any) -> Any:
    return held


_as_task: Any = task(name="nofluke_held")
_remember, _aremember = _as_task(_same), _as_task(_same_awaited)
