"""Keys that a person would call equal make separate groups."""

from collections.abc import Hashable, Iterator
from enum import Enum
from typing import Any

from ...display import show
from ...logical import nodes
from ...mismatches import contrast, mismatches, normal
from ..cells import Cell
from ..paths import part_of
from ..tables import UNKNOWN, Row, Table, frozen, grouped, value_of
from .occurrence import Occurrence, Trial


def split_group(cell: Cell, trial: Trial) -> Iterator[Occurrence]:
    row, part = cell
    if part is None and isinstance(node := row.table.node, nodes.Aggregate):
        key = _key(row)
        alike = trial.once(_spellings, row.table).get(normal(key), ())
        others = (each for each in alike if frozen(each) != frozen(key))
        for other in (each for each in others if {"case", "space"} & {*mismatches(key, each)}):
            text = f"{show(key, 60)} makes a group apart from {contrast(key, other)}"
            yield Occurrence("key-split", node, False, text)
            return


def by_identity(cell: Cell, trial: Trial) -> Iterator[Occurrence]:
    """Each copy of such an object is a key of its own. It bears on every value of the group."""
    row, part = cell
    if part is not None and isinstance(node := row.table.node, nodes.Aggregate | nodes.JoinOn):
        key = part_of(row.cells[0], 0)
        for each in key if isinstance(key, tuple) else [key]:
            is_unique = each is None or each is UNKNOWN or isinstance(each, Enum | type)
            if not (is_unique or any("__eq__" in vars(kind) for kind in type(each).__mro__[:-1])):
                text = f"a {type(each).__name__} has no __eq__, so as a key it equals only itself"
                yield Occurrence("key-identity", node, True, text)
                return


def _spellings(table: Table) -> dict[Hashable, list[Any]]:
    return grouped((key for key in map(_key, table.rows) if key is not UNKNOWN), normal)


def _key(group: Row) -> Any:
    if group.table.step:
        return part_of(group.cells[0], 0)
    node = group.table.node
    assert isinstance(node, nodes.Aggregate)
    values = tuple(value_of(row, key) for row in group.parents[0][:1] for key in node.keys)
    return values[0] if len(values) == 1 else values
