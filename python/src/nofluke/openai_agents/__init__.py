"""OpenAI Agents: its tools in a suite, and its agents under the guard."""

from .._frameworks.guarded import idempotency_key
from ._guard import guard_agent
from ._results import input_items
from ._tools import wrap_tools

__all__ = ["guard_agent", "idempotency_key", "input_items", "wrap_tools"]
