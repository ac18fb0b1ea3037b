"""Where users' code runs: a thread for each trial, and one event loop for them all."""

import asyncio
import contextlib
import signal
import sys
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from queue import SimpleQueue
from types import FrameType
from typing import Any

from .failures import PACKAGE, Stopped

Job = Callable[[], object]


class Lane:
    """A thread that does jobs in turn."""

    def __init__(self) -> None:
        self.jobs: SimpleQueue[Job] = SimpleQueue()

    def work(self) -> None:
        while True:
            with contextlib.suppress(Stopped):
                self.jobs.get()()


class Lanes:
    """The main thread is given out first, since only there can a blocking call be interrupted."""

    def __init__(self) -> None:
        self.main = Lane()
        self._idle_main, self._idle = [self.main], list[Lane]()

    def take(self, for_trial: bool = True) -> Lane:
        for idle in (self._idle_main, self._idle) if for_trial else (self._idle,):
            with contextlib.suppress(IndexError):
                return idle.pop()
        lane = Lane()
        threading.Thread(target=lane.work, name="nofluke-trial", daemon=True).start()
        return lane

    def give_back(self, lane: Lane) -> None:
        (self._idle_main if lane is self.main else self._idle).append(lane)


class SharedLoop:
    """The event loop. It has a thread of its own, or else is run by a thread that waits for it, as under pytest."""

    def __init__(self, has_thread: bool) -> None:
        self.has_thread = has_thread
        self.loop = asyncio.new_event_loop()
        self.thread: int | None = None
        self._running = threading.Lock()
        if has_thread:
            threading.Thread(target=self._run, name="nofluke-loop", daemon=True).start()

    def _run(self) -> None:
        self.thread = threading.get_ident()
        while True:
            # A task that calls sys.exit() must not end the other trials.
            with contextlib.suppress(SystemExit, KeyboardInterrupt, Stopped):
                self.loop.run_forever()

    def start(self, work: Awaitable[Any]) -> "Future[tuple[Any, BaseException | None]]":
        """The task has the caller's context variables. It gives a result or an error."""

        async def outcome() -> tuple[Any, BaseException | None]:
            try:
                return await work, None
            except BaseException as error:
                return None, error

        return asyncio.run_coroutine_threadsafe(outcome(), self.loop)

    def wait(self, future: "Future[Any]") -> None:
        if self.has_thread:
            return
        if asyncio._get_running_loop():
            threading.Thread(target=self.wait, args=[future], daemon=True).start()
            return
        while not future.done():
            if self._running.acquire(timeout=0.005):
                try:
                    self.thread = threading.get_ident()
                    future.add_done_callback(lambda _: self.loop.call_soon_threadsafe(self.loop.stop))
                    self.loop.run_forever()
                finally:
                    self._running.release()

    def is_stuck(self) -> bool:
        answered = threading.Event()
        self.loop.call_soon_threadsafe(answered.set)
        return not answered.wait(0.5)


_loops: dict[bool, SharedLoop] = {}
_making = threading.Lock()


def shared_loop(has_thread: bool) -> SharedLoop:
    with _making:
        if has_thread not in _loops:
            _loops[has_thread] = SharedLoop(has_thread)
        return _loops[has_thread]


def replace_stuck_loop() -> None:
    if (shared := _loops.get(True)) and shared.is_stuck() and _loops.get(True) is shared:
        del _loops[True]


#: Little else uses it, and it does nothing by default. Windows has none.
_SIGNAL: int | None = getattr(signal, "SIGURG", None)
_main_is_due: Callable[[], bool] | None = None


def allow_interrupts() -> None:
    is_main = threading.current_thread() is threading.main_thread()
    if _SIGNAL and is_main and signal.getsignal(_SIGNAL) == signal.SIG_DFL:
        signal.signal(_SIGNAL, _on_signal)


def _on_signal(_: int, frame: FrameType | None) -> None:
    if _main_is_due and _main_is_due() and _may_stop(frame):
        raise Stopped


def _may_stop(frame: FrameType | None) -> bool:
    """Our own code may be half way through a line to the engine, and a debugger is waiting for a person."""
    if not frame or frame.f_code.co_filename.startswith(PACKAGE):
        return False
    while frame and frame.f_globals.get("__name__") != "bdb":
        frame = frame.f_back
    return frame is None


def interrupt(thread: int, is_due: Callable[[], bool]) -> None:
    """Raises Stopped in a thread. One that is in a blocking call gets it afterwards, unless it is the main thread."""
    import ctypes

    global _main_is_due
    if _SIGNAL and thread == threading.main_thread().ident and signal.getsignal(_SIGNAL) is _on_signal:
        _main_is_due = is_due
        signal.pthread_kill(thread, _SIGNAL)
    elif _may_stop(sys._current_frames().get(thread)) and is_due():
        ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), ctypes.py_object(Stopped))
