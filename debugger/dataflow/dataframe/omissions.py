"""Code that may have been left out around a value, as far as the rows and the outputs suggest.

Each edit takes a Spark job, so one is offered only with some evidence for it.
"""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from typing import Any, NamedTuple

from ....analyzer.fields import as_number
from ....rewriter.edits.edit import Kind
from ....rewriter.edits.literals import named_unit
from .symptoms import Symptoms

UNREAD = 2  # columns that are tried as a lost term
MEANT = 3  # values of a column that are tried in place of one
ORPHANED = 1.5  # on an edit after which nothing reads a column that the job computes
LATE = 0.8  # on code around a computed column, which belongs where it is computed
_PLAIN = re.compile(r"[\w /.:-]{1,40}")  # which stands in any kind of quotes
WRAPPERS = ("trim", "lower", "upper", "abs", "coalesce")
_IDENTIFIER = re.compile(r"(?:.*[_.])?(?i:id|key|code|year)|.*[a-z]I[dD]")


class Omission(NamedTuple):
    kind: Kind
    size: float
    form: str  # alike in SQL and in Python, but for how its fields are spelt
    function: str = ""
    column: str = ""


@dataclass(frozen=True)
class Clues:
    """About the columns that one call can name."""

    kinds: dict[str, str]  # by name: "number", or else the type
    mentions: Counter[str] = field(default_factory=Counter)  # of each word, in the job's calls
    values: Callable[[str], Sequence[Any]] = lambda _: ()  # some of a column's
    symptoms: Symptoms = field(default_factory=Symptoms)
    computed: Collection[str] = ()  # by the job, as opposed to read from its input

    def alike(self, name: str) -> Iterator[tuple[float, str]]:
        """The other columns of its kind, each with what it adds to the size of a slip."""
        others = (o for o, kind in self.kinds.items() if kind == self.kinds.get(name) and o != name)
        is_only_use = name in self.computed and self.mentions[name] <= 2  # beside its definition
        for rank, other in enumerate(sorted(others, key=self._neglect, reverse=True)):
            yield 0.2 * rank - self._neglect(other) + ORPHANED * is_only_use, other

    def meant(self, name: str, text: str) -> Iterator[tuple[float, str]]:
        """Values of the column that the text may have been written for, with each slip's size."""
        counts = Counter(self.values(name) if self.kinds.get(name) == "string" else ())
        others = [each for each, _ in counts.most_common() if each and _PLAIN.fullmatch(each)]
        others = [each for each in others if each != text]
        others.sort(key=lambda each: -SequenceMatcher(None, text.lower(), each.lower()).ratio())
        for rank, other in enumerate(others[:MEANT]):
            yield (2.8 if text in counts else 1.4) + 0.3 * rank, other

    def of_column(self, name: str, is_operand: bool) -> list[Omission]:
        """What follows an operand is tried after the arithmetic that holds it."""
        found = self._of_number(name) if self._is_amount(name) else self._of_text(name)
        terms = self.of_arithmetic() if self._is_amount(name) and not is_operand else []
        late = LATE * (name in self.computed)
        return [_larger(each, late) for each in (*map(self._doubted, found), *terms)]

    def of_arithmetic(self) -> list[Omission]:
        return list(map(self._doubted, self._terms()))

    def _of_text(self, name: str) -> Iterator[Omission]:
        if self.kinds.get(name) != "string":
            return
        texts = {each for each in self.values(name) if each}
        for function, tidy in (("trim", str.strip), ("lower", str.lower), ("upper", str.upper)):
            tidied = set(map(tidy, texts))
            if len(tidied) < len(texts) or (function == "trim" and tidied != texts):
                yield Omission("conversion", 2.2, "{function}({value})", function)

    def _of_number(self, name: str) -> Iterator[Omission]:
        if None in (values := self.values(name)):
            yield Omission("conversion", 2.6, "{function}({value}, {zero})", "coalesce")
        if any((as_number(each) or 0) < 0 for each in values):
            yield Omission("conversion", 3.2, "{function}({value})", "abs")
        if unit := named_unit(name):
            yield Omission("conversion", 2.6, f"{{value}} / {unit}")

    def _terms(self) -> Iterator[Omission]:
        if (factor := self.symptoms.factor) == -1:
            yield Omission("operator", 2.5, "-{value}")
        elif factor and factor > 0:
            yield Omission("conversion", 2.5, "{value} " + _times(factor))
        unread = (each for each in self.kinds if self._is_amount(each) and self._neglect(each))
        for place, name in zip(range(UNREAD), unread, strict=False):
            forms = [f"{operator} {{column}}" for operator in "*-+/"]
            if all(0 <= (as_number(each) or 0) < 1 for each in self.values(name)):
                forms[:1] = "* (1 - {column})", "* (1 + {column})", forms[0]
            for rank, form in enumerate(forms):
                size = 2.2 + 0.3 * place + 0.2 * rank
                yield Omission("term", size, "{value} " + form, column=name)

    def _doubted(self, omission: Omission) -> Omission:
        return _larger(omission, self.symptoms.doubt)

    def _is_amount(self, name: str) -> bool:
        return self.kinds.get(name) == "number" and not _IDENTIFIER.fullmatch(name)

    def _neglect(self, name: str) -> float:
        """How strange it is that the job never reads the column. One that it made is stranger."""
        is_made = name in self.computed
        is_read = self.mentions[name.rpartition(".")[2]] > is_made
        return 0 if is_read or _IDENTIFIER.fullmatch(name) else 0.5 + 0.7 * is_made


def _larger(omission: Omission, more: float) -> Omission:
    return omission._replace(size=omission.size + more)


def _times(factor: float) -> str:
    return min(f"* {factor:.7g}", f"/ {1 / factor:.7g}", key=len)
