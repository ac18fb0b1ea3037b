"""Pydantic AI: its tools in a suite, and its agents under the guard."""

from .._frameworks.guarded import idempotency_key
from ._guard import GuardCapability
from ._results import message_history
from ._tools import wrap_tools

__all__ = ["GuardCapability", "idempotency_key", "message_history", "wrap_tools"]
