"""The plain values that a job's expressions were given, to tell which settings it computes with."""

import re
from typing import Any

from ...analyzer.sources import spellings

LONGEST = 200  # items of a list or a dict that are looked at


class Constants:
    def __init__(self) -> None:
        self._values: set[str] = set()
        self._queries: set[str] = set()

    def add(self, value: Any, is_sql: bool) -> None:
        if isinstance(value, str | int | float):
            self._values |= spellings(value)
            self._queries.update([value] if is_sql and isinstance(value, str) else ())
        elif type(value) in (list, tuple, set, dict):
            for each in list(value.values() if isinstance(value, dict) else value)[:LONGEST]:
                self.add(each, is_sql)

    def __contains__(self, text: str) -> bool:
        own = spellings(text)
        pattern = re.compile("|".join(rf"(?<![\w.]){re.escape(each)}(?![\w.])" for each in own))
        return not own.isdisjoint(self._values) or any(map(pattern.search, self._queries))
