"""The guard's logic is written once, as generators that yield what they wait for. `run` and `arun` do the waiting."""

import asyncio
import contextlib
import contextvars
import inspect
import threading
import time
from collections.abc import Callable, Generator
from concurrent.futures import Future
from concurrent.futures import TimeoutError as FutureTimeout
from dataclasses import dataclass
from typing import Any, TypeVar

T = TypeVar("T")


@dataclass
class Wait:
    """Until the future is done, or the time is up. The future is never cancelled."""

    future: Future[Any]
    seconds: float


@dataclass
class Sleep:
    seconds: float


@dataclass
class Invoke:
    """Calls the user's function, and gives its result."""

    function: Callable[..., Any]
    args: tuple[Any, ...]


Steps = Generator[Wait | Sleep | Invoke, Any, T]


def run(steps: Steps[T]) -> T:
    resume: Callable[[Any], Any] = steps.send
    value: Any = None
    while True:
        try:
            step = resume(value)
        except StopIteration as end:
            return end.value  # type: ignore[no-any-return]
        try:
            resume, value = steps.send, _do(step)
        except BaseException as error:
            resume, value = steps.throw, error


async def arun(steps: Steps[T]) -> T:
    resume: Callable[[Any], Any] = steps.send
    value: Any = None
    while True:
        try:
            step = resume(value)
        except StopIteration as end:
            return end.value  # type: ignore[no-any-return]
        try:
            resume, value = steps.send, None
            if isinstance(step, Wait):
                await _wait(step)
            elif isinstance(step, Sleep):
                await asyncio.sleep(step.seconds)
            else:
                value = step.function(*step.args)
                while inspect.isawaitable(value):
                    value = await value
        except BaseException as error:
            resume, value = steps.throw, error


def _do(step: Wait | Sleep | Invoke) -> Any:
    if isinstance(step, Wait):
        with contextlib.suppress(FutureTimeout):
            step.future.exception(step.seconds)
        return None
    if isinstance(step, Sleep):
        return time.sleep(step.seconds)
    result = step.function(*step.args)
    if inspect.isawaitable(result):
        if inspect.iscoroutine(result):
            result.close()
        raise TypeError("The function gave an awaitable, which a sync guard cannot wait for. Use AsyncGuard.")
    return result


async def _wait(step: Wait) -> None:
    loop = asyncio.get_running_loop()
    woken = loop.create_future()

    def wake() -> None:
        if not woken.done():
            woken.set_result(None)

    def on_done(_: object) -> None:
        # The loop may have been closed with this task still in it.
        with contextlib.suppress(RuntimeError):
            loop.call_soon_threadsafe(wake)

    step.future.add_done_callback(on_done)
    timer = loop.call_later(step.seconds, wake)
    try:
        await woken
    finally:
        timer.cancel()


def in_thread(work: Callable[[], T]) -> Future[T]:
    """Not an executor's thread, as an executor takes no work once the main thread has ended."""
    future: Future[T] = Future()

    def finish() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=contextvars.copy_context().run, args=(finish,), name="nofluke-guard", daemon=True).start()
    return future
