"""The lifetime of the engine's process, seen from outside a Python that uses it."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path
from textwrap import dedent

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")

PRELUDE = """
import os, signal, sys, threading, time
from pathlib import Path
from nofluke import DriverError
from nofluke._driver import driver

def engine(channel=None):
    "The id of the engine's process, once that has answered."
    channel = channel or driver()
    try:
        channel.request("no.such")
    except DriverError as error:
        if "has no method" not in str(error):
            raise
    return channel.process.pid
"""


def start(code, **environment):
    warnings = ["-W", "error", "-W", "ignore:This process:DeprecationWarning"]
    return subprocess.Popen(
        [sys.executable, "-u", *warnings, "-c", PRELUDE + dedent(code)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        env={**os.environ, **environment},
        start_new_session=True,
    )


def run(code, **environment):
    with start(code, **environment) as python:
        try:
            return python.communicate(timeout=120)
        finally:
            python.kill()


def ends(pid):
    """An orphan's zombie counts as ended, as it is for init to collect."""
    for _ in range(1200):
        try:
            if Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].startswith("Z"):
                return True
        except OSError:
            return True
        time.sleep(0.05)
    return False


def test_the_import_starts_nothing_and_threads_share_one_engine():
    out, err = run("""
        print(Path(f"/proc/self/task/{os.getpid()}/children").read_text() == "")
        seen, together = [], threading.Barrier(8)
        threads = [threading.Thread(target=lambda: (together.wait(), seen.append(engine()))) for _ in range(8)]
        [thread.start() for thread in threads], [thread.join() for thread in threads]
        print(len(seen), len(set(seen)))
    """)
    assert (out, err) == ("True\n8 1\n", "")


@pytest.mark.parametrize("ending", ["pass", "raise KeyError"])
def test_python_collects_the_engine_before_it_exits(ending):
    out, err = run(f"print(engine()); {ending}")
    assert not Path(f"/proc/{int(out)}").exists()
    assert "Warning" not in err


@pytest.mark.parametrize("ending", ["os._exit(0)", "os.kill(os.getpid(), signal.SIGKILL)"])
def test_the_engine_ends_with_a_python_that_cannot_clean_up(ending):
    assert ends(int(run(f"print(engine()); {ending}")[0]))


def test_an_exit_handler_of_the_user_still_has_the_engine():
    assert run("import atexit; atexit.register(lambda: print(engine() == first)); first = engine()") == ("True\n", "")


def test_ctrl_c_leaves_the_engine_to_a_python_that_goes_on():
    assert run("""
        first = engine()
        try:
            os.killpg(0, signal.SIGINT)
            time.sleep(60)
        except KeyboardInterrupt:
            print(engine() == first)
    """) == ("True\n", "")


def test_a_forked_child_has_its_own_engine_and_cannot_use_its_parents():
    out, err = run("""
        parents, first = driver(), engine()
        if os.fork() == 0:
            print(engine() != first)
            try:
                engine(parents)
            except DriverError as error:
                print("after the fork" in str(error))
            sys.exit()
        print(os.wait()[1], engine() == first)
    """)
    assert (out, err) == ("True\nTrue\n0 True\n", "")


def test_a_forked_child_does_not_keep_its_parents_engine_alive():
    with start("print(engine()); os._exit(0) if os.fork() else print(sys.stdin.read())") as python:
        assert ends(int(python.stdout.readline()))
        assert python.communicate("the child was there")[0] == "the child was there\n"


def test_a_killed_engine_is_named_collected_and_replaced():
    out, err = run("""
        old, first = driver(), engine()
        os.kill(first, signal.SIGKILL)
        try:
            engine(old)
        except DriverError as error:
            print(error)
        print(os.path.exists(f"/proc/{first}"), engine() != first)
    """)
    assert (out, err) == ("nofluke's engine was ended by signal 9 (Killed).\nFalse True\n", "")


def test_what_a_crashing_engine_says_is_shown_and_is_in_the_error():
    out, err = run("""
        channel = driver()
        channel.notify("fatal.notice")
        channel.ended.wait()
        try:
            channel.request("no.such")
        except DriverError as error:
            print(error)
    """)
    assert out.startswith("nofluke's engine ended with exit code 1.")
    assert 'no method "fatal.notice"' in out
    assert 'no method "fatal.notice"' in err


def test_of_node_options_only_the_memory_limit_reaches_the_engine():
    out, err = run(
        """
        environment = Path(f"/proc/{engine()}/environ").read_text().split("\\0")
        print([each for each in environment if each.startswith("NODE_OPTIONS")])
        """,
        NODE_OPTIONS="--require ./absent.js --max-old-space-size=900 --no-such-flag",
    )
    assert (out, err) == ("['NODE_OPTIONS=--max-old-space-size=900']\n", "")


def test_the_command_passes_on_streams_and_exit_codes():
    done = subprocess.run([sys.executable, "-m", "nofluke", "grade", "absent.jsonl"], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (2, "")
    assert "absent.jsonl" in done.stderr


def test_a_signal_to_the_command_reaches_the_engine(tmp_path):
    serve = [sys.executable, "-m", "nofluke", "serve", "--port", "0", "--store", tmp_path]
    with subprocess.Popen(serve, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as server:
        try:
            assert any("http://" in line for line in server.stdout)
            assert f"NOFLUKE_PYTHON={sys.executable}" in Path(f"/proc/{server.pid}/environ").read_text().split("\0")
        finally:
            server.send_signal(signal.SIGTERM)
        assert server.wait(120) == 0
