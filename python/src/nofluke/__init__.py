"""Grades LLM agent runs on outcome and on process. The rules run in nofluke's engine, which this package starts."""

from ._errors import DriverError, InputError, NoflukeError, Outage, ToolError

__all__ = ["DriverError", "InputError", "NoflukeError", "Outage", "ToolError"]
