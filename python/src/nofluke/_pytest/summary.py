"""What is done for all the evaluations at the end. Under pytest-xdist, this runs in the controller."""

from __future__ import annotations

import os
from typing import Any

import pytest

from .._driver import driver
from .._errors import NoflukeError
from .._evaluate import caller
from .._grade import given


def setting(config: pytest.Config) -> dict[str, Any]:
    """Where the engine works and how it draws. Paths start where pytest was started, whatever a test has done since."""
    terminal = config.pluginmanager.get_plugin("terminalreporter")
    writer = config.get_terminal_writer() if terminal else None
    return {
        **caller(),
        "cwd": str(config.invocation_params.dir),
        "store": os.environ.get("NOFLUKE_STORE") or ".nofluke",
        **given(project=os.environ.get("NOFLUKE_PROJECT") or None),
        "terminal": {"color": False, "width": max(writer.fullwidth if writer else 0, 100), "all": _is_verbose(config)},
    }


def _is_verbose(config: pytest.Config) -> bool:
    return bool(config.getoption("verbose", 0) > 1)


class Summary:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._evaluations: list[str] = []
        self._text = ""

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionstart(self, session: pytest.Session) -> None:
        self._session = session

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if not hasattr(report, "nofluke") or hasattr(self._config, "workerinput"):
            return
        sent = vars(report).pop("nofluke")
        self._evaluations += sent["evaluations"]
        # A worker may report only the test that it was given, so the gate's report carries those of the cases.
        hook = self._config.hook
        carried = [hook.pytest_report_from_serializable(config=self._config, data=data) for data in sent["reports"]]
        self._session.testscollected += len({one.nodeid for one in carried})
        for one in carried:
            one.node = report.node
            hook.pytest_runtest_logreport(report=one)

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        files = given(json=self._config.getoption("nofluke_json"), html=self._config.getoption("nofluke_html"))
        if self._evaluations or (files and not self._config.getoption("collectonly")):
            try:
                asked = {**setting(self._config), **files, "evaluations": self._evaluations}
                self._text = driver().request("suites.report", asked)
            except NoflukeError as error:
                self._text = f"error: {error}\n"
                session.exitstatus = pytest.ExitCode.USAGE_ERROR

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self._text:
            terminalreporter.section("nofluke")
            terminalreporter.write(self._text)
