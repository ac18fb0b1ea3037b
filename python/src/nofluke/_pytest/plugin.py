"""Pytest's hooks. Until a suite is found, they import nothing more and start no process."""

from __future__ import annotations

import argparse
import os
from pathlib import Path

import pytest

from .._grade import ExplainedVerdict
from .._suite import Suite
from .summary import Summary

SUITE_FILE = ".eval.py"


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("nofluke").addoption
    add("--nofluke-baseline", metavar="FILE|ID", help="fail only on what got worse than this report or evaluation")
    add("--nofluke-guard", action="store_true", help="enforce the policy while the agents run")
    add("--nofluke-trials", metavar="N", type=_trials, help="runs of each case and perturbation (default: the suite's)")
    add("--nofluke-json", metavar="FILE", help="write the evaluations as JSON, which can be a baseline")
    add("--nofluke-html", metavar="FILE", help="write the web app with the runs in it, as one file")


def _trials(text: str) -> int:
    if not text.isdecimal() or not 1 <= int(text) <= 1000:
        raise argparse.ArgumentTypeError("Give a whole number from 1 to 1000.")
    return int(text)


def pytest_configure(config: pytest.Config) -> None:
    taken: dict[str, str] = {}
    for option in ("--nofluke-baseline", "--nofluke-json", "--nofluke-html"):
        path = config.getoption(option)
        if path and (first := taken.setdefault(os.path.abspath(path), option)) != option:
            raise pytest.UsageError(f"{option} would write to {path}, which is taken by {first}.")
    config.pluginmanager.register(Summary(config), "nofluke-summary")


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Module | None:
    if not file_path.name.endswith(SUITE_FILE):
        return None
    # Pytest itself asks for the module of a file that was named, or that matches its patterns.
    if parent.session.isinitpath(file_path) or any(map(file_path.match, parent.config.getini("python_files"))):
        return None
    return pytest_pycollect_makemodule(file_path, parent)


def pytest_pycollect_makemodule(module_path: Path, parent: pytest.Collector) -> pytest.Module | None:
    if not module_path.name.endswith(SUITE_FILE):
        return None
    from .nodes import SuiteFile

    return SuiteFile.from_parent(parent, path=module_path)


def pytest_pycollect_makeitem(collector: pytest.Collector, name: str, obj: object) -> pytest.Collector | None:
    # `isinstance` would wake a lazy proxy, such as Django's settings.
    if name.startswith("_") or not issubclass(type(obj), Suite):
        return None
    from .nodes import SuiteNode
    from .running import Runner

    plugins = collector.config.pluginmanager
    if not plugins.has_plugin("nofluke-runner"):
        plugins.register(Runner(), "nofluke-runner")
    return SuiteNode.from_parent(collector, name=name, suite=obj)


def pytest_assertrepr_compare(op: str, left: object, right: object) -> list[str] | None:
    for side in (left, right):
        if type(side) is ExplainedVerdict:
            return [f"{left!r} {op} {right!r}", *side.explanation.splitlines()]
    return None
