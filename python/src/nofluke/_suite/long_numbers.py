"""Whole numbers that are too long for the engine, which holds them as text."""

import json
import re
from typing import Any

from .._json import as_text

_LONG = re.compile(r"\d{16}")


class LongNumbers:
    """Remembers those that went to the engine, to give them back as numbers."""

    def __init__(self) -> None:
        self._numbers: set[str] = set()
        #: Digits that were sent as text too, and so stay text.
        self._texts: set[str] = set()

    def plain(self, value: object) -> Any:
        """The value as JSON data, or else InputError. Send this, since an iterator can be read only once."""
        text = as_text(value)
        data = json.loads(text)
        if _LONG.search(text):
            self._note(data)
        return data

    def _note(self, value: object) -> None:
        if isinstance(value, dict | list):
            for one in value.values() if isinstance(value, dict) else value:
                self._note(one)
        elif isinstance(value, int) and abs(value) >= 2**53:
            self._numbers.add(str(value))
        elif isinstance(value, str) and len(value) > 15 and value.lstrip("-").isdigit():
            self._texts.add(value)

    def restore(self, value: Any) -> Any:
        if not self._numbers:
            return value
        if isinstance(value, dict):
            return {key: self.restore(one) for key, one in value.items()}
        if isinstance(value, list):
            return [self.restore(one) for one in value]
        return int(value) if isinstance(value, str) and value in self._numbers and value not in self._texts else value
