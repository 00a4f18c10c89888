"""What the rows and the plan say about the columns that a node can name.

Each edit takes a Spark job, so one that adds code is proposed only with some evidence for it.
"""

import re
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ...analyzer.logical.types import DataType

LATE = 0.8  # added for wrapping a computed column, which is better fixed where it is computed
_IDENTIFIER = re.compile(r"(?:.*[_.])?(?i:id|key|code|year)|.*[a-z]I[dD]")


@dataclass(frozen=True)
class Clues:
    types: Mapping[str, DataType]  # of the columns, and of the fields within them
    mentions: Counter[str] = field(default_factory=Counter)  # of each name, in the whole plan
    values: Callable[[str], Sequence[Any]] = lambda _: ()  # some of a column's
    computed: Collection[str] = ()  # by the job on the way, as opposed to read from its input
    factor: float | None = None  # by which every wrong number would be right
    doubt: float = 0  # added to the size of an edit that could produce almost any value
    unread_inputs: Collection[int] = ()  # of the node: no later step reads a column of theirs

    def is_text(self, name: str) -> bool:
        return self.types.get(name) == DataType("string")

    def is_amount(self, name: str) -> bool:
        return name in self.types and self.types[name].is_number and not _IDENTIFIER.fullmatch(name)

    def unread_score(self, name: str) -> float:
        """Scores a column that the job never reads: more if it computed it, and 0 if it is read."""
        is_made = name in self.computed
        is_read = self.mentions[name.rpartition(".")[2]] > is_made
        return 0 if is_read or _IDENTIFIER.fullmatch(name) else 0.5 + 0.7 * is_made

    def around(self, name: str) -> float:
        """Returns what to add to the size of an edit that puts code around the column."""
        return self.doubt + LATE * (name in self.computed)
