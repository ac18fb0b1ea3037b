"""Python's values as JSON."""

import json
from typing import Any

from ._errors import InputError


def _plain(value: object) -> Any:
    from pydantic_core import to_jsonable_python

    return to_jsonable_python(value)


_ENCODER = json.JSONEncoder(default=_plain, allow_nan=False, separators=(",", ":"))


def encode(value: object) -> bytes:
    """Takes what Pydantic takes, such as models, dataclasses, dates and decimals."""
    try:
        return _ENCODER.encode(value).encode("ascii")
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(f"A value cannot be written as JSON: {error}") from error
