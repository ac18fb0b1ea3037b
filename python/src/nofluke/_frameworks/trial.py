"""A framework's tools and results in a suite's trial."""

from collections.abc import Sequence
from typing import Any

from .._errors import InputError, ToolError
from .._suite import AsyncTurn, Suite, Turn, current_turn
from .call import Attempts, Call, finish

AnyTurn = Turn | AsyncTurn


def declare(suite: Suite, name: str, description: str, schema: dict[str, Any]) -> None:
    """Several agents of a suite may have the same tool, also in different frameworks."""
    if not isinstance(suite, Suite):
        raise InputError(f"wrap_tools takes the suite first, and was given a {type(suite).__name__}.")
    if name not in suite._tools:
        suite.declare_tool(name, description, schema)


async def through_trial(call: Call) -> Any:
    turn = current_turn()
    if turn is None:
        return await call.run(call.args)
    attempts = Attempts(call)
    try:
        if call.blocks:
            data = turn.call_through(call.name, call.args, lambda args: finish(attempts.run(args)))
        else:
            data = await turn.acall_through(call.name, call.args, attempts.run)
    except Exception as error:
        failure = error
    else:
        attempts.pass_control()
        return attempts.result(data)

    attempts.pass_control()
    own = attempts.raised
    if own is not None and str(failure) == attempts.reported:
        if attempts.value is not None:
            return attempts.value
        raise own
    if not isinstance(failure, ToolError):
        raise failure
    return call.tell(str(failure), own) if turn.guarded else call.fail(failure, own)


def earlier(turn: AnyTurn, framework: str) -> list[Any] | None:
    """The framework's own messages, as the agent last returned them in this trial."""
    kept: list[Any] | None = turn.memory.get(f"nofluke.{framework}")
    return kept


def keep(turn: AnyTurn, framework: str, messages: Sequence[Any]) -> None:
    turn.memory[f"nofluke.{framework}"] = list(messages)


def spoken(turn: AnyTurn) -> list[dict[str, str]]:
    """What the user and the agent said before this turn."""
    return [
        {"role": message["role"], "content": message["content"]}
        for message in turn.messages[:-1]
        if message.get("role") in ("user", "assistant") and isinstance(message.get("content"), str)
    ]
