"""A function that was left out around a column, where its values call for one."""

from collections.abc import Iterator

from ....analyzer.fields import as_number
from ....analyzer.logical.expressions import Alias, Constant, Expression, Reference, apply
from ....analyzer.logical.nodes import Aggregate, Project
from ...edits.literals import named_unit
from ..clues import Clues
from ..mutations import Mutation, Target
from .descending import is_sort_key

LAST_SECOND = 253_402_300_799  # of the year 9999, counted from 1970


def lost_function(target: Target) -> Iterator[Mutation]:
    column, _, clues, _ = target
    if isinstance(column, Reference) and not is_sort_key(target):
        for size, new in _wrapped(column, clues):
            yield Mutation(
                "conversion", size + clues.around(column.name), column, under_its_name(target, new)
            )


def under_its_name(target: Target, new: Expression) -> Expression:
    """Aliases `new` if the column is selected or grouped by, since later steps need its name."""
    column, parent, _, _ = target
    if isinstance(column, Reference) and isinstance(parent, Project | Aggregate):
        return Alias(column.name.rpartition(".")[2], operands=(new,))
    return new


def _wrapped(column: Reference, clues: Clues) -> Iterator[tuple[float, Expression]]:
    if clues.is_text(column.name):
        texts = set(filter(None, clues.values(column.name)))
        for function, tidy in (("trim", str.strip), ("lower", str.lower), ("upper", str.upper)):
            tidied = set(map(tidy, texts))
            if len(tidied) < len(texts) or (function == "trim" and tidied != texts):
                yield 2.2, apply(function, column)
    elif clues.is_amount(column.name):
        if any((as_number(each) or 0) < 0 for each in clues.values(column.name)):
            yield 3.2, apply("abs", column)
        if any((as_number(each) or 0) > LAST_SECOND for each in clues.values(column.name)):
            yield 2.2, apply("/", column, Constant(1000))  # milliseconds
        elif unit := named_unit(column.name):
            yield 2.6, apply("/", column, Constant(unit))
