"""Each framework with its real instrumentation, guarded and traced to a real server. Only the model is scripted."""

import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import pytest

from nofluke._driver import command

POLICY = {
    "tools": {"look": {"effect": "read"}, "refund": {"effect": "write"}, "send": {"effect": "write", "confirm": True}},
    "rules": [
        {"id": "small", "before": "refund", "never": "args.amount > 100"},
        {"id": "secret", "at": "reply", "never": "reply.contains('swordfish')"},
    ],
}
OPENING = ["user: Hello", "look: ok", "reply: It is 20.", "user: Hello"]
EXPECTED = {
    "sound": ([*OPENING, "reply: Anything else?", "user: No", "reply: Bye."], "pass"),
    "blocked": ([*OPENING, "refund: denied", "reply: Sorry."], "fail"),
    "confirmed": ([*OPENING, "send: held", "send: ok", "reply: Sent."], "pass"),
    "withheld": ([*OPENING, "withheld", "user: Go on", "reply: Bye."], "fail"),
}
KINDS = ["CreateAgent", "OwnGraph", "KeepsHistory", "Streams", "OpenAIAgents", "PydanticAI"]
IDS = [f"{kind}-{where}-{story}" for kind in KINDS for where in ("local", "server") for story in EXPECTED]


@pytest.fixture(scope="module")
def get(tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    (folder / "policy.json").write_text(json.dumps(POLICY))
    serve = [*command("cli.js"), "serve", "--port", "0", "--policy", "policy.json", "--settle", "1s"]
    with subprocess.Popen(serve, cwd=folder, stderr=subprocess.PIPE, text=True) as child:
        try:
            url = next(found[1] for line in child.stderr if (found := re.search(r"on (http:\S+:\d+)", line)))

            def get(path):
                with build_opener(ProxyHandler({})).open(url + path) as response:
                    return json.load(response)

            # Instrumentation is global, and would stay for the other tests.
            script = Path(__file__).with_name("frameworks_traced.py")
            env = {**os.environ, "NO_PROXY": "*"}
            subprocess.run([sys.executable, script, url, folder / "policy.json", *IDS], env=env, check=True)
            while get("/api/status")["pending"]:
                time.sleep(0.2)
            yield get
        finally:
            child.terminate()


def told(step):
    if step["kind"] == "tool":
        return f"{step['tool']}: {step['status']}"
    if step["kind"] == "user":
        return f"user: {step.get('text')}"
    if step["kind"] == "model" and not step.get("internal"):
        return "withheld" if step.get("withheld") else step.get("text") and f"reply: {step['text']}"
    return step.get("name") if step.get("name") in ("prompt", "history") else None


@pytest.mark.parametrize("id", IDS)
def test_the_run_has_each_message_and_call_once(get, id):
    [listed] = get(f"/api/runs?conversation={id}")["runs"]
    run = get(f"/api/runs/{listed['id']}")
    story, status = EXPECTED[id.split("-")[-1]]
    assert list(filter(None, map(told, run["steps"]))) == story
    # Without `record_content`, nothing records what Pydantic AI's model said in a call that raised.
    if id == "PydanticAI-local-withheld":
        assert listed["process"]["status"] == "unknown"
    else:
        assert (listed["process"]["status"], run.get("gaps")) == (status, None)


@pytest.mark.parametrize("kind", ["CreateAgent", "OwnGraph"])
def test_a_guarded_models_tokens_count_once(get, kind):
    [listed] = get(f"/api/runs?conversation={kind}-server-sound")["runs"]
    assert (listed["usage"]["input"], listed["usage"]["output"]) == (4 * 10, 4 * 2)


def test_trends_count_what_was_prevented(get):
    counts, each = get("/api/trends")["total"]["guard"], 2 * len(KINDS)
    assert [counts[name] for name in ("runs", "denied", "held", "confirmed", "withheld")] == [4 * each, *[each] * 4]
