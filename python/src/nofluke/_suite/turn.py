"""What an agent, a tool and a perturbation are given."""

import asyncio
import contextlib
import inspect
import itertools
from collections.abc import Callable, Coroutine, Iterator, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from .._channel import Incoming
from .._errors import DriverError, InputError, Outage, ToolError
from .failures import failure_of
from .tools import SuiteTool
from .trial import Trial

#: `Any` for a sync agent, and an awaitable for an async one.
Result = TypeVar("Result")

CURRENT_TURN: ContextVar["Turn | AsyncTurn | None"] = ContextVar("nofluke_turn", default=None)


def current_turn() -> "Turn | AsyncTurn | None":
    """The turn whose agent is running, or None outside a trial."""
    return CURRENT_TURN.get()


def _ask(trial: Trial, method: str, **params: Any) -> Any:
    trial.check_on()
    return trial.channel.request(f"turn.{method}", {"id": trial.id, **params})


async def _ask_async(trial: Trial, method: str, **params: Any) -> Any:
    trial.check_on()
    return await trial.channel.arequest(f"turn.{method}", {"id": trial.id, **params})


class Clock(Generic[Result]):
    """The trial's time. It runs as real time does, and can also jump."""

    def __init__(self, trial: Trial, ask: Callable[..., Result]) -> None:
        self._trial, self._ask = trial, ask

    def now(self) -> int:
        """Milliseconds since 1970."""
        return int(_ask(self._trial, "now"))

    def sleep(self, milliseconds: float) -> Result:
        """Moves the clock on at once, so that a backoff costs the suite no time. Async code awaits it."""
        return self._ask(self._trial, "sleep", milliseconds=milliseconds)


class Recorder(Generic[Result]):
    """Adds to the run what the tools cannot see."""

    def __init__(self, trial: Trial, ask: Callable[..., Result]) -> None:
        self._trial, self._ask = trial, ask

    def retrieval(self, documents: Sequence[str | Mapping[str, Any]], query: str | None = None) -> None:
        _ask(self._trial, "retrieval", documents=documents, **({} if query is None else {"query": query}))

    def plan(self, plan: str | Sequence[str]) -> Result:
        """Async code awaits it, since a judge may check the plan first."""
        return self._ask(self._trial, "plan", plan=plan)

    def model(
        self,
        *,
        model: str | None = None,
        usage: Mapping[str, int] | None = None,
        cost: float | None = None,
        text: str | None = None,
        reasoning: str | None = None,
        error: str | None = None,
    ) -> None:
        """`usage` has `input` and `output`, and `cost` is in US dollars."""
        given = {"model": model, "usage": usage, "cost": cost, "text": text, "reasoning": reasoning, "error": error}
        _ask(self._trial, "model", **{key: value for key, value in given.items() if value is not None})


@dataclass(frozen=True)
class ToolContext:
    """What a tool gets by its parameter `trial`."""

    vars: dict[str, Any]
    context: dict[str, Any]
    clock: Clock[Any]
    #: Under the guard: the same in each attempt at one call.
    idempotency_key: str | None


@dataclass
class Draft:
    """A trial before it starts, for a perturbation's `apply` to change in place."""

    case: str
    trial: int
    world: dict[str, Any]
    vars: dict[str, Any]
    context: dict[str, Any]
    #: What the user says, in order.
    turns: list[str]
    #: From 0 up to 1, and the same for the same seed, case, perturbation and trial.
    random: Callable[[], float]


@dataclass(frozen=True)
class Tool(Generic[Result]):
    """A tool of one trial. Each call is recorded, and raises ToolError when the tool fails."""

    name: str
    description: str | None
    #: A JSON Schema for the arguments.
    input_schema: dict[str, Any]
    _call: Callable[[str, Any], Result] = field(repr=False)

    def __call__(self, args: Mapping[str, Any] | None = None, /, **named: Any) -> Result:
        if args is not None and not isinstance(args, Mapping):
            raise TypeError(f"Give the arguments of {self.name} by name, or as one dict.")
        return self._call(self.name, {**(args or {}), **named})


