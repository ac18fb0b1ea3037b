"""One call of a framework's tool, in the terms that a trial and a guard both need."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, TypeVar

from pydantic_core import to_jsonable_python

from .._errors import InputError, Paused, ToolError

T = TypeVar("T")


class Call(ABC):
    """`args` are the model's, without those that the framework injects."""

    def __init__(self, name: str, args: Any, call_id: str | None) -> None:
        self.name = name
        self.args = args
        self.call_id = call_id
        self.blocks = False
        """It is made from sync code, so none of its coroutines may suspend."""
        self.invalid = False
        """The arguments did not fit, so the tool's own code never ran."""

    @abstractmethod
    async def run(self, args: Any) -> Any:
        """Runs the tool, beneath whatever the framework makes of its exceptions."""

    @abstractmethod
    def fail(self, error: ToolError, own: BaseException | None) -> Any:
        """Fails as the tool itself would. `own` is what it raised, if it ran."""

    @abstractmethod
    def tell(self, reason: str, own: BaseException | None) -> Any:
        """Gives the model the guard's reason."""

    def data_of(self, value: Any) -> Any:
        """What the model will read of a value that the tool returned. Raises ToolError if it stands for a failure."""
        return value

    def with_data(self, value: Any, data: Any) -> Any:
        """The tool's value, or None, with other data in it."""
        return data

    async def worded(self, error: Exception) -> str | None:
        """What the tool's own handler lets the model read of an exception."""
        return None

    def pauses(self, error: BaseException) -> bool:
        """The framework will run the tool again from its start, so it must have done nothing yet."""
        return False

    def hands_over(self, error: BaseException) -> bool:
        """The tool has done its part, and steers the run with this exception."""
        return False


Intercept = Callable[[Call], Coroutine[Any, Any, Any]]


class Attempts:
    """Runs a call for the engine, and keeps what the last attempt gave for the framework."""

    def __init__(self, call: Call) -> None:
        self.call = call
        self.value: Any = None
        self.data: Any = None
        self.returned = False
        self.raised: BaseException | None = None
        self.reported: str | None = None
        self.control: BaseException | None = None

    async def run(self, args: Any, *, worded: bool = False) -> Any:
        call = self.call
        self.value, self.returned, self.raised, self.reported = None, False, None, None
        try:
            self.value = await call.run(args)
            self.data = as_data(call.data_of(self.value))
        except Exception as error:
            if call.hands_over(error):
                self.control = error
                return ""
            if call.pauses(error):
                self.control = error
                raise Paused("It paused the run.", committed=False) from error
            self.raised = error
            failure = self._failure(error, await call.worded(error) if worded or call.invalid else None)
            self.reported = str(failure)
            if failure is error:
                raise
            raise failure from error
        self.returned = True
        return self.data

    def _failure(self, error: Exception, words: str | None) -> Exception:
        text = words or str(error) or type(error).__name__
        if isinstance(error, KeyError) and words is None:
            text = f"KeyError: {error}"
        if self.call.invalid:
            return ToolError(text, committed=False)
        known = error if isinstance(error, ToolError) else error.__cause__
        if known is error and text == str(error):
            return error
        if isinstance(known, ToolError):
            return ToolError(
                text, retryable=known.retryable, retry_after_ms=known.retry_after_ms, committed=known.committed
            )
        return error if text == str(error) else ToolError(text)

    def pass_control(self) -> None:
        if self.control is not None:
            raise self.control

    def result(self, data: Any) -> Any:
        """The tool's own value, unless a rename, a recording or `reconcile` gave other data."""
        return self.value if self.returned and data == self.data else self.call.with_data(self.value, data)


def as_data(value: Any) -> Any:
    """The frameworks show the model the text of a value that is not JSON."""
    return to_jsonable_python(value, fallback=str, bytes_mode="base64", inf_nan_mode="strings")


def finish(work: Awaitable[T]) -> T:
    """Runs a coroutine that never suspends, so that sync and async callers share one piece of code."""
    steps = work.__await__()
    try:
        next(steps)
    except StopIteration as done:
        result: T = done.value
        return result
    steps.close()
    raise InputError("An async function was called from a sync run. Use the framework's async entry point.")
