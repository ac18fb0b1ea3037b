"""The engine's process, which starts on first use and ends when its pipe closes."""

import os
import subprocess
import threading
from pathlib import Path

from ._channel import Channel

_starting = threading.Lock()
_running: tuple[int, Channel] | None = None


def command(script: str) -> list[str]:
    """The command that runs one of the engine's scripts."""
    return ["node", str(Path(__file__).parents[3] / "dist" / script)]


def driver() -> Channel:
    """This process's channel to the engine. After a fork, or the engine's end, it is a new one."""
    global _running
    with _starting:
        if not _running or _running[0] != os.getpid() or _running[1].ended.is_set():
            process = subprocess.Popen(command("driver.js"), stdin=subprocess.PIPE, stdout=subprocess.PIPE)
            assert process.stdin and process.stdout
            channel = Channel(process.stdout, process.stdin, lambda: "nofluke's engine has ended.")
            channel.start()
            _running = (os.getpid(), channel)
        return _running[1]
