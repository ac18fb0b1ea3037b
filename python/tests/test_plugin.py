"""Runs pytest as a user would, in a process of its own."""

import json
import os
import re
import signal
import subprocess
import sys
from importlib.metadata import entry_points
from pathlib import Path
from xml.etree import ElementTree

import pytest

SUITE = """
import os, time, nofluke, pytest

suite = nofluke.Suite(
    "refunds",
    policy={
        "facts": {"order": {"from": "get_order", "key": "item.id"}},
        "rules": [{"id": "knows-the-order", "before": "refund", "must": "args.id in facts.order"}],
    },
    cases=[{"id": name, "input": name, "tags": ["vip"] if name == "退款" else []} for name in CASES],
    **KEYS,
)

@suite.tool
def get_order(id: str):
    return {"id": id}

@suite.tool
def refund(id: str):
    return "ok"

@suite.agent
def clerk(turn, outbox):
    act = "ok" if turn.input in os.environ.get("MENDED", "") else turn.input
    with open("trials.log", "a", encoding="utf-8") as log:
        print(turn.input, file=log)
    if act == "crash":
        return {}["nothing"]
    if act == "outage":
        raise nofluke.Outage("The model is down.")
    if act == "hang":
        print("hanging", flush=True)
        time.sleep(60)
    order = "sk-proj-" + "a1B2c3D4" * 6 if act == "lucky" else "A1"
    if act != "lucky":
        turn.tools.get_order(id=order)
    turn.tools.refund(id=order)
    outbox.append("wrong" if act == "wrong" else "sent")
    return "Done."

@suite.goal
def mailed(outbox):
    assert outbox == ["sent"]
"""
CONFTEST = """
import pytest

def note(text):
    with open("fixtures.log", "a") as log:
        print(text, file=log)

@pytest.fixture(scope="session", autouse=True)
def server():
    note("start")
    yield
    note("stop")

@pytest.fixture
def outbox():
    note("outbox")
    sent = []
    yield sent
    sent.clear()
"""
DOCS = Path(__file__).parents[2] / "docs" / "pytest.md"
PLUGIN = [] if entry_points(group="pytest11", name="nofluke") else ["-p", "nofluke._pytest.plugin"]
PYTEST = [sys.executable, "-m", "pytest", *PLUGIN, "-p", "no:langsmith_plugin", "-rA"]


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("conftest.py").write_text(CONFTEST)


def write(*cases, file="a.eval.py", more="", **keys):
    Path(file).write_text(f"CASES, KEYS = {cases!r}, {keys!r}\n{SUITE}\n{more}", encoding="utf-8")


def command(*words, **env):
    done = subprocess.run(words, capture_output=True, encoding="utf-8", env={**os.environ, **env}, timeout=120)
    done.text = done.stdout + done.stderr
    return done


def run(*options, **env):
    """Gives the process, with each test's result as JUnit has it."""
    done = command(*PYTEST, "--junitxml=junit.xml", *options, **env)
    done.tests, done.said = {}, {}
    for test in ElementTree.parse("junit.xml").iter("testcase"):
        fault = next(iter(test), None)
        is_known = fault is not None and fault.get("type") == "pytest.xfail"
        if name := test.get("name"):
            done.tests[name] = "passed" if fault is None else "xfail" if is_known else fault.tag
            done.said[name] = "" if fault is None else f"{fault.get('message')}\n{fault.text}"
    return done


def nofluke(*words):
    return command(sys.executable, "-m", "nofluke", *words)


def lines(file):
    return Path(file).read_text(encoding="utf-8").splitlines()


def test_each_kind_of_run_is_a_test_with_its_evidence():
    write("退款", "lucky", "wrong", "crash", "outage", trials=2)
    done = run("--nofluke-json=out.json", "--nofluke-html=out.html")
    failures = dict.fromkeys(["lucky", "wrong", "crash", "outage", "gate"], "failure")
    assert (done.returncode, done.tests) == (1, {"退款": "passed", **failures}), done.text
    assert "lucky pass: knows-the-order broken at step" in done.said["lucky"]
    assert "a1B2c3D4" * 2 not in done.text
    assert "At index 0 diff: 'wrong' != 'sent'" in done.said["wrong"]
    assert re.search(r'Traceback.*a\.eval\.py.*\{\}\["nothing"\].*KeyError', done.said["crash"], re.DOTALL)
    assert "The model is down." in done.said["outage"]
    assert lines("fixtures.log") == ["start", *["outbox"] * 10, "stop"]
    assert len(json.loads(Path("out.json").read_text(encoding="utf-8"))["runs"]) == 10
    assert Path("out.html").read_text(encoding="utf-8").startswith("<!doctype html>")
    shown = re.search(r"nofluke (show --evaluation .*)", done.said["lucky"])[1]
    assert "knows-the-order" in nofluke(*shown.split()).stdout


