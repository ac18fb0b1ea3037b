"""Python suites under the `nofluke` command. Every model here is scripted."""

import json
import os
import re
import signal
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from textwrap import dedent

import pytest

from nofluke._driver import command, environment

HEAD = "import asyncio, os, sqlite3, sys, threading, time\nimport nofluke\n"


class Project:
    def __init__(self, folder):
        self.folder = folder

    def write(self, code, name="a.eval.py"):
        (self.folder / name).parent.mkdir(exist_ok=True)
        (self.folder / name).write_text(HEAD + dedent(code))

    def edit(self, name, old, new):
        text = (self.folder / name).read_text()
        assert old in text
        (self.folder / name).write_text(text.replace(old, new))

    def start(self, *words, **options):
        return subprocess.Popen([*command("cli.js"), *words], cwd=self.folder, env=environment(), text=True, **options)

    def run(self, *words):
        with self.start(*words, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
            self.out, self.err = process.communicate(timeout=60)
        return process.returncode

    def results(self, *words):
        self.run(*(words or ["eval", "--no-retest"]), "--json")
        assert self.out, self.err
        return {one["id"]: one for line in self.out.splitlines() for one in json.loads(line)["runs"]}


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


def verdicts(results):
    return {name: one["verdict"] for name, one in results.items()}


def test_the_example_in_the_docs_passes(project):
    page = (Path(__file__).parents[2] / "docs" / "python-suites.md").read_text()
    project.write(re.search(r"```python\n(.*?)```", page, re.S)[1])
    assert verdicts(project.results()) == {"patient/plain/0": "pass", "patient/plain/busy/0": "pass"}


def test_sync_and_async_mix_over_one_connection_and_one_loop(project):
    project.write("""
        import contextvars, ctypes
        from concurrent.futures import ThreadPoolExecutor
        who, loops, together = contextvars.ContextVar("who"), set(), threading.Barrier(2, timeout=20)
        suite = nofluke.Suite(cases=[{"id": "c", "input": "hi"}], trials=2, world={"n": 0},
            perturb=[{"id": "old", "age": {"tool": "add", "by": "1h", "set": {"world.n": 9}}}])

        @suite.set_up
        def db(seed):
            db = sqlite3.connect(":memory:")
            db.row_factory = sqlite3.Row
            db.execute("create table t (who)")
            yield db
            db.close()

        suite.snapshot(lambda world: {"rows": world.execute("select * from t")})
        suite.change(lambda world, path, value: world.execute("select 1"))

        @suite.tool
        def add(world):
            world.execute("insert into t values (?)", [who.get()])

        @suite.tool
        async def name():
            loops.add(asyncio.get_running_loop())
            return who.get()

        @suite.agent
        def plain(turn):
            print("noise"); os.write(1, b"noise"); together.wait()
            def ask(one):
                who.set(one)
                return turn.tools.name()
            with ThreadPoolExecutor(2) as pool:
                for one in pool.map(ask, "xy"):
                    who.set(one)
                    turn.tools.add()

        @suite.agent
        async def gathers(turn):
            async def ask(one):
                who.set(one)
                assert await turn.tools.name() == one
                await turn.tools.add()
            await asyncio.gather(ask("x"), ask("y"))

        @suite.goal
        async def both(world):
            assert sorted(row["who"] for row in world["rows"]) == ["x", "y"]
            assert loops == {asyncio.get_running_loop()}
    """)
    results = project.results()
    assert list(verdicts(results).values()) == ["pass"] * 8, results
    assert "noise" in project.err


def test_an_agent_that_never_ends_is_stopped_and_torn_down(project):
    project.write("""
        suite = nofluke.Suite(timeout="2s", max_steps=5, concurrency=6, goals=[lambda: True],
            cases=[{"id": one, "input": one} for one in ["sleeps", "blocks", "spins", "calls", "tool", "awaits"]])

        @suite.set_up
        def marks(case):
            yield {}
            print("down", case)

        suite.tool(lambda: 1, name="ping")
        suite.tool(lambda: time.sleep(600), name="hang")
        suite.tool(lambda: asyncio.sleep(600), name="wait")

        @suite.agent
        def stuck(turn):
            while True:
                try:
                    {"sleeps": lambda: time.sleep(600), "blocks": threading.Event().wait, "spins": int,
                     "calls": turn.tools.ping, "tool": turn.tools.hang, "awaits": turn.tools.wait}[turn.input]()
                except Exception:
                    pass

        @suite.agent
        async def idle(turn):
            while turn.input == "awaits":
                await asyncio.sleep(600)
            while turn.input == "calls":
                await asyncio.gather(turn.tools.ping(), return_exceptions=True)
    """)
    kinds = {name: one["cause"]["code"] for name, one in project.results().items() if "cause" in one}
    assert kinds == {
        **{f"stuck/{one}/0": "timeout" for one in ["sleeps", "blocks", "spins", "tool", "awaits"]},
        **{"stuck/calls/0": "step_limit", "idle/calls/0": "step_limit", "idle/awaits/0": "timeout"},
    }
    assert project.err.count("down") == 12


def test_goals_say_why_and_long_numbers_come_back(project):
    project.write("""
        LONG = 2**63 + 1
        def half(output): return {"pass": False, "score": 0.5, "reason": "only half"}
        def forgets(world): world["n"] == 1
        def bare(world):
            assert world["n"] == 1
        cases = {"half": half, "forgets": forgets, "bare": bare, "throws": lambda world: world["no"],
                 "long": lambda world, calls: world["id"] == calls[0]["result"] == LONG,
                 "when": {"id": "never", "when": lambda vars: False, "check": lambda: False}}
        suite = nofluke.Suite(world={"n": 2, "id": LONG}, goals=[{"id": "any", "check": "true"}], input="hi",
            cases=[{"id": name, "goals": [goal]} for name, goal in cases.items()])

        @suite.tool
        def echo(value):
            assert value == LONG
            return value

        @suite.agent
        def a(turn):
            assert turn.tools.echo(value=turn.world["id"]) == LONG
    """)
    results = project.results()
    assert {name.split("/")[1]: verdict for name, verdict in verdicts(results).items()} == {
        **{"half": "failure", "bare": "failure", "forgets": "unscored", "throws": "unscored"},
        **{"long": "pass", "when": "pass"},
    }
    assert "assert world['n'] == 1, where world['n'] is 2" in json.dumps(results["a/bare/0"])
    assert "only half" in json.dumps(results["a/half/0"])


def test_a_goal_cannot_read_what_was_not_recorded(project):
    project.write("""
        suite = nofluke.Suite(cases=[{"id": "c", "input": "hi"}], agents={"a": lambda turn: ""})

        @suite.goal
        def small(calls):
            assert not any(call.get("args", {}) == {"sum": 900} for call in calls)
    """)
    for name, args in {"cut": '{"sum": 90', "whole": '{"sum": 90}', "big": '{"sum": 900}'}.items():
        call = {"id": "1", "type": "function", "function": {"name": "pay", "arguments": args}}
        messages = [
            {"role": "user", "content": "hi"},
            {"role": "assistant", "tool_calls": [call]},
            {"role": "tool", "tool_call_id": "1", "content": "ok"},
        ]
        with (project.folder / "runs.jsonl").open("a") as file:
            print(json.dumps({"id": name, "messages": messages}), file=file)
    results = project.results("grade", "runs.jsonl", "--goals", "a.eval.py")
    assert verdicts(results) == {"cut": "unscored", "whole": "pass", "big": "failure"}


@pytest.fixture
def model():
    """Fails with the status that the path names. Otherwise it plays a user, or a model that calls `ping` once."""

    class Scripted(BaseHTTPRequestHandler):
        def do_POST(self):
            asked = json.loads(self.rfile.read(int(self.headers["content-length"])))
            role, last = self.path.split("/")[1], asked["messages"][-1]
            said = {"role": "assistant", "content": "###STOP###" if len(asked["messages"]) > 4 else "again"}
            if role == "agent" and last["role"] == "user":
                call = {"id": "1", "type": "function", "function": {"name": "ping", "arguments": "{}"}}
                said = {"role": "assistant", "content": None, "tool_calls": [call]}
            body = json.dumps({"choices": [{"index": 0, "message": said, "finish_reason": "stop"}]}).encode()
            self.send_response(int(role) if role.isdigit() else 200)
            self.send_header("content-type", "application/json")
            self.send_header("content-length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_): ...

    with ThreadingHTTPServer(("127.0.0.1", 0), Scripted) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_model_outage_is_no_crash(project, model):
    pytest.importorskip("openai")
    project.write(f"""
        import openai
        suite = nofluke.Suite(goals=[lambda: True],
            cases=[{{"id": one, "input": one}} for one in ["429", "503", "400", "exit"]])

        @suite.agent
        def a(turn):
            if turn.input == "exit":
                sys.exit(3)
            client = openai.OpenAI(base_url="{model}/" + turn.input, api_key="none", max_retries=0)
            try:
                client.chat.completions.create(model="m", messages=[{{"role": "user", "content": "hi"}}])
            except openai.APIError as error:
                raise RuntimeError("the chain failed") from error
    """)
    results = project.results()
    assert verdicts(results) == {
        "a/429/0": "unscored",
        "a/503/0": "unscored",
        "a/400/0": "failure",
        "a/exit/0": "failure",
    }
    assert "sys.exit(3)" in results["a/exit/0"]["outcome"]["reason"]
    project.run("show", "a/400/0", "--json")
    traceback = json.loads(project.out)["error"]["traceback"]
    assert 'a.eval.py", line' in traceback
    assert "_suite" + os.sep not in traceback


def test_a_model_agent_and_a_simulated_user_work_with_python_tools(project, model):
    project.write(f"""
        suite = nofluke.Suite(world={{"pings": 0}}, cases=[{{"id": "c", "input": "hi", "user": "Ask twice."}}],
            user={{"model": "m", "baseUrl": "{model}/user"}},
            agents={{"m": {{"model": "m", "baseUrl": "{model}/agent"}}}})

        @suite.tool
        def ping(world, trial):
            trial.clock.sleep(1000)
            world["pings"] += 1

        suite.agent(lambda turn: str(turn.tools.ping()), name="f")
        suite.goal(lambda world, user: world["pings"] == len(user) > 1)
    """)
    assert verdicts(project.results()) == {"m/c/0": "pass", "f/c/0": "pass"}


def test_tables_keep_the_engines_world(project):
    project.write("""
        suite = nofluke.Suite(world={"n": 0}, cases=[{"id": "c", "input": "hi"}], goals=[lambda world: world["n"] == 1],
            tools={"set": {"set": {"n": 1}, "result": "ok"}}, agents={"a": lambda turn: turn.tools.set()})
    """)
    assert verdicts(project.results()) == {"a/c/0": "pass"}


SMALL = 'suite = nofluke.Suite(cases=[{"id": "c", "input": "hi"}], goals=[lambda: True])\n'


@pytest.mark.parametrize(
    ("code", "status", "said"),
    [
        ("import no_such", 2, r'Traceback.*\n +File "[^\n]*a.eval.py", line 3.*ModuleNotFoundError'),
        ("def broken(:", 2, r'a.eval.py", line 3.*SyntaxError'),
        ("sys.exit()", 2, r"sys.exit\(\)"),
        (SMALL + "suite.agent(lambda turn, db: 1)", 2, "takes `db`, which nobody gives.*pytest"),
        (SMALL + "suite.agent(lambda turn: os._exit(0), name='a')", 3, "ended with the exit code 0"),
    ],
)
def test_a_broken_suite_is_explained(project, code, status, said):
    project.write(code)
    assert project.run("eval") == status
    assert re.search(said, project.out + project.err, re.S), project.out + project.err


def test_goals_are_refused_where_asserts_are_left_out(project, monkeypatch):
    monkeypatch.setenv("PYTHONOPTIMIZE", "1")
    project.write(SMALL + "suite.agent(lambda turn: '')\n@suite.goal\ndef g():\n assert False\n return True")
    assert project.run("eval") == 2
    assert "PYTHONOPTIMIZE" in project.err


def test_a_chinese_file_name_works_in_an_ascii_locale(project, monkeypatch):
    project.write(SMALL + "suite.agent(lambda turn: '好', name='a')", "图书.eval.py")
    for name, value in {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}.items():
        monkeypatch.setenv(name, value)
    assert project.run("eval") == 0, project.err


@pytest.mark.skipif(sys.platform == "win32", reason="sends signals")
@pytest.mark.parametrize("name", ["SIGKILL", "SIGINT"])
def test_the_host_tears_down_and_ends_with_its_parent(project, name):
    project.write(f"""
        {SMALL}
        @suite.set_up
        async def world():
            yield {{}}
            print("down")

        @suite.agent
        def a(turn):
            print("running")
            time.sleep(600)
    """)
    with project.start("eval", stderr=subprocess.PIPE) as process:
        assert "running\n" in process.stderr
        process.send_signal(getattr(signal, name))
        # The host holds this pipe too, so it closes only when both have ended.
        assert "down" in process.stderr.read()


def test_resume_keeps_trials_until_their_code_changes(project):
    project.write("", "shop/__init__.py")
    project.write("REPLY = 'one'", "shop/words.py")
    project.write(
        f"""
        from . import words
        {SMALL}
        @suite.agent
        def a(turn):
            print("ran")
            return words.REPLY

        @suite.goal
        def said(output):
            assert output != "no"
        """,
        "shop/a.eval.py",
    )

    def runs_again():
        assert project.run("eval", "--resume") == 0, project.err
        return "ran\n" in project.err

    assert runs_again()
    project.edit("shop/a.eval.py", '"no"', '"never"')
    assert not runs_again()
    project.edit("shop/words.py", "one", "three")
    assert runs_again()
    project.edit("shop/a.eval.py", "return words.REPLY", "return words.REPLY * 2")
    assert runs_again()


def test_the_host_does_not_keep_a_node_program_alive(project):
    project.write(SMALL + "suite.agent(lambda turn: 'hi', name='a')")
    node, cli = command("cli.js")
    library = Path(cli).with_name("index.js").as_uri()
    script = (
        f"const {{ evaluate }} = await import('{library}'); await evaluate({{ suite: 'a.eval.py' }}); console.log(1)"
    )
    ended = subprocess.run(
        [node, "--input-type=module", "-e", script],
        cwd=project.folder,
        env=environment(),
        timeout=60,
        stdout=subprocess.PIPE,
    )
    assert (ended.returncode, ended.stdout) == (0, b"1\n")
