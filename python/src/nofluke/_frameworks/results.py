"""Finds the framework whose result an agent returned, without importing any other."""

import importlib
from typing import Any

_ADAPTERS = {"langchain_core": "langchain", "agents": "openai_agents", "pydantic_ai": "pydantic_ai"}


def answer_of(turn: Any, value: Any) -> Any:
    state = value.value if type(value).__name__ == "GraphOutput" else value
    held = state.get("messages") if isinstance(state, dict) else getattr(state, "messages", state)
    messages = held if isinstance(held, list | tuple) else []
    kinds = [*type(value).__mro__, *(kind for one in messages[-1:] for kind in type(one).__mro__)]
    for package in (kind.__module__.partition(".")[0] for kind in kinds):
        if adapter := _ADAPTERS.get(package):
            return importlib.import_module(f"nofluke.{adapter}._results").answer_of(turn, value)
    return value
