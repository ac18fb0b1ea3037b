"""Python's values as JSON."""

import base64
import json
import math
import os
from collections.abc import Iterator
from typing import Any

from ._errors import InputError


def _plain(value: object) -> Any:
    if hasattr(value, "keys") and hasattr(value, "__getitem__") and not hasattr(value, "model_dump"):
        # A database's row, or any other mapping.
        return dict(value)
    if hasattr(value, "_asdict"):
        # SQLAlchemy's row.
        return value._asdict()
    if hasattr(value, "tolist") and hasattr(value, "dtype"):
        # NumPy's numbers, booleans and arrays.
        return value.tolist()
    if isinstance(value, Iterator):
        return list(value)
    if isinstance(value, bytes | bytearray | memoryview):
        try:
            return bytes(value).decode()
        except UnicodeDecodeError:
            return base64.b64encode(value).decode()
    if isinstance(value, set | frozenset):
        # Its own order differs from one process to the next.
        return sorted(value, key=repr)
    from pydantic_core import to_jsonable_python

    return to_jsonable_python(value)


_ENCODER = json.JSONEncoder(default=_plain, allow_nan=False, separators=(",", ":"))
_NATIVE = json.JSONEncoder(allow_nan=False, separators=(",", ":"))


def encode(value: object) -> bytes:
    """Takes what Pydantic takes, such as models, dataclasses, dates and decimals."""
    try:
        return _ENCODER.encode(value).encode("ascii")
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(f"A value cannot be written as JSON: {error}") from error


def as_text(value: object) -> str:
    """As `encode`, but a key may be a date or a UUID, and NaN becomes null, as in TypeScript."""
    try:
        return _NATIVE.encode(value)
    except (TypeError, ValueError, RecursionError):
        pass
    try:
        return _NATIVE.encode(_walked(value))
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(f"A value cannot be written as JSON: {error}") from error


def _walked(value: object) -> Any:
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, dict):
        return {str(key) if isinstance(key, tuple) else _walked(key): _walked(one) for key, one in value.items()}
    return [_walked(one) for one in value] if isinstance(value, list | tuple) else _walked(_plain(value))


def path_text(path: str | os.PathLike[str]) -> str:
    """The engine's file names are UTF-8, whatever the locale."""
    return os.fsencode(path).decode(errors="replace")
