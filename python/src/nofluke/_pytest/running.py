"""Runs the tests of each agent as one evaluation.

The engine says whose trial comes next, and pytest sets that test up and tears it down around the trial. So each trial
has fresh fixtures, a retest too. A test is reported once its result is sure, which for all but a clean pass is when
the evaluation has ended.
"""

from __future__ import annotations

import contextlib
import os
from typing import Any

import pytest
from _pytest.runner import runtestprotocol
from _pytest.skipping import evaluate_skip_marks

from .._errors import NoflukeError
from .._grade import given
from .nodes import AgentNode, CaseTest, GateTest
from .summary import setting

Reports = list[pytest.TestReport]


class Runner:
    """The hooks that are registered with the first suite."""

    def __init__(self) -> None:
        self._evaluations: dict[pytest.Item, Evaluation] = {}

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_finish(self, session: pytest.Session) -> None:
        """After all selecting and sorting, puts each agent's tests together, and its gate last."""
        config = session.config
        groups: dict[object, list[pytest.Item]] = {}
        for item in session.items:
            groups.setdefault(item.parent if isinstance(item, CaseTest | GateTest) else object(), []).append(item)
        items: list[pytest.Item] = []
        for agent, chosen in groups.items():
            items += self._arrange(agent, chosen) if isinstance(agent, AgentNode) else chosen
        if terminal := config.pluginmanager.get_plugin("terminalreporter"):
            running = set(items)
            left_out = [*terminal.stats.pop("deselected", []), *session.items]
            if left_out := [item for item in left_out if item not in running]:
                terminal.stats["deselected"] = left_out
        session.items[:] = items

    def _arrange(self, agent: AgentNode, chosen: list[pytest.Item]) -> list[pytest.Item]:
        config, gate = agent.config, agent.gate
        cases = list(dict.fromkeys(item for item in chosen if isinstance(item, CaseTest)))
        if not cases and not _was_asked_for(gate):
            return []
        cases = cases or agent.cases
        skipped = [case for case in cases if config.getoption("setuponly", False) or _is_skipped(case)]
        evaluation = Evaluation(agent, [case for case in cases if case not in skipped])
        self._evaluations.update(dict.fromkeys([*evaluation.cases, gate], evaluation))
        # Workers would share the cases out, and each would make an evaluation of its own. So the gate runs them.
        return [*skipped, *([] if evaluation.is_in_worker else evaluation.cases), gate]

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item, nextitem: pytest.Item | None) -> bool | None:
        evaluation = self._evaluations.get(item)
        if not evaluation:
            return None
        try:
            if isinstance(item, CaseTest):
                evaluation.run_case(item)
            else:
                evaluation.run_gate(nextitem)
        except (KeyboardInterrupt, pytest.exit.Exception):
            evaluation.stop()
            raise
        return True


def _was_asked_for(gate: GateTest) -> bool:
    """`-k "not slow"` leaves the gate too, and must not bring back the cases that it left out."""
    config = gate.config
    if config.getoption("lf", False) and gate.nodeid in config.cache.get("cache/lastfailed", {}):
        return True
    return "gate" in config.getoption("keyword").split() or any(arg.endswith("::gate") for arg in config.args)


def _is_skipped(item: pytest.Item) -> bool:
    # A condition that cannot be evaluated fails again in the test's set-up, where it is reported.
    with contextlib.suppress(Exception, pytest.fail.Exception):
        return evaluate_skip_marks(item) is not None
    return False


