"""A suite as data for the engine, in which a number stands for each function. See src/suite/python/definition.ts."""

import json
import re
from collections.abc import Mapping
from typing import Any

from .._errors import InputError
from .._json import as_text, path_text
from .functions import UserFunction, name_of, source_of
from .suite import Suite
from .tools import SuiteTool

_GOAL = ("before", "world", "vars", "output", "run", "calls", "user", "said", "context")

#: What a function of each role is given by place, and what it may take by name.
ROLES: dict[str, tuple[tuple[str, ...], tuple[str, ...]]] = {
    "agent": (("turn",), ()),
    "goal": ((), _GOAL),
    "when": ((), _GOAL),
    "apply": (("draft",), ()),
    "set_up": ((), ("seed", "vars", "context", "case", "trial", "conversation_id")),
    "snapshot": (("world",), ()),
    "tear_down": (("world",), ()),
    "change": (("world", "path", "value"), ()),
}

Place = tuple[str | int, ...]


class Description:
    def __init__(self, suite: Suite) -> None:
        self.functions: list[UserFunction] = []
        self.tools = {name: tool for name, tool in suite._tools.items() if isinstance(tool, SuiteTool)}
        self.world = {role: UserFunction(one, role, *ROLES[role]) for role, one in suite._world.items()}
        self._suite = suite
        self._listed: list[dict[str, Any]] = []
        self._numbers: dict[tuple[str, int], int] = {}
        if self.world and "set_up" not in self.world:
            self.world["set_up"] = UserFunction(lambda seed: seed, "set_up", *ROLES["set_up"])

        keys = {re.sub(r"_(.)", lambda found: found[1].upper(), key): value for key, value in suite._keys.items()}
        written = self._checks((), keys | ({"goals": suite._goals} if suite._goals else {}))
        if isinstance(cases := written.get("cases"), list | tuple):
            written["cases"] = [self._checks(("cases", at), one) for at, one in enumerate(cases)]
        written["agents"] = {name: self._take(("agents", name), one, "agent") for name, one in suite._agents.items()}
        if suite._tools:
            written["tools"] = {name: self._tool(tool) for name, tool in suite._tools.items()}
        if not suite._agents:
            raise suite._mistake("the suite has no agent. Put @suite.agent above a function that takes a turn.")
        if not __debug__ and any(one["role"] == "goal" for one in self._listed):
            raise suite._mistake("goals cannot run under `python -O` or PYTHONOPTIMIZE, which leave every assert out.")
        plain = self._as_data((), written)
        self._require_text_keys(("world",), written.get("world"))
        self.data = {
            "file": path_text(suite.file),
            "written": plain,
            "functions": self._listed,
            "tools": {
                name: {"schema": tool.schema, "takesTrial": "trial" in tool.takes, "source": source_of(tool.function)}
                for name, tool in self.tools.items()
            },
            "world": {role: source_of(one.function) for role, one in self.world.items()},
        }

    def _tool(self, tool: Any) -> Any:
        if not isinstance(tool, SuiteTool):
            return tool
        tool.compile()
        return {"description": tool.description} if tool.description else {}

    def _checks(self, place: Place, holder: Any) -> Any:
        """The suite or a case, without the functions in its goals and perturbations."""
        if not isinstance(holder, Mapping):
            return holder
        plain = dict(holder)
        for key, roles in (("goals", {"check": "goal", "when": "when"}), ("perturb", {"apply": "apply"})):
            if isinstance(plain.get(key), list | tuple):
                plain[key] = [self._entry((*place, key, at), one, roles) for at, one in enumerate(plain[key])]
        return plain

    def _entry(self, place: Place, entry: Any, roles: dict[str, str]) -> Any:
        if callable(entry):
            entry = {"id": name_of(entry), next(iter(roles)): entry}
        if not isinstance(entry, Mapping):
            return entry
        return {key: self._take((*place, key), one, roles[key]) if key in roles else one for key, one in entry.items()}

    def _take(self, place: Place, function: Any, role: str) -> Any:
        if not callable(function):
            return function
        number = self._numbers.setdefault((role, id(function)), len(self.functions))
        if number == len(self.functions):
            self.functions.append(UserFunction(function, role, *ROLES[role]))
            takes = self.functions[-1].takes
            self._listed.append({"role": role, "takes": takes, "source": source_of(function), "places": []})
        self._listed[number]["places"].append(place)
        return None

    def _require_text_keys(self, place: Place, value: Any) -> None:
        """A tool's look-up by a number would fail, and the agent be blamed."""
        parts = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else []
        for key, one in parts:
            if isinstance(value, dict) and not isinstance(key, str):
                why = f"has the key {key!r}, which your code would get as text. Write it as text."
                raise self._suite._mistake(f"`{'.'.join(map(str, place))}` {why}")
            self._require_text_keys((*place, key), one)

    def _as_data(self, place: Place, value: Any) -> Any:
        try:
            return json.loads(as_text(value))
        except InputError as error:
            parts = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else []
            for key, one in parts if len(place) < 20 else []:
                self._as_data((*place, key), one)
            why = (
                "is a function. Only an agent, a tool, a goal's `check` or `when`, and a perturbation's `apply` may be "
                "one. Write a rule as an expression."
                if callable(value)
                else f"is not data. {error}." + " Make a live world in @suite.set_up." * (place[:1] == ("world",))
            )
            raise self._suite._mistake(f"`{'.'.join(map(str, place))}` {why}") from None
