"""A join or an explode multiplies a row, or a join finds no match for one."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from typing import Any

from ...logical import nodes
from ...logical.expressions import Expression, FunctionCall
from ...logical.functions import is_generator
from ...logical.lineage import dependencies
from ...logical.printing import as_sql
from ...mismatches import contrast, normal
from .. import joins
from ..cells import Cell, is_same
from ..tables import UNKNOWN, Row, Table, frozen
from .occurrence import Occurrence, Trial


def unmatched(cell: Cell, trial: Trial) -> Iterator[Occurrence]:
    """It happens to the row, and to each column that the join filled with null."""
    row, part = cell
    if isinstance(row.table.node, nodes.JoinOn) and not isinstance(part, Expression):
        for side in (0, 1):
            if joins.lacks(row, side) and (part is None or not trial.dependencies.of(cell)):
                found = no_match(trial, row.table, 1 - side, row.parents[1 - side][0], row)
                yield found._replace(side=1 - side)


def no_match(
    trial: Trial, join: Table, side: int, row: Row, joined: Row | None = None
) -> Occurrence:
    """Says why a row of that side has no match. It is kept as `joined`, or else lost."""
    keys = [pair[side] for pair in joins.key_pairs(join)]
    values = joins.key_of(row, keys, joined)
    where = f" for {said}" if (said := trial.equalities(keys, values)) else ""
    text = f"this join found no match{where}, and {'gave nulls' if joined else 'lost a row'}"
    if any(each is None for each in values):
        text += "" if join.step else ": a null equals nothing"
        return Occurrence("null-key", join.node, True, text)
    if any(isinstance(each, str) and not each.strip() for each in values):
        return Occurrence("blank-key", join.node, True, text)
    near = trial.once(_normal_keys, join, 1 - side).get(normal(values)) if keys else None
    if near is not None and frozen(near) != frozen(values):
        one, other = (tuple(each) if each[1:] else each[0] for each in (values, near))
        text += f"; the other side has {contrast(one, other)}"
        return Occurrence("join-unmatched", join.node, True, text)
    return Occurrence("join-unmatched", join.node, False, text)


def multiplied(cell: Cell, trial: Trial) -> Iterator[Occurrence]:
    """It happens to the row, and to each column that came from one of its several matches."""
    row, part = cell
    table, node = row.table, row.table.node
    if isinstance(part, Expression) or not isinstance(node, nodes.JoinOn) or node.how == "semi":
        return
    counts = [table.children[s][own[0]] if own else 0 for s, own in enumerate(row.parents)]
    side = trial.once(_seldom_repeated, table)
    if counts[side] > 1 or counts[1 - side] > 1:
        # A row of a lookup table is meant to meet many. The rows that look in it are not.
        is_anomaly = counts[side] > 1 and node.condition is not None
        side = side if counts[side] > 1 else 1 - side
        if part is not None and part in joins.positions(table, side):
            return
        keys = [pair[side] for pair in joins.key_pairs(table)]
        said = trial.equalities(keys, joins.key_of(row.parents[side][0], keys, row))
        text = f"this join gave {counts[side]:,} rows for 1{f', where {said}' * bool(said)}"
        if is_anomaly and all(row.parents) and (collision := _collision(trial, row, 1 - side)):
            yield collision
            is_anomaly = False
        if is_anomaly or side == 0:
            yield Occurrence("join-multiplied", node, is_anomaly, text)


def exploded(cell: Cell, trial: Trial) -> Iterator[Occurrence]:
    """Exploding two arrays of one row in turn pairs each item of one with each of the other."""
    row, part = cell
    if part is not None or not (generator := trial.once(generator_of, row.table.node)):
        return
    for parent in row.parents[0]:
        if (count := row.table.children[0][parent]) > 1:
            text = f"{trial.written(generator)} gave {count:,} rows for 1"
            if earlier := trial.once(_unrelated_generator, row.table):
                text += f", once for each row of {trial.written(earlier)}"
            yield Occurrence("explode-multiplied", generator, bool(earlier), text)


def generator_of(node: nodes.LogicalPlan) -> Expression | None:
    parts = (each for root in node.deciding for each in root.walk())
    return next(filter(is_generator, parts), None) if isinstance(node, nodes.Project) else None


def _collision(trial: Trial, joined: Row, side: int) -> Occurrence | None:
    """Returns the operation, if any, that gave two matches equal keys of different values."""
    rows = trial.once(_matches, joined.table, side)[joined.parents[1 - side][0]]
    pending = [
        (Cell(rows[0], k[side]), Cell(rows[-1], k[side])) for k in joins.key_pairs(joined.table)
    ]
    while pending:
        one, other = pending.pop()
        ones, others = trial.dependencies.of(one), trial.dependencies.of(other)
        if one == other or [each.part for each in ones] != [each.part for each in others]:
            continue
        for first, second in zip(ones, others, strict=True):
            if is_same(first.value, second.value) or UNKNOWN in (first.value, second.value):
                pending.append((first, second))
            elif isinstance(one.part, FunctionCall) and not is_generator(one.part):
                given = f"{as_sql(first.value)} and {as_sql(second.value)}"
                text = f"{trial.written(one.part)} made one key of {given}, so a join met it twice"
                return Occurrence("key-collision", one.part, True, text)
    return None


def _matches(join: Table, side: int) -> dict[Row, list[Row]]:
    """Returns, for each row of the other side, those of that side which it met."""
    found = defaultdict(list)
    for row in (each for each in join.rows if all(each.parents)):
        found[row.parents[1 - side][0]].append(row.parents[side][0])
    return found


def _unrelated_generator(table: Table) -> Expression | None:
    """Returns an earlier generator of the same rows, whose items this one does not read."""
    own = dependencies(filter(None, [generator_of(table.node)])).expressions
    while isinstance(table.node, nodes.Project | nodes.Filter):
        table = table.inputs[0]
        earlier = generator_of(table.node)
        if earlier and earlier not in own and max(table.children[0].values(), default=0) > 1:
            return earlier
    return None


def _seldom_repeated(join: Table) -> int:
    """Returns the side whose rows have the fewest matches each."""
    return int(len(join.children[1]) > len(join.children[0]))


def _normal_keys(join: Table, side: int) -> dict[Hashable, list[Any]]:
    keys = [pair[side] for pair in joins.key_pairs(join)]
    values = (joins.key_of(row, keys) for row in join.inputs[side].rows)
    return {normal(each): each for each in values if not any(v is UNKNOWN for v in each)}