class Evaluation:
    """One agent on the chosen cases. The other end is src/driver/hosted-evaluation.ts."""

    def __init__(self, agent: AgentNode, cases: list[CaseTest]) -> None:
        self.cases = cases
        self.is_in_worker = hasattr(agent.config, "workerinput")
        self._agent, self._suite, self._config = agent, agent.suite, agent.config
        self._number: int | None = None
        self._is_over = not cases
        self._has_run = False
        self._stored: list[str] = []
        #: The reports of tests that have run and are not yet logged: for each phase, the worst of its trials.
        self._held: dict[CaseTest, dict[str, pytest.TestReport]] = {}
        self._logged: set[CaseTest] = set()
        self._failed: set[CaseTest] = set()
        self._carried: Reports = []
        self._early: str | None = None

    def run_case(self, case: CaseTest) -> None:
        for _ in range(self._suite.trials):
            self._step()
        if self._is_over:
            return
        if self._early == "passed":
            self._log(case, {"status": "passed"})
        elif self._early == "failed" or any(report.failed for report in self._held[case].values()):
            self._failed.add(case)
        if 0 < (self._config.getoption("maxfail") or 0) <= case.session.testsfailed + len(self._failed):
            self.stop()

    def run_gate(self, nextitem: pytest.Item | None) -> None:
        gate = self._agent.gate
        for case in self.cases if self.is_in_worker else []:
            case.ihook.pytest_runtest_protocol(item=case, nextitem=gate)
        while not self._is_over:
            self._step()
        gate.ihook.pytest_runtest_logstart(nodeid=gate.nodeid, location=gate.location)
        reports = runtestprotocol(gate, log=False, nextitem=nextitem)
        serialise = self._config.hook.pytest_report_to_serializable
        carried = [serialise(config=self._config, report=report) for report in self._carried]
        vars(reports[0])["nofluke"] = {"evaluations": self._stored, "reports": carried}
        for report in reports:
            gate.ihook.pytest_runtest_logreport(report=report)
        gate.ihook.pytest_runtest_logfinish(nodeid=gate.nodeid, location=gate.location)

    def stop(self) -> None:
        """Reports the failures that are sure by now. The evaluation stays in the store as an interrupted one."""
        if self._is_over or self._number is None:
            return
        self._is_over = True
        self._agent.gate.failure = self._suite.words["stoppedGate"]
        with contextlib.suppress(NoflukeError):
            for case, result in zip(self.cases, self._ask("stop"), strict=True):
                if result or case in self._failed:
                    self._log(case, result or {"status": "skipped", "text": self._suite.words["stopped"]})

    def _step(self) -> None:
        """Runs the next trial, or takes the ending."""
        if self._is_over:
            return
        try:
            if self._number is None:
                self._number = self._start()
            answer = self._ask("next")
            if "test" in answer:
                self._attempt(self.cases[answer["test"]])
            else:
                self._end(answer)
        except NoflukeError as error:
            self._is_over = True
            self._agent.gate.failure = str(error)
            for case in self.cases:
                self._log(case, {"status": "skipped", "text": self._suite.words["notMade"]})

    def _start(self) -> int:
        job = {"suite": self._suite.number, "agent": self._agent.agent, "tests": [case.place for case in self.cases]}
        baseline = given(baseline=self._config.getoption("nofluke_baseline"))
        return int(self._suite.channel.request("suites.start", {**setting(self._config), **job, **baseline}))

    def _ask(self, method: str, fixtures: dict[str, object] | None = None, **more: object) -> Any:
        host = self._suite.host
        asked = {"evaluation": self._number, "cwd": str(self._config.invocation_params.dir), **more}
        return self._suite.channel.request(f"suites.{method}", asked, lambda incoming: host.serve(incoming, fixtures))

    def _attempt(self, case: CaseTest) -> None:
        has_ended = False

        def trial(fixtures: dict[str, object]) -> None:
            nonlocal has_ended
            self._has_run = True
            # A fixture may have set the key of a model that the engine calls.
            try:
                self._early = self._ask("trial", fixtures, env=dict(os.environ))
            finally:
                # After Ctrl-C or a timeout of pytest's, the world must go before the fixtures that it uses.
                self._suite.host.close()
            has_ended = True

        case.trial = trial
        # The gate is a sibling, so only the fixtures of this one test are torn down.
        reports = runtestprotocol(case, log=False, nextitem=self._agent.gate)
        if not has_ended:
            skipped = any(report.skipped for report in reports)
            why = "Pytest skipped this trial." if skipped else "Pytest could not set up or finish this trial."
            self._has_run |= not skipped
            self._early = self._ask("trial", lost=why)
        if case in self._logged:
            return
        held = self._held.setdefault(case, {})
        for report in reports:
            earlier = held.get(report.when)
            if earlier and earlier.passed:
                report.duration += earlier.duration
            if not earlier or earlier.passed:
                held[report.when] = report

    def _end(self, ending: dict[str, Any]) -> None:
        self._is_over = True
        for case, result in zip(self.cases, ending["tests"], strict=True):
            self._log(case, result)
        if not self._has_run:
            return
        self._stored.append(ending["evaluation"])
        gate = self._agent.gate
        gate.has_passed = ending["gate"] == "passed"
        if not gate.has_passed:
            gate.failure = ending["failure"]

    def _log(self, case: CaseTest, result: dict[str, str]) -> None:
        if case in self._logged:
            return
        self._logged.add(case)
        held = self._held.pop(case, {})
        setup, call, teardown = (held.get(when) or case.blank_report(when) for when in ("setup", "call", "teardown"))
        if call.passed:
            _apply(result, call)
        reports = [setup, call, teardown] if setup.passed else [setup, teardown]
        if self.is_in_worker:
            self._carried += reports
            return
        case.ihook.pytest_runtest_logstart(nodeid=case.nodeid, location=case.location)
        for report in reports:
            case.ihook.pytest_runtest_logreport(report=report)
        case.ihook.pytest_runtest_logfinish(nodeid=case.nodeid, location=case.location)


def _apply(result: dict[str, str], report: pytest.TestReport) -> None:
    if result["status"] == "failed":
        report.outcome, report.longrepr = "failed", result["text"]
    elif result["status"] == "xfailed":
        report.outcome, report.longrepr, report.wasxfail = "skipped", result["text"], result["text"]
    elif result["status"] == "skipped":
        report.outcome, report.longrepr = "skipped", (report.location[0], 1, f"Skipped: {result['text']}")
