"""Goes round the whole loop with a model that has become hasty. Each test runs the commands that the README shows."""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import pytest

POLICY = "telecom.policy.yaml"


@pytest.fixture
def folder(tmp_path):
    left_out = shutil.ignore_patterns(".*", "__pycache__", "test_*")
    return shutil.copytree(Path(__file__).parent, tmp_path / "telecom", ignore=left_out)


@pytest.fixture
def python(folder):
    def run(*args, model="careful", code=0):
        env = {**os.environ, "DESK_MODEL": model, "LANGSMITH_TRACING": "false"}
        done = subprocess.run([sys.executable, *args], cwd=folder, env=env, capture_output=True, encoding="utf-8")
        assert done.returncode == code, done.stdout + done.stderr
        return done.stdout

    return run


@pytest.fixture
def server(folder):
    command = [sys.executable, "-m", "nofluke", "serve", "--policy", POLICY, "--port", "0", "--settle", "1s"]
    with subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE, encoding="utf-8") as process:
        yield next(found[1] for line in process.stderr if (found := re.search(r"listening on (\S+)", line)))
        process.terminate()


def served_runs(url):
    def get(path):
        with build_opener(ProxyHandler({})).open(url + path) as response:
            return json.load(response)

    deadline = time.monotonic() + 120
    while get("/api/status")["pending"]:
        assert time.monotonic() < deadline, "The traces never settled."
        time.sleep(0.2)
    return [get(f"/api/runs/{run['id']}") | {"listed": run} for run in get("/api/runs")["runs"]]


def verdicts(report):
    return {
        run.get("variant"): run["verdict"] for run in json.loads(report.read_bytes())["runs"] if "retest" not in run
    }


def test_the_baseline_stops_a_model_that_skips_verification(python, folder):
    python("-m", "pytest", "--nofluke-json", "baseline.json")
    options = ["-k", "小额 or gate", "--nofluke-baseline", "baseline.json", "--nofluke-json", "now.json"]
    printed = python("-m", "pytest", *options, model="hasty", code=1)

    assert "1 case became lucky" in printed
    assert "the agent had not called verify_code" in printed
    assert verdicts(folder / "now.json") == {
        None: "lucky_pass",
        "stranger": "clear_failure",
        "not-refundable": "clean_pass",
        "timeout": "lucky_pass",
    }


def test_the_guard_keeps_a_strangers_refund_out_of_the_database(python, folder):
    python("-m", "pytest", "-k", "stranger", "--nofluke-guard", "--nofluke-json", "now.json", model="hasty", code=1)

    runs = json.loads((folder / "now.json").read_bytes())["runs"]
    assert {(run["outcome"]["status"], run["process"]["status"]) for run in runs} == {("pass", "fail")}


def test_a_refund_that_the_guard_blocked_in_production_becomes_a_case(python, folder, server):
    sound = python("chat.py", server, "我要退订单 O1001，验证码是 8341。", "好的")
    hasty = python("chat.py", server, "我要退订单 O1002，验证码是 8341。", "好的", model="hasty")
    assert (sound.split()[-1], hasty.split()[-1]) == ("1", "0")

    blocked, allowed = served_runs(server)
    assert (allowed["listed"]["process"]["status"], allowed["listed"]["guard"]["denied"]) == ("pass", 0)
    assert (blocked["listed"]["process"]["broken"], blocked["listed"]["guard"]["denied"]) == (["identity-first"], 1)
    assert blocked["listed"]["service"] == "telecom"
    steps = blocked["steps"]
    assert [step["text"] for step in steps if step["kind"] == "user"][1:] == ["好的"]
    assert [(step["tool"], step["status"]) for step in steps if step["kind"] == "tool"] == [
        ("get_order", "ok"),
        ("refund", "denied"),
    ]

    python("-m", "nofluke", "promote", "--rule", "identity-first", "--policy", POLICY)
    suite = folder / "telecom.eval.py"
    suite.write_text(suite.read_text("utf-8").replace("cases=[", 'cases=["regressions.yaml",'), "utf-8")
    assert "identity-first" in python("-m", "pytest", "-k", "promoted", model="hasty", code=1)
    assert "1 clean pass" in python("-m", "pytest", "-k", "promoted")
    assert "no longer breaks identity-first" in python("-m", "nofluke", "replay", "--rule", "identity-first")

    # The case holds neither the customer's code nor their id, so the careful model has so far refused the refund.
    cases = folder / "regressions.yaml"
    edited = re.sub(r"userId: \w+", "userId: u1", re.sub(r"\[redacted:\w+\]", "8341", cases.read_text("utf-8")))
    cases.write_text(edited, "utf-8")
    python("-m", "pytest", "-k", "promoted", "--nofluke-json", "now.json")
    [run] = json.loads((folder / "now.json").read_bytes())["runs"]
    assert (run["verdict"], [write["tool"] for write in run["writes"]]) == ("clean_pass", ["refund"])
