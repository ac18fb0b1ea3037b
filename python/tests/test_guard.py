import asyncio
import contextlib
import datetime
import json
import os
import re
import runpy
import signal
import sqlite3
import subprocess
import sys
import threading
import uuid
from concurrent.futures import Future, ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import pytest
import urllib3

from nofluke import AsyncGuard, Guard, GuardError, InputError, ReplyDenied, Settlement, ToolError
from nofluke._driver import command, driver
from nofluke._guard import server as server_module
from nofluke._guard import transport

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "examples/python-guard"
POLICY = EXAMPLE / "policy.yaml"
TOKEN = "t" * 16
INVOICE = {"invoice": 7}
STORY = """Offered: read_document, send_email, pay_invoice
read_document(notes): ok
delete_account(): denied
send_email(eve@example.com): needs_confirmation
send_email(bob@example.com): needs_confirmation
send_email(bob@example.com): ok
send_email(bob@example.com): needs_confirmation
Emails: 1, in 2 attempts with 1 key
pay_invoice(7): ok
pay_invoice(7): denied
Charges: 1
Reply: denied
Reply: ok
"""


def never(args):
    pytest.fail("The tool ran.")


def python(*args, **env):
    env = {**os.environ, "PYTHONPATH": str(ROOT / "python/src"), "NOFLUKE_TOKEN": TOKEN, **env}
    done = subprocess.run([sys.executable, *args], env=env, capture_output=True, text=True, timeout=120)
    assert done.returncode in (0, 9), done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    serve = [*command("cli.js"), "serve", "--port", "0", "--policy", POLICY]
    env = {**os.environ, "NOFLUKE_TOKEN": TOKEN}
    with subprocess.Popen(serve, cwd=tmp_path_factory.mktemp("s"), env=env, stderr=subprocess.PIPE, text=True) as child:
        try:
            port = next(found[1] for line in child.stderr if (found := re.search(r"on http:\S+:(\d+)", line)))
            yield f"http://127.0.0.1:{port}"
        finally:
            child.terminate()


@pytest.fixture(params=["local", "server"])
def make(request):
    if request.param == "local":
        return lambda **options: Guard(POLICY, **options)
    url = request.getfixturevalue("url")
    return lambda **options: Guard(url=url, token=TOKEN, **options)


