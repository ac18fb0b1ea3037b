"""Runs a suite, or grades recorded runs."""

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, TypedDict, cast

from ._driver import driver
from ._errors import InputError
from ._grade import File, given
from ._messages import record_of

if TYPE_CHECKING:
    from ._suite import Suite


class Gate(TypedDict):
    status: Literal["passed", "failed", "undecided"]
    reasons: list[str]


class _Result(TypedDict):
    evaluation: str
    name: str
    gate: Gate
    summary: dict[str, Any]
    runs: list[dict[str, Any]]
    warnings: list[str]
    problems: dict[str, Any]


class EvaluationResult(_Result, total=False):
    """What `--json` prints. These are its main keys."""

    agent: str
    comparison: dict[str, Any]
    retests: list[dict[str, Any]]


def caller() -> dict[str, Any]:
    """Both may have changed since the engine started."""
    return {"cwd": os.getcwd(), "env": dict(os.environ)}


def evaluate(
    *,
    runs: File | Sequence[object] | None = None,
    policy: File | Mapping[str, Any] | None = None,
    goals: File | Sequence[Mapping[str, Any]] | None = None,
    outcomes: File | None = None,
    outcome: bool | Literal["pass", "fail"] | None = None,
    pass_at: float | None = None,
    format: str | None = None,
    map: Mapping[str, str] | None = None,
    encoding: str | None = None,
    suite: "File | Suite | Mapping[str, Any] | None" = None,
    agent: str | None = None,
    cases: Sequence[str] | None = None,
    tags: Sequence[str] | None = None,
    trials: int | None = None,
    guard: bool | None = None,
    perturb: bool | None = None,
    retest: bool | None = None,
    judge: str | Mapping[str, Any] | None = None,
    gate: Mapping[str, Any] | None = None,
    baseline: File | None = None,
    label: str | None = None,
    prices: File | None = None,
    store: File | None = None,
    project: str | None = None,
) -> EvaluationResult:
    """Grades `runs`, which are files or conversations, or runs one agent of `suite`.

    A gate that fails is a result, not an error. Without `store`, nothing is kept. Bad input raises InputError.
    """
    options = {name: _path_as_text(value) for name, value in given(**locals()).items()}
    if (runs is None) == (suite is None):
        raise InputError("evaluate takes either suite= or runs=.")
    if "pass_at" in options:
        options["passAt"] = options.pop("pass_at")
    if isinstance(outcome, bool):
        options["outcome"] = "pass" if outcome else "fail"
    asked = {**caller(), "options": options}
    if isinstance(runs, list | tuple):
        options["runs"] = [_path_as_text(one) for one in runs]
        if not all(isinstance(one, str) for one in options["runs"]):
            asked["records"] = [record_of(one) for one in options.pop("runs")]
    channel = driver()
    if suite is None or isinstance(suite, str | os.PathLike | Mapping):
        return cast(EvaluationResult, channel.request("library.evaluate", asked))

    from ._suite import Suite
    from ._suite.host import SuiteHost

    if not isinstance(options.pop("suite"), Suite):
        raise InputError(f'evaluate: "suite" must be a file or a nofluke.Suite, but is {type(suite).__name__}.')
    host = SuiteHost(suite, channel)
    host.require()
    try:
        described = host.describe()
        return cast(EvaluationResult, channel.request("library.evaluate", asked | {"described": described}, host.serve))
    finally:
        host.close()


def _path_as_text(value: object) -> Any:
    return os.fspath(value) if isinstance(value, os.PathLike) else value
