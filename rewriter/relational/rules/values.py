"""A value that the column does have, in place of the text it is compared with, or beside that."""

import re
from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher

from ....analyzer.logical.expressions import Constant, FunctionCall, Reference, apply
from ..clues import Clues
from ..mutations import Mutation, Target

SIMILAR = 3  # values that are tried for one text
_PLAIN = re.compile(r"[\w /.:-]{1,40}")  # which stands in any kind of quotes


def other_value(target: Target) -> Iterator[Mutation]:
    match test := target.part:
        case FunctionCall("=" | "!=" | "in", operands=[Reference(name) as column, *given]):
            for text in (e for e in given if isinstance(e, Constant) and isinstance(e.value, str)):
                for size, value in _similar_values(target.clues, name, text.value):
                    yield Mutation("constant", size, text, other := Constant(value))
                    # A case was forgotten: one more to let through, or one that `!=` lets through.
                    if test.function == "!=":
                        yield Mutation("comparison", size + 0.4, test, apply("=", column, other))
                    else:
                        yield Mutation(
                            "comparison", size + 0.4, test, apply("in", *test.operands, other)
                        )


def _similar_values(clues: Clues, column: str, text: str) -> Iterator[tuple[float, str]]:
    counts = Counter(clues.values(column) if clues.is_text(column) else ())
    others = [e for e, _ in counts.most_common() if e and e != text and _PLAIN.fullmatch(e)]
    others.sort(key=lambda each: -SequenceMatcher(None, text.lower(), each.lower()).ratio())
    for rank, other in enumerate(others[:SIMILAR]):
        yield (2.8 if text in counts else 1.4) + 0.3 * rank, other
