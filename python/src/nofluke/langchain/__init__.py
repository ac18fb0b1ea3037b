"""LangChain and LangGraph: their tools in a suite, and their agents under the guard."""

from typing import TYPE_CHECKING, Any

from .._frameworks.guarded import idempotency_key
from ._model import guard_model
from ._node import GuardedToolNode
from ._results import messages
from ._tools import wrap_tools

if TYPE_CHECKING:
    from ._middleware import GuardMiddleware
else:

    def __getattr__(name: str) -> Any:
        # LangGraph can be installed without the `langchain` package, which only the middleware needs.
        if name != "GuardMiddleware":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from ._middleware import GuardMiddleware

        return GuardMiddleware


__all__ = ["GuardMiddleware", "GuardedToolNode", "guard_model", "idempotency_key", "messages", "wrap_tools"]