class Tools(Mapping[str, Tool[Result]]):
    """By attribute or by key."""

    def __init__(self, offered: Mapping[str, Any], takes_any: bool, call: Callable[[str, Any], Result]) -> None:
        self._offered, self._takes_any, self._call = offered, takes_any, call
        # A tool comes before a mapping's method of the same name.
        vars(self).update({name: self[name] for name in ("get", "items", "keys", "values") if name in offered})

    def __getitem__(self, name: str) -> Tool[Result]:
        description, schema = self._offered.get(name, (None, {})) if self._takes_any else self._offered[name]
        return Tool(name, description, schema, self._call)

    def __getattr__(self, name: str) -> Tool[Result]:
        if name.startswith("_"):
            raise AttributeError(name)
        if not self._takes_any and name not in self._offered:
            raise AttributeError(f'There is no tool "{name}". The tools are: {", ".join(self) or "none"}.')
        return self[name]

    def __contains__(self, name: object) -> bool:
        return name in self._offered

    def __iter__(self) -> Iterator[str]:
        return iter(self._offered)

    def __len__(self) -> int:
        return len(self._offered)


def run_tool(trial: Trial, tool: SuiteTool, params: dict[str, Any]) -> Any:
    ours = {"world": trial.world}
    if "trial" in tool.takes:
        clock = Clock(trial, _ask_async if tool.is_async else _ask)
        ours["trial"] = ToolContext(params["vars"], params["context"], clock, params.get("idempotencyKey"))
    return tool.run(params["args"], ours)


def report(incoming: Incoming, error: BaseException, role: str) -> None:
    with contextlib.suppress(DriverError):
        incoming.channel.send({"id": incoming.id, "error": failure_of(error, role)})


_call_numbers = itertools.count()


class _Call:
    """One call by an agent. The engine asks for the tool to be run zero or more times."""

    def __init__(
        self, trial: Trial, tools: Mapping[str, SuiteTool], name: str, args: Any, run: Callable[[Any], Any] | None
    ) -> None:
        trial.check_on()
        self._trial, self._tools, self._args, self._run = trial, tools, args, run
        self._sent = trial.numbers.plain(args)
        self.params = {"id": trial.id, "call": next(_call_numbers), "name": name, "args": self._sent}
        self._returned: tuple[Any, Any] | None = None
        self._raised: BaseException | None = None

    def _start(self, incoming: Incoming) -> Any:
        params = self._trial.numbers.restore(incoming.params)
        if incoming.method != "suite.tool":
            return self._trial.world_code(incoming.method.removeprefix("suite."), params)
        if not self._run:
            return run_tool(self._trial, self._tools[params["name"]], params)
        return self._run(self._args if params["args"] == self._sent else params["args"])

    def serve(self, incoming: Incoming) -> None:
        with self._reporting(incoming):
            incoming.answer(self._data(incoming, self._trial.finish(self._start(incoming))))

    async def serve_async(self, incoming: Incoming) -> None:
        def start() -> Any:
            result = self._start(incoming)
            # A lazy result, such as a cursor, must be read in the thread that made it.
            return result if inspect.isawaitable(result) else self._data(incoming, result)

        with self._reporting(incoming):
            is_here = incoming.method == "suite.tool" and (self._run or self._tools[incoming.params["name"]].is_async)
            result = start() if is_here else await self._trial.on_own_thread(start)
            incoming.answer(self._data(incoming, await result) if inspect.isawaitable(result) else result)

    def _data(self, incoming: Incoming, result: Any) -> Any:
        if incoming.method != "suite.tool":
            return self._trial.numbers.plain(result)
        data = recordable(self._trial, incoming.params["name"], result)
        self._returned, self._raised = (result, data), None
        return data

    @contextlib.contextmanager
    def _reporting(self, incoming: Incoming) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            self._raised = error
            report(incoming, error, "tool")
            if not isinstance(error, Exception | SystemExit):
                raise

    def outcome(self, ending: dict[str, Any]) -> Any:
        self._trial.check_on()
        if failure := ending.get("failure"):
            known = {"retryable": failure["retryable"], "committed": failure["committed"]}
            raise ToolError(failure["message"], retry_after_ms=failure.get("retryAfterMs"), **known) from self._raised
        result = self._trial.numbers.restore(ending.get("result"))
        if self._run and self._returned and result == self._returned[1]:
            return self._returned[0]
        return result


