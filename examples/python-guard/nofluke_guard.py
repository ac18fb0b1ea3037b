"""A client for the guard of `nofluke serve`. Copy this file; it needs only Python 3.9 or later."""

import json
import os
import time
import uuid
from collections.abc import AsyncIterator, Awaitable, Iterator
from concurrent.futures import Future
from http.client import HTTPException
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import ProxyHandler, Request, build_opener

RESEND_AFTER_SECONDS = (0.2, 0.5, 1, 2, 4, 8)
STREAM_CHARACTERS_PER_CHECK = 40


class ToolError(Exception):
    """A tool's failure, with what the tool knows. `committed` is True, False or "unknown"."""

    def __init__(self, message, *, retryable=False, retry_after_ms=None, committed="unknown"):
        super().__init__(message)
        self.details = given(retryable=retryable, retryAfterMs=retry_after_ms, committed=committed)


class GuardError(Exception):
    """The server refused a request or could not be reached. If a tool has run, `unreported` holds how it went."""

    def __init__(self, message, status=None):
        super().__init__(message)
        self.status = status
        self.unreported = None


class ReplyDenied(Exception):
    """A streamed reply broke a rule. The message is the reason."""


class Session:
    """Begins the conversation of this id, or resumes it. Threads may share one."""

    def __init__(self, id, *, url="http://127.0.0.1:4318", token=None, context=None, system=None, user=None, mode=None):
        self.id = id
        self._url = url.rstrip("/")
        token = token or os.environ.get("NOFLUKE_TOKEN")
        self._headers = {"Content-Type": "application/json", **({"Authorization": f"Bearer {token}"} if token else {})}
        self._send("begin", {"session": id, **given(context=context, system=system, user=user, mode=mode)})

    def offer(self, names):
        """The names of the tools that the model may be offered."""
        return self._send("offer", {"session": self.id, "tools": list(names)})["tools"]

    def user(self, text):
        self._change("user", text=text)

    def call(self, tool, args, execute, *, reconcile=None, call_id=None, idempotency_key=None, timeout_ms=None):
        """Runs `execute(args, idempotency_key)` if the guard allows it, and again where that is safe.

        Gives a dict whose "status" is "ok", with "result", or else "denied", "needs_confirmation", "failed" or
        "unknown", with a "reason" for the model. `reconcile(operation)` is asked what became of an unknown write, and
        gives {"committed": True, "result": ...}, {"committed": False} or None.
        """
        checked = encode(args)
        options = given(callId=call_id, idempotencyKey=idempotency_key, timeoutMs=timeout_ms)
        answer = self._change("call", tool=tool, args=json.loads(checked), **options)
        decided = given(shadow=answer.get("shadow"))
        own = {}
        while answer["status"] in ("allowed", "retry"):
            time.sleep(answer.get("afterMs", 0) / 1000)
            own = {}
            try:
                own["result"] = execute(json.loads(checked), answer["idempotencyKey"])
                require_success(own["result"])
                report = {"result": as_data(own["result"])}
            except Exception as error:
                own["error"] = error
                details = error.details if isinstance(error, ToolError) else {}
                report = {"error": {"message": str(error) or type(error).__name__, **details}}
            try:
                answer = self._change("result", call=answer["call"], **report)
            except GuardError as error:
                error.unreported = own
                raise
        found = reconcile(answer["operation"]) if reconcile and answer["status"] == "unknown" else None
        if found is None:
            return {**answer, **own, **decided}
        self.settle(answer["operation"], **found)
        if found["committed"]:
            return {"status": "ok", "result": found.get("result")}
        return {"status": "failed", "reason": f"{tool} failed. It was checked, and did not take effect.", **own}

    def confirm(self, confirmation):
        """Only on the user's own act, such as a click. The same call may then go through, once."""
        self._change("confirm", confirmation=confirmation["id"])

    def decline(self, confirmation):
        self._change("decline", confirmation=confirmation["id"])

    def settle(self, operation, committed, result=None):
        self._change("settle", operation=operation["id"], committed=committed, **given(result=as_data(result)))

    def confirmations(self):
        return self._state()["confirmations"]

    def unsettled(self):
        return self._state()["unsettled"]

    def reply(self, text):
        """Gives {"status": "ok"}, or "denied" with a "reason"."""
        return self._change("reply", text=text)

    def stream(self, chunks):
        """Yields a reply's text once it is known to be safe. Raises ReplyDenied in place of the rest."""
        text, sent, checked, last = "", 0, 0, None
        try:
            for chunk in chunks:
                text += chunk
                if len(text) - checked < STREAM_CHARACTERS_PER_CHECK:
                    continue
                checked = len(text)
                answer = self._change("reply", text=text, partial=True)
                if answer["status"] == "denied":
                    last = answer
                    break
                if part := answer["cleared"][sent:]:
                    sent += len(part)
                    yield part
        except BaseException:
            self.reply(text[:sent])  # The user has still seen this much.
            raise
        last = last or self.reply(text)
        if last["status"] == "denied":
            raise ReplyDenied(last["reason"])
        if text[sent:]:
            yield text[sent:]

    def _state(self):
        return self._send("session?" + urlencode({"session": self.id}))

    def _change(self, route, **body):
        return self._send(route, {"session": self.id, "requestId": uuid.uuid4().hex, **body})

    def _send(self, route, body=None):
        """A request keeps its id when it is sent again, so the server carries it out once."""
        request = Request(f"{self._url}/api/guard/{route}", body and encode(body), self._headers)
        # A proxy from the environment would be handed the token and the conversation, even for 127.0.0.1.
        opener = build_opener(ProxyHandler({}))
        for wait in (*RESEND_AFTER_SECONDS, None):
            try:
                with opener.open(request, timeout=30) as response:
                    return json.load(response)
            except HTTPError as error:
                problem = GuardError(f"{error.code}: {error.read().decode(errors='replace')}", error.code)
                if error.code not in (429, 502, 503, 504):
                    raise problem from None
            except (OSError, HTTPException) as error:
                problem = GuardError(f"The guard at {self._url} cannot be reached: {error}")
            if wait is None:
                raise problem
            time.sleep(wait)


def require_success(result):
    """Raises for unfinished work, and for a failure in the form of an object. Its text would pass for a result."""
    if isinstance(result, (Awaitable, Future, Iterator, AsyncIterator)):
        raise TypeError("`execute` must wait for the tool, and gave an awaitable, a future or an iterator")
    if isinstance(result, BaseException):
        raise result if isinstance(result, Exception) else ToolError(repr(result))
    # An MCP result has one of the flags, and LangChain's ToolMessage has the status.
    flagged = any(getattr(result, flag, None) is True for flag in ("isError", "is_error"))
    if flagged or (hasattr(result, "tool_call_id") and getattr(result, "status", None) == "error"):
        raise ToolError(str(getattr(result, "content", result)))


def given(**values):
    return {name: value for name, value in values.items() if value is not None}


def encode(value):
    # Half a surrogate pair has no UTF-8, and this writes it as JSON's own escape.
    return json.dumps(value, ensure_ascii=False, allow_nan=False).encode(errors="backslashreplace")


def as_data(result):
    """What JSON has no form for, such as a date or an object, reaches the rules as its text."""
    return json.loads(json.dumps(result, default=str, allow_nan=False))
