"""The process that the engine starts for a suite's file. It ends when its pipe closes, after the teardowns."""

import atexit
import contextlib
import faulthandler
import os
import signal
import sys
import threading
from pathlib import Path

from .._channel import Channel, Incoming
from .._errors import InputError
from .failures import failure_of, traceback_of
from .host import SuiteHost
from .load import load_suite, own_modules, shared_code
from .threads import Lanes, allow_interrupts

#: For the teardowns, and again for `atexit`.
LAST_SECONDS = 10


def take_standard_streams() -> Channel:
    """Whatever a user's code prints, even from C, then goes to standard error."""
    reader, writer = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    return Channel(reader, writer, lambda: "nofluke's engine has ended.")


def main() -> None:
    channel, lanes = take_standard_streams(), Lanes()
    hosts: list[SuiteHost] = []

    def load(incoming: Incoming) -> None:
        # The engine's names are UTF-8, whatever the locale.
        file = Path(os.fsdecode(incoming.params["file"].encode()))
        sys.argv = [str(file)]
        try:
            hosts.append(SuiteHost(load_suite(file), channel, lanes))
            hosts[0].require()
            incoming.answer({"described": hosts[0].describe(), "modules": own_modules(), "code": shared_code(file)})
        except InputError as error:
            incoming.fail(error)
        except BaseException as error:
            what = failure_of(error, "load")["message"] if isinstance(error, SystemExit) else ""
            incoming.fail(
                InputError(f"{file}  could not be imported. {what}".rstrip() + f"\n{traceback_of(error).rstrip()}")
            )

    def end() -> None:
        channel.ended.wait()
        try:
            for host in hosts:
                host.close(LAST_SECONDS)
            threading.Timer(LAST_SECONDS, os._exit, [0]).start()
            # An ordinary exit would wait for threads that an agent left running.
            atexit._run_exitfuncs()
            with contextlib.suppress(OSError, ValueError):
                sys.stderr.flush()
        finally:
            os._exit(0)

    faulthandler.enable()
    allow_interrupts()
    # Ctrl-C reaches the engine too, which decides what to do.
    signal.signal(signal.SIGINT, lambda *_: None)
    for name in ("SIGTERM", "SIGHUP"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), lambda *_: channel.ended.set())
    channel.handlers["host"] = lambda incoming: lanes.main.jobs.put(lambda: load(incoming))
    channel.start()
    threading.Thread(target=end, name="nofluke-end", daemon=True).start()
    lanes.main.work()


if __name__ == "__main__":
    main()
