"""Finds the steps that could have kept a wrong output's rows out.

A fault of omission, such as a condition that is lacking, has no operation of its own. It is
mended at one of these.
"""

from collections.abc import Iterator, Sequence
from typing import Any

from ..logical import nodes
from .births import is_piece
from .cells import Cell, Dependencies, is_operation, is_same, merges
from .paths import parts_of
from .tables import UNKNOWN, Row, post_order

DEEPEST = 3  # levels of an array or a struct


def gates_of_value(dependencies: Dependencies, cell: Cell) -> list[nodes.LogicalPlan]:
    """Returns the filters that a value passed, if it is an input's own. Any that read it lead."""
    path = list(_as_it_was(dependencies, cell))
    if not path[-1].row.origin or is_operation(path[-1]):
        return []
    rows = [row for row in dict.fromkeys(each.row for each in reversed(path)) if _is_gate(row)]

    def reads_it(row: Row) -> bool:
        tested = [each for each in dependencies.of(Cell(row)) if each.part is not None]
        given = {each for each in path if each.row in row.parents[0]}
        return not given.isdisjoint(dependencies.closure(tested))

    return list(dict.fromkeys(e.table.node for e in sorted(rows, key=reads_it, reverse=True)))


def gates_of_row(row: Row) -> list[nodes.LogicalPlan]:
    """Returns the filters that it passed. A join that only leaves rows out leads."""
    rows = post_order([row], lambda each: [side[0] for side in each.parents if side])
    gates = dict.fromkeys(each.table.node for each in rows if _is_gate(each))
    return sorted(gates, key=lambda each: not isinstance(each, nodes.JoinOn))


def _is_gate(row: Row) -> bool:
    node = row.table.node
    return isinstance(node, nodes.Filter) or getattr(node, "how", "") in ("semi", "anti")


def _as_it_was(dependencies: Dependencies, cell: Cell) -> Iterator[Cell]:
    """Yields it and the cells that handed its value on, perhaps within an array or a struct."""
    value, seen = cell.value, set[Cell]()
    current: Cell | None = cell
    while current and current not in seen:
        seen.add(current)
        yield current
        earlier = [] if merges(current) else dependencies.of(current)
        value = value[0] if _wraps(value, earlier) else value
        # A field is in the line that it was parsed from, and a generator has no one value.
        is_within = len(earlier) == 1 and (is_piece(current) or earlier[0].value is UNKNOWN)
        current = next((each for each in earlier if is_within or _has(each.value, value)), None)


def _wraps(value: Any, operands: Sequence[Cell]) -> bool:
    is_single = isinstance(value, list) and len(value) == 1
    return is_single and any(is_same(each.value, value[0]) for each in operands)


def _has(whole: Any, value: Any, depth: int = DEEPEST) -> bool:
    parts = parts_of(whole) if depth else ()
    return is_same(whole, value) or any(_has(each, value, depth - 1) for _, each in parts)
