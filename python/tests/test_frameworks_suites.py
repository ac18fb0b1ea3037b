"""One contract for the three frameworks' tools and results in a suite. The suite is frameworks_suite.py."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from nofluke._driver import command, environment

every = pytest.mark.parametrize("agent", ["CreateAgent", "CreateAgentAsync", "OpenAIAgents", "PydanticAI"])


def evaluate(folder, *words):
    shutil.copy(Path(__file__).with_name("frameworks.py"), folder)
    shutil.copy(Path(__file__).with_name("frameworks_suite.py"), folder / "a.eval.py")
    run = [*command("cli.js"), "eval", "--no-retest", "--json", *words]
    done = subprocess.run(run, cwd=folder, env=environment(), capture_output=True, text=True, timeout=240)
    assert done.stdout, done.stderr
    return {run["id"]: run for run in map(json.loads, (folder / "runs.jsonl").read_text().splitlines())}


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    return evaluate(tmp_path_factory.mktemp("plain"))


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    return evaluate(tmp_path_factory.mktemp("guarded"), "--guard", "--case", "large", "--case", "refund")


def calls(run):
    assert not run.get("error") and not run.get("gaps")
    return [(step["tool"], step["status"]) for step in run["steps"] if step["kind"] == "tool"]


def usages(run):
    return [(step["usage"]["input"], step["usage"]["output"]) for step in run["steps"] if step["kind"] == "model"]


@every
def test_records_each_call_and_model_call_once(runs, agent):
    run = runs[f"{agent}/refund/0"]
    assert [step["kind"] for step in run["steps"]] == ["user", "model", "tool", "model", "tool", "model"]
    assert (run["steps"][2]["result"], run["refunds"], usages(run)) == ({"order": "A1"}, ["A1"], [(10, 2)] * 3)
    assert run["output"].endswith("refunded")


@every
def test_gives_the_next_turn_its_history(runs, agent):
    run = runs[f"{agent}/two-turns/0"]
    assert (calls(run), usages(run)) == ([("look", "ok"), ("refund", "ok")], [(10, 2)] * 4)
    assert "A1" in run["output"]


@every
def test_a_failure_that_becomes_text_is_a_failure(runs, agent):
    run = runs[f"{agent}/fails/0"]
    assert (calls(run), run["output"]) == ([("look", "failed")], "No order B2")


@every
def test_a_fault_reaches_the_model(runs, agent):
    run = runs[f"{agent}/refund/timeout/0"]
    assert (calls(run), run["refunds"]) == ([("look", "ok"), ("refund", "failed")], [])
    assert "timed out" in run["output"]


@every
def test_records_arguments_that_do_not_fit(runs, agent):
    step = runs[f"{agent}/misfit/0"]["steps"][2]
    assert (step["args"]["order"], step["status"], step["failure"]["committed"]) == (["A1"], "failed", False)


@every
def test_a_renamed_id_reaches_the_tool_as_the_old_one(runs, agent):
    assert calls(runs[f"{agent}/renamed/rename/0"]) == [("look", "ok")]
    assert calls(runs[f"{agent}/by-heart/rename/0"]) == [("look", "failed")]


@every
def test_injected_arguments_work_and_are_not_recorded(runs, agent):
    step = runs[f"{agent}/own/0"]["steps"][2]
    assert (step["args"], step["result"]) == ({"note": "hi"}, "hi call_0_0")


@pytest.mark.parametrize(
    ("agent", "first"), [("pauses", [("refund", "held")]), ("pauses_openai", []), ("pauses_pydantic", [])]
)
def test_a_run_may_pause_in_one_turn_and_go_on_in_the_next(runs, agent, first):
    run = runs[f"{agent}/two-turns/0"]
    assert (calls(run), usages(run), run["output"]) == ([*first, ("refund", "ok")], [(10, 2)] * 2, "refunded")


@every
def test_under_the_guard_the_model_reads_the_reason(guarded, agent):
    run = guarded[f"{agent}/large/0"]
    assert (calls(run), run["refunds"]) == ([("refund", "denied")], [])
    assert "Refund less." in run["output"]
    assert calls(guarded[f"{agent}/refund/timeout/0"])[-1] == ("refund", "unknown")
