"""What the guard gives and raises. A result is true only where its status is "ok" or "allowed"."""

from dataclasses import dataclass, field
from typing import Any, Generic, Literal, TypeVar

from .._errors import NoflukeError

Result = TypeVar("Result", covariant=True)


@dataclass(frozen=True)
class Attempt:
    """One run of a tool. Each attempt of a call has the same key."""

    idempotency_key: str
    number: int


@dataclass(frozen=True)
class Confirmation:
    """Show the user `tool` and `args`: they are exactly what will run. Keep `id` from the model."""

    id: str
    session: str
    tool: str
    args: Any
    rules: list[str]
    reason: str
    #: Milliseconds since 1970.
    expires_at: float
    call_id: str | None = None


@dataclass(frozen=True)
class Operation:
    """A write whose effect is not known."""

    id: str
    session: str
    tool: str
    args: Any
    idempotency_key: str
    reason: str


@dataclass(frozen=True)
class Settlement:
    """What became of a write. `result` is what the call would have returned."""

    committed: bool
    result: Any = None


@dataclass(frozen=True)
class Decision:
    """In shadow mode, `action` is what the guard would have done. A server gives no `step`, nor any finding."""

    session: str
    #: None for a reply.
    tool: str | None
    action: Literal["allow", "deny", "confirm"]
    enforced: bool
    rules: list[str]
    reason: str | None = None
    step: str | None = None
    findings: list[dict[str, Any]] = field(default_factory=list)
    undecided: list[dict[str, Any]] = field(default_factory=list)


@dataclass(frozen=True)
class Allowed:
    status: Literal["allowed"] = "allowed"


@dataclass(frozen=True)
class Ok(Generic[Result]):
    #: What the tool returned, untouched. Of a reply, its text.
    result: Result
    status: Literal["ok"] = "ok"

    @property
    def for_model(self) -> Result:
        return self.result


@dataclass(frozen=True)
class _NotOk:
    #: Written for the model. It quotes no secret.
    reason: str

    @property
    def for_model(self) -> str:
        return self.reason

    def __bool__(self) -> bool:
        return False


@dataclass(frozen=True)
class Denied(_NotOk):
    #: Empty when the cause is no rule, such as an unsettled write.
    rules: list[str]
    status: Literal["denied"] = "denied"


@dataclass(frozen=True)
class Held(_NotOk):
    confirmation: Confirmation
    status: Literal["needs_confirmation"] = "needs_confirmation"


@dataclass(frozen=True)
class Failed(_NotOk):
    """`error` is what the tool raised. `result` is what it returned, where that was taken for a failure."""

    error: Exception | None = None
    result: Any = None
    status: Literal["failed"] = "failed"


@dataclass(frozen=True)
class Unknown(_NotOk):
    """A write went wrong, and may have taken effect."""

    operation: Operation
    error: Exception | None = None
    result: Any = None
    status: Literal["unknown"] = "unknown"


CallResult = Ok[Result] | Denied | Held | Failed | Unknown


@dataclass(frozen=True)
class Ran:
    """What one run of a tool returned or raised."""

    result: Any = None
    error: Exception | None = None


class GuardError(NoflukeError):
    """The guard gave no decision, or refused the request. `status` is that of HTTP, where there is one."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status
        #: If a tool had run by then, its `result` or `error`.
        self.unreported: Ran | None = None


class ReplyDenied(NoflukeError):
    """A streamed reply broke a rule, and the rest of it was not sent. The message is the reason."""

    def __init__(self, reason: str, rules: list[str] | None = None) -> None:
        super().__init__(reason)
        self.reason = reason
        self.rules = rules or []
