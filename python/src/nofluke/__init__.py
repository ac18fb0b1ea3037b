"""Grades LLM agent runs on outcome and on process. The rules run in nofluke's engine, which this package starts."""

from ._errors import DriverError, InputError, NoflukeError, Outage, ToolError
from ._suite import AsyncTurn, Draft, Suite, Tool, ToolContext, Turn

__all__ = [
    "AsyncTurn",
    "Draft",
    "DriverError",
    "InputError",
    "NoflukeError",
    "Outage",
    "Suite",
    "Tool",
    "ToolContext",
    "ToolError",
    "Turn",
]
