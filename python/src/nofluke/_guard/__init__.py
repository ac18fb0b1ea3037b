"""The guard's client. The engine or the server decides, and this process runs the tools."""

from .api import AsyncGuard, AsyncSession, Guard, Session
from .results import (
    Allowed,
    Attempt,
    CallResult,
    Confirmation,
    Decision,
    Denied,
    Failed,
    GuardError,
    Held,
    Ok,
    Operation,
    ReplyDenied,
    Settlement,
    Unknown,
)

__all__ = [
    "Allowed",
    "AsyncGuard",
    "AsyncSession",
    "Attempt",
    "CallResult",
    "Confirmation",
    "Decision",
    "Denied",
    "Failed",
    "Guard",
    "GuardError",
    "Held",
    "Ok",
    "Operation",
    "ReplyDenied",
    "Session",
    "Settlement",
    "Unknown",
]
