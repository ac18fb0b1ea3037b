"""The way to the guard of `nofluke serve`."""

import json
import os
import time
from collections import deque
from concurrent.futures import Future
from typing import Any
from urllib.parse import urlencode

import urllib3

from .._errors import InputError
from . import answers
from .results import GuardError
from .steps import Steps, Wait, in_thread
from .transport import ANSWER_WITHIN_SECONDS, Response

RESEND_AFTER_SECONDS = (0.2, 0.5, 1, 2, 4, 8)
GIVE_UP_AFTER_SECONDS = 60.0
_KEPT_CONNECTIONS = 32


class Server:
    """One pool serves threads and every event loop.

    urllib3 reads no proxy from the environment, which would be handed the token and the conversation.
    """

    def __init__(self, url: str, token: str | None) -> None:
        try:
            parts = urllib3.util.parse_url(url)
        except (ValueError, TypeError):
            parts = urllib3.util.Url()
        if parts.scheme not in ("http", "https") or not parts.host or parts.auth or parts.query or parts.fragment:
            raise InputError('`url` must be the server\'s address and no more, such as "http://127.0.0.1:4318".')
        token = (token or os.environ.get("NOFLUKE_TOKEN", "")).strip()
        if not (token.isascii() and token.isprintable()):
            raise InputError("The token holds a character that cannot be sent in a header.")
        self._url = parts.url.rstrip("/")
        self._headers = {"Content-Type": "application/json"} | ({"Authorization": f"Bearer {token}"} if token else {})
        self._held: deque[str] = deque(maxlen=1000)
        self._pid: int | None = None

    def send(self, action: str, body: dict[str, Any]) -> Future[Any]:
        # A forked process must not read from its parent's sockets.
        if self._pid != os.getpid():
            self._pool = urllib3.PoolManager(maxsize=_KEPT_CONNECTIONS, retries=False, timeout=ANSWER_WITHIN_SECONDS)
            self._pid = os.getpid()
        if action == "session":
            return in_thread(lambda: self._exchange("GET", f"session?{urlencode(body)}", None))
        # Half a surrogate pair has no UTF-8, and this writes it as JSON's own escape.
        data = json.dumps(body, ensure_ascii=False, separators=(",", ":")).encode(errors="backslashreplace")
        return in_thread(lambda: self._exchange("POST", action, data))

    def receive(self, action: str, body: dict[str, Any], sent: Future[Any]) -> Steps[Response]:
        yield Wait(sent, GIVE_UP_AFTER_SECONDS)
        if not sent.done():
            raise GuardError(f"The guard at {self._url} gave no answer in {GIVE_UP_AFTER_SECONDS:g} seconds.")
        answer = answers.checked(action, sent.result())
        if answer.get("status") == "needs_confirmation":
            # A framework checks a held call again when it resumes, which is no new decision.
            asked = answers.read(answer.get("confirmation"), "id", str)
            if asked not in self._held:
                self._held.append(asked)
            elif action == "check":
                return Response(answer)
        return Response(answer, answers.decisions_in(action, body, answer))

    def _exchange(self, method: str, route: str, data: bytes | None) -> Any:
        """A request keeps its id when it is sent again, so the server carries it out once."""
        deadline = time.monotonic() + GIVE_UP_AFTER_SECONDS
        waits = iter(RESEND_AFTER_SECONDS)
        url = f"{self._url}/api/guard/{route}"
        while True:
            try:
                response = self._pool.request(method, url, body=data, headers=self._headers, redirect=False)
            except urllib3.exceptions.HTTPError as error:
                problem = GuardError(f"The guard at {self._url} cannot be reached: {error}")
            else:
                answer = _parsed(response.data)
                if response.status == 200:
                    return answer
                said = answer.get("error") if isinstance(answer, dict) else None
                if response.status == 400 and said:
                    raise InputError(said)
                message = f"The guard at {self._url} answered {response.status}: {said or response.reason}"
                problem = GuardError(message, response.status)
                if response.status not in (429, 502, 503, 504):
                    raise problem
            wait = next(waits, None)
            if wait is None or time.monotonic() + wait > deadline:
                raise problem
            time.sleep(wait)


def _parsed(data: bytes) -> Any:
    try:
        return json.loads(data)
    except (ValueError, RecursionError):
        return None