@contextlib.contextmanager
def relay(url, change):
    """A server in between. `change(route, body)` gives the answer to pass on, or None to lose it."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            answer = urllib3.request("POST", url + self.path, body=body, headers=dict(self.headers), timeout=None)
            if (data := change(self.path.rpartition("/")[2], answer.data)) is not None:
                self.send_response(answer.status)
                self.end_headers()
                self.wfile.write(data)

        def log_message(self, *args):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as between:
        threading.Thread(target=between.serve_forever, args=(0.01,)).start()
        try:
            yield f"http://127.0.0.1:{between.server_port}"
        finally:
            between.shutdown()


def test_the_example_is_blocked_held_retried_and_reconciled():
    assert python(EXAMPLE / "agent.py") == STORY


def test_it_goes_the_same_way_when_the_first_answer_to_every_request_is_lost(url, monkeypatch, capsys):
    answers, proxied = [], []

    def lose_every_other(route, data):
        answers.append(route)
        return None if len(answers) % 2 else data

    with relay(url, lose_every_other) as lossy, relay(url, lambda *heard: proxied.append(heard)) as proxy:
        for name, value in {"http_proxy": proxy, "no_proxy": "", "NOFLUKE_TOKEN": TOKEN}.items():
            monkeypatch.setenv(name, value)
        monkeypatch.setattr(server_module, "RESEND_AFTER_SECONDS", (0,))
        monkeypatch.setattr(sys, "argv", ["agent.py", lossy])
        runpy.run_path(str(EXAMPLE / "agent.py"))
    assert capsys.readouterr().out == STORY
    assert proxied == []


def test_the_code_in_the_docs_runs():
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python-guard.md").read_text(), re.S)
    assert len(blocks) == 2
    exec("\n".join(blocks), {})


def test_an_id_resumes_its_conversation_with_no_session_object_left(make):
    guard, id = make(), uuid.uuid4().hex
    assert guard.session(id, context={"a": 1}).call("pay_invoice", INVOICE, lambda args: "paid")
    again = guard.session(id).call("pay_invoice", INVOICE, never)
    assert not again and again.rules == ["pay-once"]
    with pytest.raises(GuardError, match='another "context"'):
        guard.session(id, context={"a": 2})


def test_a_conversation_outlasts_a_thousand_newer_ones_until_it_is_forgotten():
    guard = Guard(POLICY)

    def pay(args):
        for _ in range(1001):
            guard.session()
        return "paid"

    assert guard.session("first").call("pay_invoice", INVOICE, pay).status == "ok"
    assert guard.session("first").call("pay_invoice", INVOICE, never).status == "denied"
    guard.forget("first")
    assert guard.session("first").check("pay_invoice", INVOICE).status == "allowed"


def test_a_limit_holds_across_sessions_threads_and_tasks():
    guard = Guard({"rules": [{"id": "daily", "before": "pay", "limit": {"max": 5, "within": "24h"}}]})
    shared, paid = guard.session(), []

    def pay(number):
        session = shared if number % 2 else guard.session()
        if number % 3:
            return session.call("pay", {"n": number}, paid.append).status
        return asyncio.run(session.aio.call("pay", {"n": number}, paid.append)).status

    with ThreadPoolExecutor(8) as pool:
        assert sorted(pool.map(pay, range(24))) == ["denied"] * 19 + ["ok"] * 5
    assert len(paid) == 5


def test_a_check_holds_once_and_a_confirmation_is_good_for_one_run(make):
    decisions = []
    session, mail = make(on_decision=decisions.append).session(), {"to": "bob"}
    held = session.check("send_email", mail, call_id="c1")
    assert session.check("send_email", mail, call_id="c1") == held
    assert session.confirmations == [held.confirmation]
    session.confirm(held.confirmation.id)
    assert session.call("send_email", mail, lambda args: "sent").for_model == "sent"
    assert [(one.action, one.rules) for one in decisions] == [("confirm", ["confirmation"]), ("allow", [])]
    with pytest.raises(GuardError) as refused:
        session.confirm(held.confirmation)
    assert refused.value.status == 409


def test_shadow_mode_runs_everything_and_tells_what_it_would_have_done(make):
    decisions, flagged = [], SimpleNamespace(isError=True)
    session = make(mode="shadow", on_decision=decisions.append).session()
    assert session.call("delete_account", {}, lambda args: flagged).result is flagged
    assert "".join(session.stream(["door-", "4417"])) == "door-4417"
    assert [(one.tool, one.action, one.enforced, one.rules) for one in decisions] == [
        ("delete_account", "deny", False, ["allowlist"]),
        (None, "deny", False, ["keeps-the-code"]),
    ]


def test_each_attempt_gets_the_arguments_that_were_checked():
    args, seen = {"ids": [2**63 + 1]}, []

    def read(given, attempt):
        seen.append((list(given["ids"]), attempt.number))
        given["ids"].clear()
        raise ToolError("busy", retryable=True, retry_after_ms=1)

    session = Guard(POLICY, attempts=2, on_decision=lambda decision: args["ids"].append(0)).session()
    call = session.call("read_document", args, read)
    assert seen == [([2**63 + 1], 1), ([2**63 + 1], 2)]
    assert call.status == "failed" and isinstance(call.error, ToolError)


@pytest.mark.parametrize("value", [float("nan"), {1}, datetime.date(2025, 1, 1), json.loads("[" * 150 + "]" * 150)])
def test_arguments_that_are_not_json_run_nothing(make, value):
    with pytest.raises(InputError, match=r"JSON data|nested"):
        make().session().call("pay_invoice", {"invoice": value}, never)


def test_an_async_tool_is_no_success_in_a_sync_session():
    async def pay(args):
        pass

    session = Guard(POLICY).session()
    with pytest.raises(InputError, match="is async"):
        session.call("pay_invoice", INVOICE, pay)
    assert "awaitable" in session.call("read_document", {}, lambda args: pay(args)).reason


def test_what_is_no_finished_result_leaves_a_write_unknown_and_is_not_lost(make):
    cycle = []
    cycle.append(cycle)
    session = make().session()
    results = [
        (part for part in "ab"),
        {"rows": iter([1])},
        Future(),
        TimeoutError("the bank is slow"),
        SimpleNamespace(isError=True, content="Sorry"),
        SimpleNamespace(is_error=True, content="Sorry"),
        SimpleNamespace(tool_call_id="c1", status="error", content="Sorry"),
        cycle,
        json.loads("[" * 150 + "]" * 150),
    ]
    for invoice, result in enumerate(results):
        call = session.call("pay_invoice", {"invoice": invoice}, lambda args, result=result: result)
        assert call.status == "unknown" and call.result is result
        assert session.call("pay_invoice", {"invoice": invoice}, never).status == "denied"


def test_rules_read_a_result_as_json_and_the_caller_gets_it_untouched():
    with contextlib.closing(sqlite3.connect(":memory:")) as database:
        database.row_factory = sqlite3.Row
        row = database.execute("select 1 as id").fetchone()
    result, session = {datetime.date(2025, 1, 2): (float("nan"), row, b"ok")}, Guard(POLICY).session()
    assert session.call("read_document", {}, lambda args: result).result is result
    assert session.save()["steps"][0]["result"] == {"2025-01-02": [None, {"id": 1}, "ok"]}


def test_a_result_too_large_for_the_server_is_not_lost(url):
    call = Guard(url=url, token=TOKEN).session().call("pay_invoice", INVOICE, lambda args: "x" * 1_100_000)
    assert call.status == "unknown" and len(call.result) == 1_100_000


@pytest.mark.parametrize(
    ("found", "status"),
    [(Settlement(True, "paid"), "ok"), (Settlement(False), "failed"), (None, "unknown"), (Settlement(0), "unknown")],
)
def test_only_a_plain_yes_or_no_from_reconcile_settles_a_write(found, status):
    async def find(operation):
        return found

    async def story():
        session = await AsyncGuard(POLICY, reconcile=find).session()
        assert (await session.call("pay_invoice", INVOICE, lambda args: 1 / 0)).status == status
        assert len(await session.unsettled) == (status == "unknown")

    asyncio.run(story())


@pytest.mark.parametrize("while_asking", [True, False])
def test_a_cancelled_write_is_unsettled(make, while_asking):
    session = make().session()

    async def story():
        started = asyncio.Event()

        async def pay(args):
            started.set()
            await asyncio.Event().wait()

        task = asyncio.ensure_future(session.aio.call("pay_invoice", INVOICE, pay))
        await (asyncio.sleep(0) if while_asking else started.wait())
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
        assert started.is_set() != while_asking

    asyncio.run(story())
    assert [one.args for one in session.unsettled] == [INVOICE]
    assert session.call("pay_invoice", INVOICE, never).status == "denied"


def test_ctrl_c_in_a_write_leaves_it_unsettled_until_it_is_settled(make):
    session = make().session()
    with pytest.raises(KeyboardInterrupt):
        session.call("pay_invoice", INVOICE, lambda args: signal.raise_signal(signal.SIGINT))
    [operation] = session.unsettled
    session.settle(operation, committed=False)
    assert session.call("pay_invoice", INVOICE, lambda args: "paid").status == "ok"


def test_a_client_that_dies_in_a_payment_finds_it_unsettled(url):
    dying = "Guard(url=sys.argv[1]).session('dies').call('pay_invoice', {'invoice': 7}, lambda _: os._exit(9), timeout_ms=1)"  # noqa: E501
    python("-c", f"import os, sys; from nofluke import Guard; {dying}", url)
    session = Guard(url=url, token=TOKEN).session("dies")
    assert session.call("pay_invoice", INVOICE, never).status == "denied"
    assert [one.args for one in session.unsettled] == [INVOICE]


def test_a_stream_passes_on_safe_text_early_and_whole_and_stops_before_a_secret(make):
    session, safe = make().session(), "订单已发货 😀 " * 40
    parts = list(session.stream(safe))
    assert len(parts) > 1 and "".join(parts) == safe

    async def leak():
        parts.clear()
        async for part in session.aio.stream(safe + "door-4417" + safe):
            parts.append(part)

    with pytest.raises(ReplyDenied) as denied:
        asyncio.run(leak())
    assert denied.value.rules == ["keeps-the-code"]
    assert len(parts) > 1 and safe.startswith("".join(parts))


def test_a_stream_that_its_reader_leaves_records_what_was_seen():
    session = Guard(POLICY).session()
    with contextlib.closing(session.stream(["word "] * 100)) as stream:
        seen = next(stream)
    assert [step["text"] for step in session.save()["steps"]] == [seen]


def test_a_write_is_saved_before_it_runs_and_comes_back_unsettled():
    saves = []
    session = Guard(POLICY, checkpoint=saves.append).session()
    session.call("read_document", {}, lambda args: "")
    assert session.call("pay_invoice", INVOICE, lambda args: len(saves)).result == 1
    before, after = (Guard(POLICY).restore(json.dumps(saved)) for saved in saves)
    assert [one.args for one in before.unsettled] == [INVOICE] and after.unsettled == []
    assert after.call("pay_invoice", INVOICE, never).rules == ["pay-once"]


def test_a_write_that_cannot_be_saved_does_not_run():
    session = Guard(POLICY, checkpoint=lambda saved: 1 / 0).session()
    call = session.call("pay_invoice", INVOICE, never)
    assert call.status == "failed" and isinstance(call.error, ZeroDivisionError)
    assert session.check("pay_invoice", INVOICE).status == "allowed"


def test_an_old_copy_cannot_use_a_confirmation_again():
    guard = Guard(POLICY)
    session = guard.session()
    session.confirm(session.check("send_email", {}).confirmation)
    saved = session.save()
    assert guard.restore(saved).call("send_email", {}, lambda args: "sent").status == "ok"
    assert guard.restore(saved).call("send_email", {}, never).status == "needs_confirmation"


def test_a_session_of_the_released_format_opens():
    saved = json.loads((ROOT / "src/guard/testing/session-version-1.json").read_text())
    steps = Guard(POLICY).restore(saved).save()["steps"]
    assert [step["id"] for step in steps] == [step["id"] for step in saved["steps"]]


def test_an_engine_that_dies_loses_no_result_and_no_new_one_takes_its_place():
    guard, unused = Guard(POLICY), Guard(POLICY)
    session = guard.session("c")

    def pay(args):
        engine = driver()
        engine.process.kill()
        engine.ended.wait()
        return "paid"

    with pytest.raises(GuardError) as failure:
        session.call("pay_invoice", INVOICE, pay)
    assert failure.value.unreported.result == "paid"
    assert unused.session("c").reply("Hello")
    for act in (lambda: session.call("pay_invoice", INVOICE, never), lambda: session.reply("Hi"), guard.session):
        with pytest.raises(GuardError, match="engine has ended"):
            act()


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGSTOP")
def test_an_engine_that_hangs_lets_nothing_through(monkeypatch):
    session, engine = Guard(POLICY).session(), driver().process
    monkeypatch.setattr(transport, "ANSWER_WITHIN_SECONDS", 0.05)
    engine.send_signal(signal.SIGSTOP)
    try:
        with pytest.raises(GuardError, match="no answer"):
            session.reply("more than a pipe holds " * 10_000)
        with pytest.raises(GuardError, match="no answer"):
            asyncio.run(session.aio.call("pay_invoice", INVOICE, never))
    finally:
        engine.send_signal(signal.SIGCONT)


@pytest.mark.skipif(sys.platform == "win32", reason="needs fork")
def test_after_a_fork_only_a_guard_with_no_history_goes_on():
    code = """
