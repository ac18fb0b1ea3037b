"""Gives the engine's spans (src/guard/span-data.ts) to the host's OpenTelemetry, as children of the current span."""

import contextlib
import sys
import time
from collections.abc import Iterator
from typing import Any


def _api() -> Any:
    """A program that has not imported the API has no provider, so it is never imported here."""
    return sys.modules.get("opentelemetry.trace")


def is_traced() -> bool:
    api = _api()
    # Another thread may be half way through the import.
    if not hasattr(api, "get_tracer_provider"):
        return False
    return not isinstance(api.get_tracer_provider(), api.ProxyTracerProvider | api.NoOpTracerProvider)


class AttemptSpan:
    """It is the current span while the tool runs, and gets its attributes once the engine has heard the result."""

    def __init__(self, tool: str) -> None:
        self.name = f"execute_tool {tool}"
        self.span: Any = None
        self.error: BaseException | None = None
        self._end: int | None = None

    @contextlib.contextmanager
    def running(self) -> Iterator[None]:
        self.span = _api().get_tracer("nofluke").start_span(self.name)
        try:
            with _api().use_span(self.span, record_exception=False, set_status_on_exception=False):
                yield
        except BaseException as error:
            self.error = error
            raise
        finally:
            self._end = time.time_ns()

    def end(self, data: dict[str, Any] | None = None) -> None:
        span, self.span = self.span, None
        if span is None:
            return
        if data:
            _fill(span, data)
        if self.error:
            span.set_attribute("error.type", type(self.error).__name__)
        span.end(self._end)


def emit(spans: list[dict[str, Any]], asked_at: int, attempt: AttemptSpan | None) -> None:
    """The engine's clock has whole milliseconds, so times are taken here, to keep their order among the host's."""
    now = time.time_ns()
    for data in spans:
        if attempt and attempt.span and "nofluke.attempt" in data["attributes"]:
            attempt.end(data)
            continue
        is_wait = "nofluke.confirmation" in data["attributes"]
        start, end = (int(data["start"] * 1e6), int(data["end"] * 1e6)) if is_wait else (asked_at, now)
        span = _api().get_tracer("nofluke").start_span(data["name"], start_time=start)
        _fill(span, data)
        span.end(end)


def _fill(span: Any, data: dict[str, Any]) -> None:
    span.update_name(data["name"])
    span.set_attributes(data["attributes"])
    if "error" in data:
        span.set_status(_api().StatusCode.ERROR, data["error"].get("message"))
