"""One trial in this process: its world, its thread, and the code that is running for it."""

import asyncio
import contextlib
import contextvars
import inspect
import threading
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from queue import Empty, SimpleQueue
from typing import Any

from .._channel import Channel
from .failures import Stopped
from .long_numbers import LongNumbers
from .threads import Job, Lane, Lanes, interrupt, replace_stuck_loop, shared_loop

#: How long the code of a trial that is over has to end, before its teardown goes on without it.
GRACE_SECONDS = 1.0


class Trial:
    """Without `lanes`, its code runs in the thread that waits for the engine."""

    def __init__(self, id: str, channel: Channel, numbers: LongNumbers, lanes: Lanes | None) -> None:
        self.id, self.channel, self.numbers, self.lanes = id, channel, numbers, lanes
        self.lane: Lane | None = None
        self.context = contextvars.copy_context()
        self.world: Any = None
        self.memory: dict[str, Any] = {}
        self.teardowns: list[Callable[[], object]] = []
        #: Starts the world's `snapshot` or `change`, which the engine may ask for in the middle of a call.
        self.world_code: Callable[[str, dict[str, Any]], Any] = lambda role, params: None
        self.over = False
        self.open_calls = 0
        #: The thread of the set-up, turn or tool that is running, and how to tell the engine that it never ended.
        self.busy: tuple[int, Callable[[], None]] | None = None
        #: While the trial's thread waits for async code, it takes the sync tools that this calls.
        self._errands: SimpleQueue[Job | None] | None = None
        self._task: asyncio.Task[Any] | None = None

    def finish(self, value: Any) -> Any:
        """Gives what a function returned, after waiting for it if the function was async."""
        if not inspect.isawaitable(value):
            return value
        shared = shared_loop(bool(self.lanes))
        if not (self.lanes and self.busy and self.busy[0] == threading.get_ident()) or self._errands:
            return self.wait(shared.start(self._tracked(value)))
        errands = self._errands = SimpleQueue()
        future = shared.start(self._tracked(value))
        future.add_done_callback(lambda _: errands.put(None))
        try:
            while errand := errands.get():
                errand()
        finally:
            self._errands = None
        while not errands.empty() and (errand := errands.get()):
            errand()
        return self.wait(future)

    async def _tracked(self, work: Awaitable[Any]) -> Any:
        self._task = self._task or asyncio.current_task()
        try:
            return await work
        finally:
            if self._task is asyncio.current_task():
                self._task = None

    def wait(self, future: "Future[tuple[Any, BaseException | None]]") -> Any:
        if not self.lanes:
            shared_loop(False).wait(future)
        result, error = future.result()
        if error:
            raise error
        return result

    async def on_own_thread(self, job: Job) -> Any:
        """Runs sync code for a task, with the task's context variables."""
        errands, context = self._errands, contextvars.copy_context()
        if not errands:
            return job()
        done: Future[tuple[Any, BaseException | None]] = Future()

        def errand() -> None:
            if done.set_running_or_notify_cancel():
                try:
                    done.set_result((context.run(job), None))
                except BaseException as error:
                    done.set_result((None, error))

        errands.put(errand)
        result, error = await asyncio.wrap_future(done)
        if error:
            raise error
        return result

    def check_on(self) -> None:
        if self.over:
            raise Stopped

    def stop(self) -> None:
        """Ends the code that is running. It does not block."""
        was_over, self.over = self.over, True
        if self.busy and not was_over:
            threading.Thread(target=self._end, args=[self.busy], name="nofluke-stop", daemon=True).start()

    def _end(self, busy: tuple[int, Callable[[], None]]) -> None:
        def goes_on(seconds: float) -> bool:
            until = time.monotonic() + seconds
            while self.busy is busy and time.monotonic() < until:
                time.sleep(0.005)
            return self.busy is busy

        if task := self._task:
            task.get_loop().call_soon_threadsafe(task.cancel)
        # An agent that is calling tools ends by itself.
        waited, pause = 0.0, 0.15
        while goes_on(pause):
            waited, pause = waited + pause, GRACE_SECONDS / 2
            if self.lanes and waited > GRACE_SECONDS:
                return self._leave_behind(self.lanes, busy)
            self._interrupt(busy)

    def _interrupt(self, busy: tuple[int, Callable[[], None]]) -> None:
        task = self._task
        if task and asyncio.current_task(task.get_loop()) is task:
            thread = shared_loop(bool(self.lanes)).thread or busy[0]
            interrupt(thread, lambda: asyncio.current_task(task.get_loop()) is task)
        elif task and not self.lanes and not asyncio.current_task(task.get_loop()):
            task.get_loop().call_soon_threadsafe(task.cancel)
        else:
            interrupt(busy[0], lambda: self.busy is busy)

    def _leave_behind(self, lanes: Lanes, busy: tuple[int, Callable[[], None]]) -> None:
        if self._task:
            replace_stuck_loop()
        stuck, self.lane = self.lane, lanes.take(False)
        self.context, self.busy, self._errands, self._task = self.context.copy(), None, None, None
        busy[1]()
        with contextlib.suppress(Empty):
            while stuck:
                self.lane.jobs.put(stuck.jobs.get_nowait())

    def hold(self, made: Any) -> Any:
        """Gives the world that a set-up returned or yielded, and keeps the rest of a generator for the teardown."""
        if inspect.isasyncgen(made):
            return self._hold_async(made)
        if not inspect.isgenerator(made):
            return self.finish(made)
        for world in made:
            self.teardowns.append(lambda: _refuse_more(next(made, _ENDED)))
            return world
        raise RuntimeError("The set-up ended before it yielded a world.")

    def _hold_async(self, made: Any) -> Any:
        ready: Future[tuple[Any, BaseException | None]] = Future()
        released: Future[None] = Future()

        # One task runs both halves, as a task group or a cancel scope around the `yield` needs.
        async def both_halves() -> None:
            try:
                ready.set_result(((await self._tracked(anext(made)), contextvars.copy_context()), None))
            except BaseException as error:
                return ready.set_result((None, error))
            await asyncio.wrap_future(released)
            _refuse_more(await anext(made, _ENDED))

        def tear_down() -> None:
            released.set_result(None)
            if not shared.has_thread or shared is shared_loop(True):
                self.wait(whole)
            else:
                raise RuntimeError("The teardown cannot run, as the agent still blocks the event loop.")

        shared = shared_loop(bool(self.lanes))
        whole = shared.start(both_halves())
        world, context = self.wait(ready)
        for variable, value in context.items():
            variable.set(value)
        self.teardowns.append(tear_down)
        return world

    def tear_down(self) -> None:
        self.over = True
        if self.teardowns:
            try:
                self.finish(self.teardowns.pop()())
            finally:
                self.tear_down()


_ENDED = object()


def _refuse_more(yielded: object) -> None:
    if yielded is not _ENDED:
        raise RuntimeError("The set-up yields twice. It must yield its world once.")
