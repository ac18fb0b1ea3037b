"""Python's values as JSON."""

import base64
import json
from collections.abc import Iterator
from typing import Any

from ._errors import InputError


def _plain(value: object) -> Any:
    if hasattr(value, "keys") and hasattr(value, "__getitem__") and not hasattr(value, "model_dump"):
        # A database's row, or any other mapping.
        return dict(value)
    if isinstance(value, Iterator):
        return list(value)
    if isinstance(value, bytes | bytearray | memoryview):
        try:
            return bytes(value).decode()
        except UnicodeDecodeError:
            return base64.b64encode(value).decode()
    from pydantic_core import to_jsonable_python

    return to_jsonable_python(value)


_ENCODER = json.JSONEncoder(default=_plain, allow_nan=False, separators=(",", ":"))


def encode(value: object) -> bytes:
    """Takes what Pydantic takes, such as models, dataclasses, dates and decimals."""
    try:
        return _ENCODER.encode(value).encode("ascii")
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(f"A value cannot be written as JSON: {error}") from error
