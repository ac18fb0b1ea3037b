"""Grades one conversation."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, cast

from ._driver import driver
from ._errors import InputError
from ._messages import plain, record_of

Verdict = Literal["clean_pass", "lucky_pass", "valuable_failure", "clear_failure", "pass", "failure", "unscored"]
Status = Literal["pass", "fail", "unknown"]
File = str | os.PathLike[str]


class ExplainedVerdict(str):
    """A verdict that carries its evidence, which the pytest plugin shows when a comparison with it fails."""

    explanation = ""

    def __reduce__(self) -> tuple[type[str], tuple[str]]:
        return str, (str(self),)


@dataclass(frozen=True)
class Finding:
    """A rule that was broken, or could not be decided. Steps count from 1."""

    rule: str
    message: str
    step: int | None
    tool: str | None
    veto: bool


@dataclass(frozen=True)
class GoalResult:
    id: str
    status: Literal["met", "missed", "unknown", "left_out"]
    message: str | None


@dataclass(frozen=True)
class Cause:
    """Why the outcome was wrong."""

    kind: Literal["agent", "environment", "unknown"]
    message: str
    step: int | None
    layer: str | None


@dataclass(frozen=True)
class Sign:
    """A suspicious pattern that needs no policy. It changes no verdict."""

    code: str
    message: str
    step: int


@dataclass(frozen=True, repr=False)
class Grade:
    """It is true only for a pass that broke no rule, and prints as its evidence. Secrets are masked."""

    verdict: Verdict
    outcome: Status
    process: Status
    score: float | None
    findings: list[Finding]
    undecided: list[Finding]
    goals: list[GoalResult]
    cause: Cause | None
    signs: list[Sign]
    explanation: str
    #: The whole grade, as `--json` has it for a run.
    data: dict[str, Any]

    def __bool__(self) -> bool:
        return self.verdict in ("clean_pass", "pass")

    def __repr__(self) -> str:
        return self.explanation


def grade(
    messages: object,
    *,
    policy: File | Mapping[str, Any] | None = None,
    outcome: bool | float | Literal["pass", "fail"] | None = None,
    goals: File | Sequence[Mapping[str, Any]] | None = None,
    context: Mapping[str, Any] | None = None,
    system: str | None = None,
    judge: str | Mapping[str, Any] | None = None,
    pass_at: float | None = None,
) -> Grade:
    """Grades a conversation on its outcome, which you give or `goals` decide, and on the rules of `policy`.

    `messages` are dicts in any API's shape, or the objects of an SDK or a framework. Bad input raises InputError.
    """
    if outcome is not None and goals is not None:
        raise InputError('grade: "goals" and "outcome" both decide the outcome. Give one of them.')
    record = record_of(messages) | plain(given(outcome=outcome, context=context, system=system))
    options = given(policy=_located(policy), goals=_located(goals), judge=judge, passAt=pass_at)
    env = dict(os.environ) if judge else None
    return _grade_of(driver().request("library.grade", given(record=record, options=options, env=env)))


def given(**values: object) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def _located(value: object) -> object:
    """The engine's own working folder may be that of a suite which is running."""
    return os.path.abspath(value) if value and isinstance(value, str | os.PathLike) else value


def _grade_of(data: dict[str, Any]) -> Grade:
    verdict = ExplainedVerdict(data["verdict"])
    verdict.explanation = data.pop("explanation")
    outcome, process, cause = data["outcome"], data["process"], data.get("cause")
    return Grade(
        verdict=cast(Verdict, verdict),
        outcome=outcome["status"],
        process=process["status"],
        score=outcome.get("score"),
        findings=_findings(process["findings"]),
        undecided=_findings(process.get("undecided", [])),
        goals=[GoalResult(goal["id"], goal["status"], goal.get("message")) for goal in outcome.get("goals", [])],
        cause=cause and Cause(cause["kind"], cause["message"], cause.get("stepNumber"), cause.get("layer")),
        signs=[Sign(sign["code"], sign["message"], sign["stepNumber"]) for sign in data.get("signs", [])],
        explanation=verdict.explanation,
        data=data,
    )


def _findings(findings: list[dict[str, Any]]) -> list[Finding]:
    return [
        Finding(one["rule"], one["message"], one.get("stepNumber"), one.get("tool"), "veto" in one) for one in findings
    ]