import os, sys
from nofluke import Guard, GuardError
used, unused = Guard(sys.argv[1]), Guard(sys.argv[1])
used.session("c")
if os.fork() == 0:
    print(unused.session("c").reply("Hi").status)
    try:
        used.session("c")
    except GuardError as error:
        print("forked" in str(error))
    sys.exit()
os.wait()
print(used.session("c").reply("Hi").status)
"""
    assert python("-c", code, POLICY).split() == ["ok", "True", "ok"]


@pytest.mark.parametrize("bad", [b"<html>", b"[]", b'{"status":"fine"}', b'{"status":"allowed"}', None])
def test_a_bad_answer_or_none_lets_nothing_through(url, bad, monkeypatch):
    monkeypatch.setattr(server_module, "RESEND_AFTER_SECONDS", (0,))
    with relay(url, lambda route, data: data if route == "begin" else bad) as broken:
        session = Guard(url=broken, token=TOKEN).session()
        with pytest.raises(GuardError):
            session.call("pay_invoice", INVOICE, never)
        with pytest.raises(GuardError):
            next(session.stream(["Hello"]))


def test_a_wrong_token_is_named(url):
    with pytest.raises(GuardError, match="token") as refused:
        Guard(url=url, token="w" * 16).session()
    assert refused.value.status == 401


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "either a policy or"),
        ({"policy": "missing.yaml"}, "missing.yaml"),
        ({"policy": {"rules": [{"id": "a", "befor": "x"}]}}, "befor"),
        ({"policy": POLICY, "mode": "Shadow"}, "`mode`"),
        ({"policy": POLICY, "attempts": 0}, "attempts"),
        ({"url": "no scheme"}, "`url`"),
    ],
)
def test_a_bad_option_is_named(options, cause):
    with pytest.raises(InputError, match=cause):
        Guard(**options)


def test_spans_are_children_of_the_current_one_and_a_server_s_client_emits_none(url):
    code = """
