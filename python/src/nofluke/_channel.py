"""Requests in both directions between this process and the engine. The other end is src/channel/channel.ts."""

import asyncio
import contextlib
import itertools
import json
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from queue import SimpleQueue
from typing import IO, Any

from ._errors import DriverError, from_wire, to_wire
from ._json import encode

Line = dict[str, Any]

#: What a pipe holds on every system.
_PIPE_BYTES = 4096


class Incoming:
    """A request from the engine. Any thread may answer it, once."""

    def __init__(self, channel: "Channel", line: Line) -> None:
        self.channel = channel
        self.method: str = line["method"]
        self.params: Any = line.get("params")
        self.id: int | None = line.get("id")

    def answer(self, result: object = None) -> None:
        """Raises InputError, and sends nothing, if the result is not data."""
        self._send({"id": self.id, "result": result})

    def fail(self, error: BaseException) -> None:
        self._send({"id": self.id, "error": to_wire(error)})

    def _send(self, line: Line) -> None:
        if self.id is not None:
            # Nobody is left to want the answer.
            with contextlib.suppress(DriverError):
                self.channel.send(line)


class Channel:
    """Threads and tasks may share one.

    A request that the engine makes `during` one of ours goes to that request's `serve`, in the thread or task that
    waits. So a tool runs where its agent called it, with the same connections and context variables.
    """

    def __init__(self, reader: IO[bytes], writer: IO[bytes], why_ended: Callable[[], str]) -> None:
        #: By the part of a method before its dot. They run in the thread that reads, so they must not block.
        self.handlers: dict[str, Callable[[Incoming], None]] = {}
        self.ended = threading.Event()
        self._reader, self._writer, self._why_ended = reader, writer, why_ended
        self._ids = itertools.count(1)
        self._writing = threading.Lock()
        self._waiting: dict[int, Callable[[Line | None], object]] = {}
        self._unanswered_bytes: dict[int, int] = {}

    def start(self) -> None:
        threading.Thread(target=self._read, name="nofluke-channel", daemon=True).start()

    def request(self, method: str, params: object = None, serve: Callable[[Incoming], None] | None = None) -> Any:
        inbox: SimpleQueue[Line | None] = SimpleQueue()
        number = next(self._ids)
        try:
            self._ask(number, method, params, inbox.put)
            while (line := inbox.get()) is not None and "method" in line:
                (serve or self._dispatch)(Incoming(self, line))
        finally:
            self._waiting.pop(number, None)
        return self._result(line)

    async def arequest(
        self, method: str, params: object = None, serve: Callable[[Incoming], Awaitable[None]] | None = None
    ) -> Any:
        inbox: asyncio.Queue[Line | None] = asyncio.Queue()
        loop, number = asyncio.get_running_loop(), next(self._ids)

        def deliver(line: Line | None) -> None:
            # The loop may have been closed with this task still in it.
            with contextlib.suppress(RuntimeError):
                loop.call_soon_threadsafe(inbox.put_nowait, line)

        try:
            self._ask(number, method, params, deliver)
            while (line := await inbox.get()) is not None and "method" in line:
                if serve:
                    await serve(Incoming(self, line))
                else:
                    self._dispatch(Incoming(self, line))
        finally:
            self._waiting.pop(number, None)
        return self._result(line)

    def submit(self, method: str, params: object = None) -> Future[Any]:
        """For a request during which the engine asks nothing. It does not block, even if the engine hangs."""
        future: Future[Any] = Future()
        number = next(self._ids)
        self._unanswered_bytes[number] = len(encode(params)) + len(method) + 50

        def deliver(line: Line | None) -> None:
            if self._unanswered_bytes.pop(number, None) is None:
                return
            self._waiting.pop(number, None)
            try:
                future.set_result(self._result(line))
            except Exception as error:
                future.set_exception(error)

        def ask() -> None:
            try:
                self._ask(number, method, params, deliver)
            except DriverError:
                deliver(None)

        if sum(self._unanswered_bytes.copy().values()) <= _PIPE_BYTES:
            ask()
        else:
            threading.Thread(target=ask, name="nofluke-writer", daemon=True).start()
        return future

    def notify(self, method: str, params: object = None) -> None:
        self.send({"method": method, "params": params})

    def send(self, line: Line) -> None:
        data = encode(line) + b"\n"
        try:
            with self._writing:
                self._writer.write(data)
                self._writer.flush()
        except (OSError, ValueError) as error:
            raise DriverError(self._why_ended()) from error

    def _ask(self, number: int, method: str, params: object, deliver: Callable[[Line | None], object]) -> None:
        self._waiting[number] = deliver
        if self.ended.is_set():
            raise DriverError(self._why_ended())
        self.send({"id": number, "method": method, "params": params})

    def _result(self, line: Line | None) -> Any:
        if line is None:
            raise DriverError(self._why_ended())
        if "error" in line:
            raise from_wire(line["error"])
        return line.get("result")

    def _read(self) -> None:
        try:
            for text in self._reader:
                line = json.loads(text)
                deliver = self._waiting.get(line.get("during" if "method" in line else "id"))
                if deliver:
                    deliver(line)
                elif "method" in line:
                    self._dispatch(Incoming(self, line))
        finally:
            self.ended.set()
            for deliver in list(self._waiting.values()):
                deliver(None)

    def _dispatch(self, incoming: Incoming) -> None:
        handler = self.handlers.get(incoming.method.partition(".")[0])
        if handler:
            handler(incoming)
        else:
            incoming.fail(DriverError(f"Nothing waits for {incoming.method} any more."))
