"""Finds where a wrong value first appears on its way to an output."""

from collections.abc import Sequence
from typing import Any

from ..logical.expressions import Alias, CaseWhen, Constant, Expression, Reference
from ..logical.nodes import JoinOn, LogicalPlan, Unknown
from .cells import Cell, Dependencies, branch_taken, is_operation, is_same
from .evaluations import PythonValue

_COSMETIC = ("round", "bround", "cast", "try_cast", "float", "date_format")


def birth(
    dependencies: Dependencies, cell: Cell, words: Sequence[str]
) -> Expression | LogicalPlan | None:
    """Returns the operation that made the value, or the condition that chose that operation.

    Where the value holds some of the `words` of a complaint, it is those that are followed.
    """
    held = [each for each in words if _holds(cell.value, each)]
    made: Expression | LogicalPlan | None = None
    picked = None  # the first to take it out of a record, if no operation made it
    chooser, seen = None, set[Cell]()
    current: Cell | None = cell
    while current and current not in seen:
        seen.add(current)
        row, part = current
        if isinstance(part, CaseWhen) and (taken := branch_taken(row, part)):
            tests = [each.operands[0] for each in part.operands if each.operands[1:]]
            made = chooser = taken.operands[0] if taken.operands[1:] else tests[-1]
        elif isinstance(part, PythonValue) and is_operation(current) and is_piece(current):
            picked = part if not picked or not part.path else picked
        elif isinstance(part, Expression) and is_operation(current):
            made = chooser if held and chooser else part
        elif isinstance(part, Alias) and isinstance(part.operands[0], Constant):
            made = part.operands[0]
        elif isinstance(part, int):
            chooser, node = None, row.table.node
            is_given = not any(
                is_same(each.value, current.value) for each in dependencies.of(current)
            )
            made = node if is_given and isinstance(node, JoinOn | Unknown) else made
        value = current.value
        earlier = dependencies.of(current)
        if is_cosmetic(current):
            current = next(iter(earlier), None)
        elif held:
            current = next((e for e in earlier if all(_holds(e.value, w) for w in held)), None)
        else:
            current = next((each for each in earlier if is_same(each.value, value)), None)
    return made or picked


def renamed_input(cell: Cell) -> Reference | None:
    """Returns the column, if the cell gives an input's another name. It may be the wrong one."""
    match cell.part:
        case Alias(name, operands=[Reference(fields=[column]) as read]) if name != column.name:
            return None if column.definition else read
    return None


def is_cosmetic(cell: Cell) -> bool:
    """Whether it only rounds its operand, or gives it another type. What that loses is an event."""
    part = cell.part
    if isinstance(part, PythonValue):
        called = getattr(part.of and part.of.node, "func", None)
        name = getattr(called, "id", "")
    else:
        name = getattr(part, "function", "")
    return name in _COSMETIC and cell.value is not None


def is_piece(cell: Cell) -> bool:
    """Whether it was only taken out of a larger value, as a field is out of a line."""
    part = cell.part
    return isinstance(part, PythonValue) and bool(part.path or (part.of and part.of.holder))


def has_within(value: Any, words: Sequence[str]) -> bool:
    """Whether a complaint quotes only a part of it, and so says what is wrong with it."""
    return any(_holds(value, each) and value != each for each in words)


def _holds(value: Any, word: str) -> bool:
    if isinstance(value, tuple | list):
        return any(_holds(each, word) for each in value)
    return isinstance(value, str) and word in value