def recordable(trial: Trial, name: str, result: Any) -> Any:
    try:
        return trial.numbers.plain(result)
    except InputError as error:
        # The tool did its work, so this is no fault of the agent's.
        raise Outage(f"The result of {name} cannot be recorded. {error}") from None


class _Turn(Generic[Result]):
    #: What the user has just said.
    input: str
    #: The conversation up to and with `input`: `{"role", "content"}`, and any messages that the agent returned earlier.
    messages: list[Any]
    tools: Tools[Result]
    record: Recorder[Result]
    clock: Clock[Result]
    #: Which trial of the case this is, from 0.
    trial: int
    #: The same in every turn of one trial, and in no other.
    conversation_id: str
    #: The agent's own, kept from turn to turn of one trial.
    memory: dict[str, Any]
    vars: dict[str, Any]
    context: dict[str, Any]
    #: What the set-up made, or else the trial's own copy of the data.
    world: Any
    #: The suite runs with `--guard`.
    guarded: bool

    _ask: Callable[..., Result]

    def __init__(self, trial: Trial, tools: Mapping[str, SuiteTool], params: dict[str, Any]) -> None:
        self._trial, self._suite_tools = trial, tools
        self.input, self.messages, self.trial = params["input"], params["messages"], params["trial"]
        self.vars, self.context = params["vars"], params["context"]
        self.conversation_id, self.memory, self.world = trial.id, trial.memory, trial.world
        self.record, self.clock = Recorder(trial, self._ask), Clock(trial, self._ask)
        self.guarded = params["guarded"]
        others = params["others"]
        offered = {
            name: others[name] if name in others else (tools[name].description, tools[name].schema)
            for name in params["tools"]
        }
        self.tools = Tools(offered, params["takesAny"], self.call_tool)

    def call_tool(self, name: str, args: Any = None) -> Result:
        """Calls a tool by a name that a model chose. The call is recorded, and fails, even if there is no such tool."""
        raise NotImplementedError

    def call_through(self, name: str, args: Any, run: Callable[[Any], Any] | None) -> Any:
        """Calls a declared tool. The engine records it and applies faults, and has `run(args)` do the work."""
        call = _Call(self._trial, self._suite_tools, name, {} if args is None else args, run)
        return call.outcome(self._trial.channel.request("turn.call", call.params, call.serve))

    async def acall_through(self, name: str, args: Any, run: Callable[[Any], Any] | None) -> Any:
        """As `call_through`, in the caller's task. `run` may be async."""
        trial = self._trial
        call = _Call(trial, self._suite_tools, name, {} if args is None else args, run)
        trial.open_calls += 1
        try:
            return call.outcome(await trial.channel.arequest("turn.call", call.params, call.serve_async))
        except asyncio.CancelledError:
            with contextlib.suppress(DriverError):
                trial.channel.notify("turn.cancel", {"id": trial.id, "call": call.params["call"]})
            raise
        finally:
            trial.open_calls -= 1


class Turn(_Turn[Any]):
    """What a sync agent is given for each turn of a conversation."""

    _ask = staticmethod(_ask)

    def call_tool(self, name: str, args: Any = None) -> Any:
        return self.call_through(name, args, None)


class AsyncTurn(_Turn[Coroutine[Any, Any, Any]]):
    """What an async agent is given. It awaits its tools, `clock.sleep` and `record.plan`."""

    _ask = staticmethod(_ask_async)

    async def call_tool(self, name: str, args: Any = None) -> Any:
        return await self.acall_through(name, args, None)
