"""A suite as its user writes it."""

import datetime
import difflib
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar, overload

from .._errors import InputError
from .functions import name_of
from .tools import SuiteTool

F = TypeVar("F", bound=Callable[..., Any])
Data = Mapping[str, Any]
File = str | os.PathLike[str]
Function = Callable[..., Any]


class Suite:
    """Cases for an agent, with the tools and the world that it acts on, and the goals that it must reach.

    The keys are those of a suite in YAML, in snake_case. Nested data is as in YAML. Paths start at the suite's file.
    """

    def __init__(
        self,
        name: str | None = None,
        *,
        cases: File | Sequence[Data | File] | None = None,
        description: str | None = None,
        policy: File | Data | None = None,
        rules: Sequence[Data] | None = None,
        world: File | Data | None = None,
        tools: Mapping[str, Data | Function] | Sequence[Function] | None = None,
        agents: Mapping[str, Data | Function] | None = None,
        goals: Sequence[Data | Function] | None = None,
        perturb: Sequence[Data] | None = None,
        stubs: Sequence[Data] | None = None,
        encoding: str | None = None,
        input: str | None = None,
        turns: Sequence[str | Data] | None = None,
        confirm: bool | Data | None = None,
        user: str | Data | None = None,
        vars: Data | None = None,
        context: Data | None = None,
        requirements: Sequence[str | Data] | None = None,
        judge: Data | None = None,
        pass_at: float | None = None,
        trials: int | None = None,
        concurrency: int | None = None,
        no_outside_effects: bool | Sequence[str] | None = None,
        timeout: str | datetime.timedelta | None = None,
        max_steps: int | None = None,
        now: str | datetime.datetime | None = None,
        seed: int | None = None,
        gate: Data | None = None,
        **unknown: None,
    ) -> None:
        given = {key: value for key, value in locals().items() if key not in ("self", "unknown")}
        caller = sys._getframe(1)
        #: Where the suite is written.
        self.file = Path(caller.f_globals.get("__file__", "suite.py")).absolute()
        self.name = name
        for key in unknown:
            near = difflib.get_close_matches(key, given, 1)
            advice = f'Did you mean "{near[0]}"?' if near else f"Its keys are: {', '.join(given)}."
            raise InputError(f'{self.file}:{caller.f_lineno}  Suite has an unknown key "{key}". {advice}')
        if isinstance(timeout, datetime.timedelta):
            given["timeout"] = f"{round(timeout.total_seconds() * 1000)}ms"
        for key, kinds in (("tools", Mapping | list | tuple), ("agents", Mapping), ("goals", list | tuple)):
            value = given.pop(key)
            if value is not None and not isinstance(value, kinds):
                raise self._mistake(f"`{key}` must be a {'list' if key == 'goals' else 'dict'}, not {value!r}.")
        self._keys = {key: value for key, value in given.items() if value is not None}
        self._agents: dict[str, Data | Function] = dict(agents or {})
        self._goals: list[Data | Function] = list(goals or [])
        self._tools: dict[str, Data | SuiteTool] = {}
        self._world: dict[str, Function] = {}
        for key, tool in tools.items() if isinstance(tools, Mapping) else [(name_of(one), one) for one in tools or []]:
            self._add(self._tools, "tool", key, SuiteTool(key, tool, None, caller.f_locals) if callable(tool) else tool)

    @overload
    def tool(self, function: F, /, *, name: str | None = None, description: str | None = None) -> F: ...
    @overload
    def tool(self, /, *, name: str | None = None, description: str | None = None) -> Callable[[F], F]: ...
    def tool(self, function: Any = None, /, *, name: str | None = None, description: str | None = None) -> Any:
        """Adds a tool. Its schema comes from the hints, less `world` and `trial`, which nofluke gives."""
        # With `from __future__ import annotations`, a hint may name a class of the enclosing function.
        names = sys._getframe(1).f_locals

        def add(run: Function) -> None:
            key = name or name_of(run)
            self._add(self._tools, "tool", key, SuiteTool(key, run, description, names))

        return self._decorate("tool", function, add)

    def declare_tool(self, name: str, description: str | None, schema: Data, run: Function | None = None) -> None:
        """Lists a tool whose code is a framework's. `run(args)` answers the calls that do not come through that."""
        self._add(self._tools, "tool", name, SuiteTool(name, run, description, {}, schema))

    @overload
    def agent(self, function: F, /, *, name: str | None = None) -> F: ...
    @overload
    def agent(self, /, *, name: str | None = None) -> Callable[[F], F]: ...
    def agent(self, function: Any = None, /, *, name: str | None = None) -> Any:
        """Adds an agent. It is given a `Turn`, or an `AsyncTurn` if it is async, and returns its reply."""
        return self._decorate(
            "agent", function, lambda run: self._add(self._agents, "agent", name or name_of(run), run)
        )

    @overload
    def goal(self, function: F, /) -> F: ...
    @overload
    def goal(
        self,
        /,
        *,
        id: str | None = None,
        when: str | Function | None = None,
        needs: str | Sequence[str] | None = None,
        weight: float | None = None,
        veto: bool | None = None,
        layer: str | None = None,
        message: str | None = None,
    ) -> Callable[[F], F]: ...
    def goal(self, function: Any = None, /, **options: Any) -> Any:
        """Adds a goal. It takes by name any of before, world, vars, output, run, calls, user, said and context."""
        given = {key: value for key, value in options.items() if value is not None}
        return self._decorate(
            "goal", function, lambda run: self._goals.append({"id": name_of(run), **given, "check": run})
        )

    def set_up(self, function: F, /) -> F:
        """Makes each trial's world. It may yield the world, and tear it down afterwards.

        It takes by name any of seed, vars, context, case, trial and conversation_id.
        """
        return self._of_world("set_up", function)

    def snapshot(self, function: F, /) -> F:
        """Is given the world, and returns it as data for the goals."""
        return self._of_world("snapshot", function)

    def tear_down(self, function: F, /) -> F:
        """Is given the world when its trial is over, however that ended."""
        return self._of_world("tear_down", function)

    def change(self, function: F, /) -> F:
        """Is given the world, a path and a value, when a perturbation sets a value during a trial."""
        return self._of_world("change", function)

    def _of_world(self, role: str, function: F) -> F:
        if role in self._world:
            raise self._mistake(f"the suite has two functions for @suite.{role}. Keep one.")
        self._decorate(role, function, lambda run: self._world.update({role: run}))
        return function

    def _decorate(self, role: str, function: Any, add: Callable[[Function], None]) -> Any:
        def decorator(run: Any) -> Any:
            if not callable(run):
                advice = f" Write @suite.{role}({'id' if role == 'goal' else 'name'}={run!r})." * isinstance(run, str)
                raise self._mistake(f"@suite.{role} needs a function, not a {type(run).__name__}.{advice}")
            add(run)
            return run

        return decorator if function is None else decorator(function)

    def _add(self, known: dict[str, Any], kind: str, name: str, value: object) -> None:
        if name in known:
            raise self._mistake(f'the suite has two {kind}s named "{name}". Rename one.')
        known[name] = value

    def _mistake(self, what: str) -> InputError:
        return InputError(f"{self.file}  {what}")
