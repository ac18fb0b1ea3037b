"""Suites whose tools, world, goals and agents are Python functions. The engine's side is src/suite/python/."""

from .suite import Suite
from .turn import AsyncTurn, Draft, Tool, ToolContext, Turn, current_turn

__all__ = ["AsyncTurn", "Draft", "Suite", "Tool", "ToolContext", "Turn", "current_turn"]
