"""A call of a Pydantic AI tool."""

import inspect
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any

from pydantic import ValidationError
from pydantic_ai import ApprovalRequired, CallDeferred, ModelRetry, RunContext, ToolReturn
from pydantic_ai.exceptions import ToolFailed
from pydantic_core import from_json, to_json

from .._errors import ToolError
from .._frameworks.call import Call, as_data

_REFUSED = "\0refused"


def sent_arguments(args: Any) -> Any:
    """Text that is not JSON is recorded as it is."""
    try:
        return from_json(args or "{}", allow_inf_nan=False) if isinstance(args, str) else args or {}
    except ValueError:
        return args


class ToolCall(Call):
    """`args` are as the model wrote them, which is how an approval shows them. The tool gets `validated`."""

    def __init__(
        self,
        ctx: RunContext[Any],
        validator: Any,
        validated: dict[str, Any],
        invoke: Callable[[dict[str, Any]], Awaitable[Any]],
    ) -> None:
        part = ctx._tool_call
        name = part.tool_name if part else ctx.tool_name or ""
        super().__init__(name, sent_arguments(part.args) if part else as_data(validated), ctx.tool_call_id)
        self._ctx, self._validator, self._validated, self._invoke = ctx, validator, validated, invoke

    def validate(self, args: Any) -> dict[str, Any]:
        validated: dict[str, Any] = self._validator.validate_json(to_json(args), context=self._ctx.validation_context)
        return validated

    def take_changes(self) -> None:
        """Where a hook has changed the arguments since the model wrote them, the rules must see what will run."""
        try:
            again = self.validate(self.args)
            # A default may differ each time, as a new id does.
            steady = [key for key, value in self.validate(self.args).items() if again[key] == value]
            is_same = again.keys() == self._validated.keys() and all(again[k] == self._validated[k] for k in steady)
        except ValidationError:
            is_same = False
        if not is_same:
            self.args = as_data(self._validated)

    async def run(self, args: Any) -> Any:
        return await self._invoke(self._validated if args == self.args else self.validate(args))

    def data_of(self, value: Any) -> Any:
        return value.return_value if isinstance(value, ToolReturn) else value

    def with_data(self, value: Any, data: Any) -> Any:
        return replace(value, return_value=data) if isinstance(value, ToolReturn) else data

    def fail(self, error: ToolError, own: BaseException | None) -> Any:
        if own is None or isinstance(own, ModelRetry | ToolFailed | ValidationError):
            return self.tell(str(error), own)
        raise error

    def tell(self, reason: str, own: BaseException | None) -> Any:
        raise ModelRetry(reason) if isinstance(own, ModelRetry | ValidationError) else ToolFailed(reason)

    def pauses(self, error: BaseException) -> bool:
        return isinstance(error, ApprovalRequired)

    def hands_over(self, error: BaseException) -> bool:
        return isinstance(error, CallDeferred)


class _Lenient:
    """A validator is sync and has no context, so its error is carried on to the check that follows it."""

    def __init__(self, inner: Any) -> None:
        self._inner = inner

    def validate_json(self, *args: Any, **options: Any) -> Any:
        return _carried(self._inner.validate_json, args, options)

    def validate_python(self, *args: Any, **options: Any) -> Any:
        return _carried(self._inner.validate_python, args, options)


def _carried(validate: Callable[..., Any], args: tuple[Any, ...], options: dict[str, Any]) -> Any:
    try:
        return validate(*args, **options)
    except ValidationError as error:
        return {_REFUSED: error}


def noting_refusals(
    validator: Any,
    check: Callable[..., Any] | None,
    intercept: Callable[[ToolCall], Awaitable[Any]],
    then: Callable[[RunContext[Any], dict[str, Any]], Awaitable[None]] | None = None,
) -> tuple[Any, Callable[..., Awaitable[None]]]:
    """A tool's validator and its check, such that arguments which fail either still make a call."""

    async def checking(ctx: RunContext[Any], /, **args: Any) -> None:
        try:
            if _REFUSED in args:
                raise args[_REFUSED]
            try:
                if check is not None and inspect.isawaitable(checked := check(ctx, **args)):
                    await checked
            except ApprovalRequired:
                if then is not None:
                    await then(ctx, args)
                raise
        except (ValidationError, ModelRetry, ToolFailed) as error:
            await intercept(_Refused(ctx, error))
            raise
        if then is not None:
            await then(ctx, args)

    return _Lenient(validator), checking


class _Refused(ToolCall):
    def __init__(self, ctx: RunContext[Any], error: Exception) -> None:
        super().__init__(ctx, None, {}, self.run)
        self.invalid = True
        self._error = error

    async def run(self, args: Any) -> Any:
        raise self._error
