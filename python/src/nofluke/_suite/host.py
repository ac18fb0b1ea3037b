"""Runs a suite's functions when the engine asks for them."""

import asyncio
import contextlib
import difflib
import functools
import inspect
import random
import sys
import threading
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Iterator, Mapping
from typing import Any

from .._channel import Channel, Incoming
from .._errors import DriverError, InputError, Outage
from .._frameworks.results import answer_of
from .asserts import holds_assert
from .describe import Description
from .failures import traceback_of
from .functions import is_async
from .goal_scope import scope_of
from .long_numbers import LongNumbers
from .suite import Suite
from .threads import Lanes, allow_interrupts
from .trial import Trial
from .turn import CURRENT_TURN, AsyncTurn, Draft, Turn, recordable, report, run_tool

Fixtures = Mapping[str, Any]
Params = dict[str, Any]

#: Of every suite in this process, by conversation.
_trials: dict[str, Trial] = {}


def _take_unawaited(incoming: Incoming) -> None:
    """The thread that waits for the engine may be stuck in an agent, so `stop` comes this way."""
    if incoming.method != "suite.stop":
        incoming.fail(DriverError("The call was given up before its tool ran."))
    elif trial := _trials.get(incoming.params["id"]):
        trial.stop()


class SuiteHost:
    """Pass `serve` to a request of the channel, or give `lanes` for trials that run side by side."""

    def __init__(self, suite: Suite, channel: Channel, lanes: Lanes | None = None) -> None:
        self.channel, self._lanes = channel, lanes
        self._described = Description(suite)
        self._world = self._described.world
        self._numbers = LongNumbers()
        self._numbers.plain(self._described.data["written"])
        self._functions = [*self._world.values(), *self._described.functions]
        #: The parameters of the suite's functions that nofluke does not give.
        self.fixture_names = list(dict.fromkeys(name for one in self._functions for name in one.fixtures))
        channel.handlers["suite"] = self._dispatch if lanes else _take_unawaited

    def describe(self) -> dict[str, Any]:
        return self._described.data

    def require(self, fixtures: Collection[str] = ()) -> None:
        """Refuses a parameter that neither nofluke nor these fixtures give."""
        for function in self._functions:
            for name in function.fixtures:
                if name not in fixtures:
                    near = difflib.get_close_matches(name, function.offered, 1)
                    advice = f"Did you mean `{near[0]}`? " if near else ""
                    offered = f"It may take {', '.join(function.offered)}. " if function.offered else ""
                    raise InputError(
                        f"{function.subject} takes `{name}`, which nobody gives. {advice}{offered}"
                        "Any other parameter is a pytest fixture, which needs the suite to be run by pytest."
                    )

    def serve(self, incoming: Incoming, fixtures: Fixtures | None = None) -> None:
        """Answers in this thread."""
        allow_interrupts()
        try:
            self._answer(incoming, self._trial_of(incoming), fixtures or {})
        except KeyboardInterrupt:
            self.close()
            raise

    def close(self, seconds: float = 10) -> None:
        """Ends the trials that the engine left open, and tears down their worlds."""
        waiting = []
        for trial in [one for one in list(_trials.values()) if one.numbers is self._numbers]:
            done = threading.Event()
            waiting.append(done)
            trial.stop()
            if trial.lane:
                trial.lane.jobs.put(functools.partial(self._close, trial, done))
            else:
                self._close(trial, done)
        until = time.monotonic() + seconds
        for done in waiting:
            done.wait(until - time.monotonic())

    def _close(self, trial: Trial, done: threading.Event) -> None:
        try:
            trial.context.run(trial.tear_down)
        except Exception as error:
            print(f"A teardown failed:\n{traceback_of(error)}", file=sys.stderr)
        finally:
            _trials.pop(trial.id, None)
            done.set()

    def _trial_of(self, incoming: Incoming) -> Trial:
        """A goal or a perturbation has no conversation, and gets a trial to itself."""
        params = incoming.params
        trial = _trials.get(params.get("id"))
        if not trial:
            trial = Trial(params.get("id", ""), self.channel, self._numbers, self._lanes)
            trial.lane = self._lanes.take(bool(trial.id)) if self._lanes else None
            if "seed" in params:
                trial.world = self._numbers.restore(params["seed"])
                _trials[trial.id] = trial
        return trial

    def _dispatch(self, incoming: Incoming) -> None:
        if incoming.method == "suite.stop" or incoming.params.get("forCaller"):
            return _take_unawaited(incoming)
        trial = self._trial_of(incoming)
        if not self._world and not trial.busy and incoming.method in ("suite.snapshot", "suite.tear_down"):
            # No code of the user's runs, so no other thread need be woken.
            self._answer(incoming, trial, {})
        elif trial.lane:
            trial.lane.jobs.put(lambda: self._answer(incoming, trial, {}))

    def _answer(self, incoming: Incoming, trial: Trial, fixtures: Fixtures) -> None:
        role = incoming.method.removeprefix("suite.")
        method: Callable[[Trial, Params, Fixtures], Any] = getattr(self, f"_{role}")
        params = self._numbers.restore(incoming.params)
        busy = (
            threading.get_ident(),
            lambda: incoming.fail(Outage("The code was still running, and was left behind.")),
        )
        try:
            try:
                if role in ("set_up", "turn", "tool"):
                    trial.check_on()
                    trial.busy = busy
                result = trial.context.run(lambda: trial.finish(method(trial, params, fixtures)))
            finally:
                if trial.busy is busy:
                    trial.busy = None
                if role == "tear_down" or trial.id not in _trials:
                    self._release(trial)
            incoming.answer(self._plain_world(result) if role == "snapshot" else result)
        except BaseException as error:
            report(incoming, error, role)
            if isinstance(error, KeyboardInterrupt) and not self._lanes:
                raise

    def _release(self, trial: Trial) -> None:
        _trials.pop(trial.id, None)
        lane, trial.lane = trial.lane, None
        if self._lanes and lane:
            self._lanes.give_back(lane)

    def _set_up(self, trial: Trial, params: Params, fixtures: Fixtures) -> None:
        trial.world = trial.hold(self._world["set_up"]((), params | {"conversation_id": trial.id}, fixtures))
        if tear_down := self._world.get("tear_down"):
            trial.teardowns.append(lambda: tear_down([trial.world], {}, fixtures))

    def _snapshot(self, trial: Trial, _: Params, fixtures: Fixtures) -> Any:
        snapshot = self._world.get("snapshot")
        return snapshot([trial.world], {}, fixtures) if snapshot else trial.world

    def _plain_world(self, data: object) -> Any:
        try:
            return self._numbers.plain(data)
        except InputError as error:
            raise InputError(f"{error}. Give the world as data in @suite.snapshot.") from None

    def _change(self, trial: Trial, params: Params, fixtures: Fixtures) -> Any:
        if change := self._world.get("change"):
            changed = change([trial.world, params["path"], params["value"]], {}, fixtures)
            # What it returns, such as a cursor, need not be data.
            return _without_result(changed) if inspect.isawaitable(changed) else None
        holder = trial.world
        for key in params["path"][:-1]:
            holder = holder[int(key)] if isinstance(holder, list) else holder.setdefault(key, {})
        last = params["path"][-1]
        holder[int(last) if isinstance(holder, list) else last] = params["value"]
        return None

    def _tear_down(self, trial: Trial, _params: Params, _fixtures: Fixtures) -> None:
        trial.tear_down()

    def _turn(self, trial: Trial, params: Params, fixtures: Fixtures) -> Any:
        answer = {"reply": self._reply(trial, params, fixtures)}
        # Most trials have one turn, and this saves them the request for a snapshot, which would also tell of an error.
        if "seed" in params:
            with contextlib.suppress(InputError):
                answer["world"] = self._numbers.plain(trial.world)
        return answer

    def _reply(self, trial: Trial, params: Params, fixtures: Fixtures) -> Any:
        agent = self._described.functions[params["function"]]
        turn = (AsyncTurn if is_async(agent.function) else Turn)(trial, self._described.tools, params)
        trial.world_code = lambda role, given: getattr(self, f"_{role}")(trial, given, fixtures)
        token = CURRENT_TURN.set(turn)
        try:
            reply = agent([turn], {}, fixtures)
            reply = trial.finish(_with_its_calls(trial, reply)) if inspect.isawaitable(reply) else reply
        finally:
            CURRENT_TURN.reset(token)
        if isinstance(reply, str):
            return reply
        try:
            reply = answer_of(turn, reply)
            if isinstance(reply, Iterator | AsyncIterator):
                raise InputError("It is a stream. Read it to its end, and return the text")
            return self._numbers.plain(reply)
        except InputError as error:
            # The agent may well have done the task.
            raise Outage(f"The agent's reply cannot be recorded. {error}.") from None

    def _tool(self, trial: Trial, params: Params, _: Fixtures) -> Any:
        result = trial.finish(run_tool(trial, self._described.tools[params["name"]], params))
        return recordable(trial, params["name"], result)

    def _goal(self, trial: Trial, params: Params, fixtures: Fixtures) -> Any:
        goal = self._described.functions[params["function"]]
        result = trial.finish(goal((), scope_of(params["scope"]), fixtures))
        if result is None and params["role"] == "goal":
            if not holds_assert(goal.function):
                raise InputError(f"{goal.subject} returned None. Return True or False on every path, or only assert.")
            return True
        return result

    def _apply(self, trial: Trial, params: Params, fixtures: Fixtures) -> Any:
        draft = Draft(**params["draft"], random=random.Random(params["random"]).random)
        trial.finish(self._described.functions[params["function"]]([draft], {}, fixtures))
        changed = {"world": draft.world, "vars": draft.vars, "context": draft.context, "turns": draft.turns}
        return self._numbers.plain(changed)


async def _without_result(work: Awaitable[Any]) -> None:
    await work


async def _with_its_calls(trial: Trial, reply: Awaitable[Any]) -> Any:
    """A call that the agent did not wait for still needs the loop and the trial's thread."""
    result = await reply
    await asyncio.sleep(0)
    while trial.open_calls:  # noqa: ASYNC110
        await asyncio.sleep(0.001)
    return result