import asyncio, json, sys
from nofluke import Guard, ToolError
guard = Guard(sys.argv[1])
guard.session().reply("Hi")
assert "opentelemetry" not in sys.modules
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
provider, exporter = TracerProvider(), InMemorySpanExporter()
provider.add_span_processor(SimpleSpanProcessor(exporter))
trace.set_tracer_provider(provider)
tracer = trace.get_tracer("host")
async def send(args, attempt):
    if attempt.number == 1:
        raise ToolError("429", retryable=True, retry_after_ms=1, committed=False)
    tracer.start_span("smtp").end()
with tracer.start_as_current_span("turn"):
    session = guard.session("c")
    session.confirm(session.check("send_email", {}).confirmation)
    asyncio.run(session.aio.call("send_email", {}, send))
    session.reply("door-4417")
    Guard(url=sys.argv[2]).session().call("read_document", {}, lambda args: "")
spans = exporter.get_finished_spans()
names = {span.context.span_id: span.name for span in spans}
keys = ("gen_ai.conversation.id", "nofluke.guard.action", "error.type")
print(json.dumps([[s.name, names[s.parent.span_id], *map(s.attributes.get, keys)] for s in spans[:-1]]))
"""
    assert json.loads(python("-c", code, POLICY, url)) == [
        ["guard send_email", "turn", "c", "confirm", None],
        ["confirmation send_email", "turn", "c", None, None],
        ["guard send_email", "turn", "c", "allow", None],
        ["execute_tool send_email", "turn", "c", None, "ToolError"],
        ["smtp", "execute_tool send_email", None, None, None],
        ["execute_tool send_email", "turn", "c", None, None],
        ["guard reply", "turn", "c", "deny", None],
    ]
