"""Whether a goal that returned None has checked anything, or has forgotten its `return`."""

import ast
import functools
import inspect
import linecache
from collections.abc import Iterator
from typing import Any

from .functions import code_of, inner

_Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda


def holds_assert(function: Any) -> bool:
    """It asserts, itself or in a helper, and neither returns an answer on some path nor drops a comparison."""
    return _holds_assert(inner(function), ())


@functools.lru_cache(256)
def _holds_assert(written: Any, callers: tuple[Any, ...]) -> bool:
    code = code_of(written)
    if not code or written in callers:
        return False
    source = "".join(linecache.getlines(code.co_filename))
    nodes = _functions_in(source).get((code.co_name, code.co_firstlineno), [])
    names = {**getattr(written, "__globals__", {}), **inspect.getclosurevars(written).nonlocals}
    # Lambdas on one line cannot be told apart.
    return bool(nodes) and all(_asserts(node, names, (*callers, written)) for node in nodes)


@functools.lru_cache(16)
def _functions_in(source: str) -> dict[tuple[str, int], list[_Function]]:
    found: dict[tuple[str, int], list[_Function]] = {}
    try:
        nodes = ast.walk(ast.parse(source))
    except SyntaxError:
        return found
    for node in nodes:
        if isinstance(node, _Function):
            line = min(one.lineno for one in [node, *getattr(node, "decorator_list", [])])
            found.setdefault((getattr(node, "name", "<lambda>"), line), []).append(node)
    return found


def _asserts(function: _Function, outer: dict[str, Any], callers: tuple[Any, ...]) -> bool:
    steps = [ast.Return(function.body)] if isinstance(function, ast.Lambda) else list(_steps_of(function))
    names = outer | {one.name: one for one in steps if isinstance(one, ast.FunctionDef | ast.AsyncFunctionDef)}

    def is_assertion(value: ast.expr | None) -> bool:
        call = value.value if isinstance(value, ast.Await) else value
        if not isinstance(call, ast.Call):
            return False
        helper = _named(call.func, names)
        if (isinstance(helper, ast.AsyncFunctionDef) or inspect.iscoroutinefunction(helper)) and call is value:
            return False
        name = ast.unparse(call.func).rpartition(".")[2]
        if name.startswith("assert") or name in ("fail", "raises"):
            return True
        if isinstance(helper, _Function):
            return helper not in callers and _asserts(helper, names, (*callers, helper))
        return inspect.isfunction(helper) and _holds_assert(inner(helper), callers)

    def checks(step: ast.AST) -> bool:
        if isinstance(step, ast.Raise):
            return "AssertionError" in ast.unparse(step)
        if isinstance(step, ast.withitem):
            return is_assertion(step.context_expr)
        return isinstance(step, ast.Assert) or (isinstance(step, ast.Expr | ast.Return) and is_assertion(step.value))

    def is_slip(step: ast.AST) -> bool:
        if isinstance(step, ast.Assert):
            # `assert (test, "why")` cannot fail.
            return isinstance(step.test, ast.Tuple)
        if isinstance(step, ast.Return):
            return not (step.value is None or ast.unparse(step.value) == "None" or is_assertion(step.value))
        return isinstance(step, ast.Expr) and isinstance(step.value, ast.Compare)

    return any(map(checks, steps)) and not any(map(is_slip, steps))


def _steps_of(node: ast.AST) -> Iterator[ast.AST]:
    """The body of a nested function runs only if it is called."""
    for child in ast.iter_child_nodes(node):
        yield child
        if not isinstance(child, _Function | ast.ClassDef):
            yield from _steps_of(child)


def _named(node: ast.expr, names: dict[str, Any]) -> Any:
    if isinstance(node, ast.Attribute):
        return inspect.getattr_static(_named(node.value, names), node.attr, None)
    return names.get(node.id) if isinstance(node, ast.Name) else None