def test_selection_keeps_the_gate_and_runs_only_what_was_chosen():
    write("退款", "lucky", file="test_a.py")
    assert "test_a.py::suite::clerk::退款" in command(*PYTEST, "--collect-only", "-q").stdout
    assert run("-k", "not 退款 and not lucky").returncode == 5
    assert not Path("trials.log").exists()
    for options in (["-k", "vip"], ["test_a.py::suite::clerk::退款"]):
        assert run(*options).tests == {"退款": "passed", "gate": "passed"}
    assert run("-k", "gate").tests == {"退款": "passed", "lucky": "failure", "gate": "failure"}
    assert run("--lf", MENDED="lucky").tests == {"lucky": "passed", "gate": "passed"}


def test_a_baseline_excuses_known_failures_and_retests_new_ones():
    write("ok", "lucky", "wrong")
    run("--nofluke-json=known.json")
    done = run("--nofluke-baseline=known.json")
    assert (done.returncode, done.tests) == (0, {"ok": "passed", "lucky": "xfail", "wrong": "xfail", "gate": "passed"})
    run("--nofluke-json=good.json", MENDED="wrong")
    Path("trials.log").unlink()
    done = run("--nofluke-baseline=good.json")
    assert done.tests == {"ok": "passed", "lucky": "xfail", "wrong": "failure", "gate": "failure"}
    assert lines("trials.log").count("wrong") > 1
    done = run("--nofluke-baseline=gone.json")
    assert (done.returncode, done.tests["ok"]) == (1, "skipped")
    assert "gone.json does not exist" in done.said["gate"]


@pytest.mark.parametrize(("rate", "wrong", "gate"), [(0.5, "xfail", "passed"), (0.9, "failure", "failure")])
def test_a_rate_allows_failures_down_to_it(rate, wrong, gate):
    write("ok", "退款", "wrong", gate={"minCleanPassRate": rate})
    assert run().tests == {"ok": "passed", "退款": "passed", "wrong": wrong, "gate": gate}


def test_an_unmet_perturbation_and_an_allowed_outage_are_not_green():
    write("ok", "outage", gate={"maxUnscored": 0.5}, perturb=[{"id": "other-id", "rename": ["Z9"]}])
    done = run()
    unproven = dict.fromkeys(["ok[other-id]", "outage", "outage[other-id]"], "skipped")
    assert done.tests == {"ok": "passed", **unproven, "gate": "passed"}, done.text


def test_the_guard_stops_the_call():
    write("lucky")
    run("--nofluke-guard", "--nofluke-trials=2", "--nofluke-json=out.json")
    assert json.loads(Path("out.json").read_text())["summary"]["guard"]["denied"] == 2


def test_a_verdict_that_waits_for_other_trials_reads_its_own_fixtures():
    late = """
import sys
suite._agents = {"outside": {"command": [sys.executable, "-c", "import json; print(json.dumps(dict(output='Done.')))"]}}

@pytest.fixture
def outbox():
    sent = ["sent"]
    yield sent
    sent.clear()
"""
    write("one", "two", more=late)
    done = run("--nofluke-json=out.json")
    runs = json.loads(Path("out.json").read_text())["runs"]
    # The agent never showed a call, so no rule can be said to have held.
    assert [(one["outcome"]["status"], one["process"]["status"]) for one in runs] == [("pass", "unknown")] * 2
    assert done.tests == dict.fromkeys(["one", "two", "gate"], "failure")


@pytest.mark.parametrize(
    ("body", "code", "tests"),
    [
        ("raise OSError('no database')", 1, {"ok": "error", "gate": "failure"}),
        ("pytest.skip('no key')", 0, {"ok": "skipped", "gate": "skipped"}),
    ],
)
def test_a_fixture_that_fails_or_skips_runs_no_agent(body, code, tests):
    write("ok", more=f"@pytest.fixture\ndef outbox():\n    {body}")
    done = run()
    assert (done.returncode, done.tests) == (code, tests), done.text
    assert not Path("trials.log").exists()


def test_x_stops_at_the_first_failure():
    write("ok", "lucky", "退款")
    done = run("-x")
    assert (done.returncode, done.tests) == (1, {"ok": "passed", "lucky": "failure"}), done.text
    assert (lines("trials.log"), lines("fixtures.log")[-1]) == (["ok", "lucky"], "stop")


