"""Reads the answers of src/guard/remote/shapes.ts. One that cannot be read is an error, and never a permission."""

from dataclasses import dataclass
from typing import Any, TypeVar

from .results import Attempt, Confirmation, Decision, Denied, GuardError, Held, Operation

T = TypeVar("T")
Answer = dict[str, Any]

_STATUSES = {
    "call": ("allowed", "denied", "needs_confirmation"),
    "check": ("allowed", "denied", "needs_confirmation"),
    "result": ("ok", "retry", "failed", "unknown"),
    "reply": ("ok", "denied"),
    **dict.fromkeys(("user", "confirm", "decline", "settle"), ("ok",)),
}


@dataclass(frozen=True)
class Permit:
    """Lets a tool run once, after a wait."""

    call: str
    attempt: Attempt
    after_ms: float


def unreadable(name: str) -> GuardError:
    return GuardError(f'The guard\'s answer has no valid "{name}". Is this a nofluke server of the same version?')


def read(answer: object, name: str, kind: type[T]) -> T:
    value = answer.get(name) if isinstance(answer, dict) else None
    if not isinstance(value, kind):
        raise unreadable(name)
    return value


def checked(action: str, answer: object) -> Answer:
    if not isinstance(answer, dict) or (action in _STATUSES and answer.get("status") not in _STATUSES[action]):
        raise unreadable("status")
    return answer


def _number(answer: Answer, name: str) -> float:
    return answer[name] if isinstance(answer.get(name), float) else read(answer, name, int)


def permit(answer: Answer) -> Permit | None:
    if answer["status"] not in ("allowed", "retry"):
        return None
    attempt = Attempt(read(answer, "idempotencyKey", str), read(answer, "attempt", int))
    return Permit(read(answer, "call", str), attempt, _number(answer, "afterMs") if answer["status"] == "retry" else 0)


def _about(value: Answer) -> dict[str, Any]:
    return {name: read(value, name, str) for name in ("id", "session", "tool", "reason")} | {"args": value.get("args")}


def confirmation(value: Answer) -> Confirmation:
    return Confirmation(
        **_about(value),
        rules=read(value, "rules", list),
        expires_at=_number(value, "expiresAt"),
        call_id=value.get("callId"),
    )


def operation(value: Answer) -> Operation:
    return Operation(**_about(value), idempotency_key=read(value, "idempotencyKey", str))


def denied(answer: Answer) -> Denied:
    return Denied(read(answer, "reason", str), read(answer, "rules", list))


def refusal(answer: Answer) -> Denied | Held:
    if answer["status"] == "denied":
        return denied(answer)
    return Held(read(answer, "reason", str), confirmation(read(answer, "confirmation", dict)))


def decision(value: Answer) -> Decision:
    """From a local engine."""
    findings = [] if value["action"] == "allow" else value["findings"] + value["undecided"]
    rules = list(dict.fromkeys(finding["rule"] for finding in findings))
    return Decision(**{"tool": None, "rules": rules, **value})


def decisions_in(action: str, body: dict[str, Any], answer: Answer) -> list[Decision]:
    """What a server's answer tells of the decision behind it."""
    session, tool, status = body["session"], body.get("tool"), answer.get("status")
    if action not in ("call", "reply", "check") or "cleared" in answer:
        return []
    if status == "needs_confirmation":
        asked = confirmation(read(answer, "confirmation", dict))
        return [Decision(session, tool, "confirm", True, asked.rules, asked.reason)]
    if action == "check" or (action == "reply" and not body["text"].strip()):
        return []
    if shadow := answer.get("shadow"):
        rules = read(shadow, "rules", list)
        return [Decision(session, tool, shadow.get("action"), False, rules, shadow.get("reason"))]
    if status == "denied":
        return [Decision(session, tool, "deny", True, denied(answer).rules, answer["reason"])]
    return [Decision(session, tool, "allow", True, [])]
