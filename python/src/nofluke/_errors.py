"""The exceptions, and their form on the way to and from the engine."""

import traceback
from typing import Any, Literal


class NoflukeError(Exception):
    """What nofluke itself raises."""


class InputError(NoflukeError, ValueError):
    """A mistake in what nofluke was given. The message says where, what, and how to mend it."""


class DriverError(NoflukeError):
    """The engine's process could not start, has ended, or has failed."""


class Refusal(NoflukeError):
    """The engine refused a request. `status` is the one that it gives over HTTP."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class Outage(Exception):
    """The model or the harness failed, not the agent. Raised by an agent, it leaves the run unscored."""


class ToolError(Exception):
    """A tool's failure, with what the tool knows: whether to try again, and whether a write took effect."""

    def __init__(
        self,
        message: str,
        *,
        retryable: bool = False,
        retry_after_ms: float | None = None,
        committed: bool | Literal["unknown"] = "unknown",
    ) -> None:
        super().__init__(message)
        self.retryable = retryable
        self.retry_after_ms = retry_after_ms
        self.committed = committed


class Paused(ToolError):
    """A framework's tool stopped to ask the person, and will be run again from its start."""


def to_wire(error: BaseException) -> dict[str, Any]:
    name = type(error).__name__
    wire: dict[str, Any] = {
        "kind": "other",
        "message": str(error) or name,
        "type": name,
        "traceback": "".join(traceback.format_exception(error)),
    }
    if isinstance(error, ToolError):
        wire.update(kind="tool", retryable=error.retryable, committed=error.committed)
        if isinstance(error, Paused):
            wire["paused"] = True
        if error.retry_after_ms is not None:
            wire["retryAfterMs"] = error.retry_after_ms
    elif isinstance(error, InputError):
        wire["kind"] = "input"
    elif isinstance(error, Outage):
        wire["kind"] = "outage"
    elif isinstance(error, AssertionError):
        wire["kind"] = "assertion"
    return wire


def from_wire(wire: dict[str, Any]) -> Exception:
    kind, message = wire["kind"], wire["message"]
    if kind == "tool":
        return ToolError(
            message, retryable=wire["retryable"], retry_after_ms=wire.get("retryAfterMs"), committed=wire["committed"]
        )
    if kind == "input":
        return InputError(message)
    if kind == "outage":
        return Outage(message)
    if kind == "refusal":
        return Refusal(message, wire["status"])
    return DriverError(wire.get("traceback", message))
