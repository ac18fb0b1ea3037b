"""What a goal reads. The other end is src/suite/python/goal-scope.ts."""

from typing import Any

from .._errors import NoflukeError


class NoEvidence(NoflukeError):
    """A goal read what was not recorded, and is left unknown."""


class _PartlyKnown(dict[str, Any]):
    def __init__(self, known: dict[str, Any], lacks: dict[str, str]) -> None:
        super().__init__(known)
        self._lacks = lacks

    def _require(self, key: object) -> None:
        if isinstance(key, str) and key in self._lacks:
            raise NoEvidence(self._lacks[key])

    def __missing__(self, key: str) -> Any:
        self._require(key)
        raise KeyError(key)

    def __contains__(self, key: object) -> bool:
        self._require(key)
        return super().__contains__(key)

    def get(self, key: str, default: Any = None, /) -> Any:
        self._require(key)
        return super().get(key, default)

    def __eq__(self, other: object) -> bool:
        self._require(next(iter(self._lacks)))
        return super().__eq__(other)

    def __ne__(self, other: object) -> bool:
        return not self == other


def _record(sent: dict[str, Any]) -> dict[str, Any]:
    return _PartlyKnown(**sent) if sent["lacks"] else dict(sent["known"])


def scope_of(sent: dict[str, Any]) -> dict[str, Any]:
    if "calls" in sent:
        sent["calls"] = [_record(call) for call in sent["calls"]]
    if "run" in sent:
        sent["run"] = _record(sent["run"])
    return sent