def test_ctrl_c_reports_the_failures_so_far():
    write("lucky", "hang", "ok")
    with subprocess.Popen([*PYTEST, "-s"], stdout=subprocess.PIPE, encoding="utf-8") as process:
        next(line for line in process.stdout if "hanging" in line)
        process.send_signal(signal.SIGINT)
        assert "knows-the-order" in process.stdout.read()
    assert (process.returncode, lines("trials.log"), lines("fixtures.log")[-1]) == (2, ["lucky", "hang"], "stop")


def test_xdist_makes_one_evaluation():
    write("ok", "退款", "lucky")
    done = run("-n2", "--nofluke-json=out.json")
    assert done.tests == {"ok": "passed", "退款": "passed", "lucky": "failure", "gate": "failure"}, done.text
    assert [len(json.loads(line)["runs"]) for line in lines("out.json")] == [3]


def test_async_agents_and_fixtures_work_beside_pytest_asyncio():
    more = """
suite._agents.clear()

@pytest.fixture
async def outbox():
    yield []

@suite.agent
async def clerk(turn, outbox):
    await turn.tools.get_order(id="A1")
    await turn.tools.refund(id="A1")
    outbox.append("sent")
    return "Done."

async def test_after():
    pass
"""
    write("ok", more=more, trials=2)
    done = run("--asyncio-mode=auto")
    assert done.tests == dict.fromkeys(["ok", "gate", "test_after"], "passed"), done.text


def test_a_mistake_in_a_suite_is_an_error_of_collection():
    write("ok", trials=0)
    Path("empty.eval.py").write_text("")
    done = run()
    assert done.returncode == 2
    assert "empty.eval.py  has no suite" in done.text
    assert re.search(r"a\.eval\.py .*trials", done.text)


def test_without_a_suite_no_engine_starts_and_a_verdict_shows_its_evidence():
    Path("test_b.py").write_text("""
import nofluke

def test_idle():
    assert nofluke._driver._running is None

def test_verdict():
    messages = [{"role": "user", "content": "hi"}, {"role": "assistant", "content": "Go away."}]
    goals = [{"id": "polite", "check": {"reply": {"contains": "please"}}}]
    assert nofluke.grade(messages, goals=goals).verdict == "pass"
""")
    done = run()
    assert done.tests == {"test_idle": "passed", "test_verdict": "failure"}
    assert "Goal polite" in done.said["test_verdict"]


def test_the_starter_and_the_docs_pass_and_a_lucky_pass_has_the_verdicts_of_eval():
    nofluke("init", "--python")
    blocks = re.findall(r"```python\n(.*?)```", DOCS.read_text("utf-8"), re.DOTALL)
    Path("test_docs.py").write_text("\n".join(blocks), "utf-8")
    done = run()
    assert (done.returncode, len(done.tests), set(done.tests.values())) == (0, 7, {"passed"}), done.text
    Path("test_docs.py").unlink()
    assert run("-k", "not-flexible").tests == {"cancel[not-flexible]": "passed", "gate": "passed"}
    assert nofluke("eval").returncode == 0
    suite = Path("evals/booking.eval.py")
    suite.write_text(re.sub(r"# To see a lucky pass.*\n.*\n.*", "", suite.read_text("utf-8")), "utf-8")
    assert "lucky pass" in run("--nofluke-json=out.json").said["cancel"]
    ours, theirs = json.loads(Path("out.json").read_text("utf-8")), json.loads(nofluke("eval", "--json").stdout)
    for key in ("suite", "policy", "gate"):
        assert ours[key] == theirs[key]
    assert {one["id"]: one["verdict"] for one in ours["runs"]} == {one["id"]: one["verdict"] for one in theirs["runs"]}


def test_a_chinese_locale_gives_chinese():
    write("lucky", trials=2)
    chinese = {"LC_ALL": "zh_CN.UTF-8", "PYTHONUTF8": "1"}
    done = run(**chinese)
    assert "2 个试次中有 2 个出了问题，蒙对：knows-the-order" in done.said["lucky"], done.text
    assert "另有 " in done.said["lucky"]
    assert "a1B2c3D4" * 2 not in done.text
    done = run("--nofluke-baseline=missing.json", "--nofluke-json=out.json", **chinese)
    assert "评测无法进行" in done.said["lucky"], done.text
    assert "没有完成任何评测，因此没有写入 out.json。" in done.text
