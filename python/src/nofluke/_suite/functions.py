"""What can be read from a user's function."""

import difflib
import functools
import inspect
import linecache
from collections.abc import Callable, Collection, Mapping
from types import CodeType
from typing import Any

from .._errors import InputError


def inner(function: Any) -> Any:
    """The function that is written in the source, behind decorators, `partial` and a callable object."""
    while isinstance(function := inspect.unwrap(function), functools.partial):
        function = function.func
    return function if inspect.isroutine(function) or inspect.isclass(function) else type(function).__call__


def name_of(function: Any) -> str:
    named = function.func if isinstance(function, functools.partial) else function
    return str(getattr(named, "__name__", type(named).__name__))


def is_async(function: Any) -> bool:
    return inspect.iscoroutinefunction(function) or inspect.iscoroutinefunction(inner(function))


def code_of(function: Any) -> CodeType | None:
    return getattr(inner(function), "__code__", None)


def place_of(function: Any) -> str:
    code = code_of(function)
    return f"{code.co_filename}:{code.co_firstlineno}" if code else repr(function)


def source_of(function: Any) -> str:
    """Its lines, by which the engine tells that it has changed."""
    code = code_of(function)
    if not code:
        return name_of(function)
    last = max((line or 0 for one in _with_nested(code) for _, _, line in one.co_lines()), default=0)
    return "".join(linecache.getlines(code.co_filename)[code.co_firstlineno - 1 : last])


def _with_nested(code: CodeType) -> list[CodeType]:
    return [code, *(one for held in code.co_consts if isinstance(held, CodeType) for one in _with_nested(held))]


class UserFunction:
    """A function that is given its first arguments by place, and the others by name."""

    def __init__(
        self, function: Callable[..., Any], role: str, first: Collection[str], offered: Collection[str]
    ) -> None:
        self.function, self.offered = function, offered
        self.subject = f'{place_of(function)}  the {role} "{name_of(function)}"'
        signature = inspect.signature(function)
        try:
            bound = signature.bind_partial(*first).arguments
        except TypeError:
            raise InputError(f"{self.subject} must take ({', '.join(first)}).") from None
        #: Those of `offered` that it takes.
        self.takes: list[str] = []
        #: Its other parameters, which only pytest can give.
        self.fixtures: list[str] = []
        for name, parameter in signature.parameters.items():
            if name in bound or parameter.kind is parameter.VAR_POSITIONAL:
                continue
            if parameter.kind is parameter.VAR_KEYWORD:
                self.takes += [one for one in offered if one not in signature.parameters]
            elif name in offered:
                self.takes.append(name)
            elif parameter.default is parameter.empty:
                self.fixtures.append(name)
            elif meant := difflib.get_close_matches(name, offered, 1, 0.8):
                # It would keep its default in silence, and a goal could pass on that.
                raise InputError(
                    f"{self.subject} takes `{name}`, which nobody gives. Did you mean `{meant[0]}`? If not, rename it."
                )

    def __call__(self, first: Collection[Any], values: Mapping[str, Any], fixtures: Mapping[str, Any]) -> Any:
        named = {name: values[name] for name in self.takes} | {name: fixtures[name] for name in self.fixtures}
        return self.function(*first, **named)
