"""A suite as pytest's tree: the file, the suite, each agent, and its tests."""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from types import ModuleType
from typing import Any, cast

import pytest

from .._driver import driver
from .._errors import NoflukeError
from .._grade import given
from .._suite import Suite
from .._suite.failures import traceback_of
from .._suite.host import SuiteHost
from .._suite.load import import_file, suite_in
from .summary import setting


class SuiteFile(pytest.Module):
    """Pytest cannot import it, as its name has two dots."""

    def _getobj(self) -> ModuleType:
        try:
            # The hook is a stand-in under --assert=plain.
            module = import_file(self.path, getattr(self.config.pluginmanager.rewrite_hook, "exec_module", None))
            suite_in(module, self.path)
        except NoflukeError as error:
            raise self.CollectError(str(error)) from error
        except Exception as error:
            raise self.CollectError(f"{self.path}  could not be imported.\n{traceback_of(error)}") from error
        self.config.pluginmanager.consider_module(module)
        return module


class SuiteNode(pytest.Collector):
    def __init__(self, *, suite: Suite, **others: Any) -> None:
        super().__init__(**others)
        self._suite = suite

    def collect(self) -> Iterable[AgentNode]:
        option = self.config.getoption
        settings = given(trials=option("nofluke_trials"), guard=option("nofluke_guard") or None)
        try:
            self.channel = driver()
            self.host = SuiteHost(self._suite, self.channel)
            asked = {**setting(self.config), "described": self.host.describe(), "settings": settings}
            listing = self.channel.request("suites.load", asked, self.host.serve)
        except NoflukeError as error:
            raise self.CollectError(str(error)) from error
        self.number: int = listing["number"]
        self.trials: int = listing["trials"]
        self.tests: list[dict[str, Any]] = listing["tests"]
        #: In the locale's language.
        self.words: dict[str, str] = listing["words"]
        self.extra_keyword_matches.add(listing["name"])
        taken: set[str] = set()
        return [AgentNode.from_parent(self, name=_name(one, taken), suite=self, agent=one) for one in listing["agents"]]


class AgentNode(pytest.Collector):
    def __init__(self, *, suite: SuiteNode, agent: str, **others: Any) -> None:
        super().__init__(**others)
        self.suite, self.agent = suite, agent

    def collect(self) -> Iterable[pytest.Item]:
        def takes_fixtures() -> None: ...

        wanted = [inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY) for name in self.suite.host.fixture_names]
        vars(takes_fixtures)["__signature__"] = inspect.Signature(wanted)
        taken = {"gate"}
        self.cases: list[CaseTest] = []
        for place, test in enumerate(self.suite.tests):
            name = test["case"] + (f"[{test['perturbation']}]" if "perturbation" in test else "")
            case = CaseTest.from_parent(self, name=_name(name, taken), callobj=takes_fixtures)
            case.place, case.wanted = place, self.suite.host.fixture_names
            case.extra_keyword_matches.update(test["tags"])
            self.cases.append(case)
        self.gate = GateTest.from_parent(self, name="gate")
        return [*self.cases, self.gate]


def _name(text: str, taken: set[str]) -> str:
    """Keeps all that can be in a node's id, on one line."""
    name = plain = re.sub(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]|:(?=:|$)|^:", "_", text)
    number = 1
    while name in taken:
        number += 1
        name = f"{plain}~{number}"
    taken.add(name)
    return name


def _info(item: pytest.Item) -> tuple[Path, int, str]:
    """The line is that of no function, but pytest needs one for a test that a mark skips."""
    return item.path, 0, ".".join(node.name for node in item.listchain()[-3:])


class CaseTest(pytest.Function):
    """One case under one perturbation, or none. It is run once for each trial."""

    #: In the suite's listing.
    place: int
    wanted: list[str]
    trial: Callable[[dict[str, object]], None]

    def runtest(self) -> None:
        self.trial({name: self.funcargs[name] for name in self.wanted})

    def reportinfo(self) -> tuple[Path, int, str]:
        return _info(self)

    def blank_report(self, when: Any) -> pytest.TestReport:
        return pytest.TestReport(self.nodeid, self.location, dict.fromkeys(self.keywords, 1), "passed", None, when)


class GateTest(pytest.Item):
    """Passes where `nofluke eval` would exit with 0."""

    has_passed = False
    failure: str | None = None

    def runtest(self) -> None:
        if self.failure:
            pytest.fail(self.failure, pytrace=False)
        if not self.has_passed:
            pytest.skip(cast(AgentNode, self.parent).suite.words["noTrial"])

    def reportinfo(self) -> tuple[Path, int, str]:
        return _info(self)
