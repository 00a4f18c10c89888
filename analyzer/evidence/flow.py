"""Counts the rows of a trial at each step, and those that multiply, vanish or turn null there."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from ..findings import Flow, StepSummary
from ..logical.expressions import Alias, Field
from ..logical.nodes import JoinOn, LogicalPlan
from .tables import Row, Table, column_of

WHOLE_RECORD = "a field"  # in place of a column's name, for an RDD


def flow_of(outputs: Table, is_whole: bool, named: Callable[[LogicalPlan], StepSummary]) -> Flow:
    """`named` gives a node's call, with its id and place. Nodes that share an id are one step."""
    calls: dict[Table, StepSummary] = {table: named(table.node) for table in outputs.walk()}
    last = {call.step: table for table, call in calls.items()}
    steps = []
    for table in (table for table, call in calls.items() if last[call.step] is table):
        members, inputs = _members(table, calls)
        parents = list(dict.fromkeys(calls[each].step for each in inputs))
        step = replace(calls[table], parents=parents, records=len(table.rows), nulls={})
        if all(each.is_complete for each in members):
            _count_fates(step, members, inputs, is_whole)
        steps.append(step)
    return Flow(steps, is_whole)


def _members(last: Table, calls: dict[Table, StepSummary]) -> tuple[list[Table], list[Table]]:
    """Returns the tables of one call, the last first, and those that they read."""
    members, inputs = [last], list[Table]()
    for member in members:
        for each in member.inputs:
            (members if calls[each].step == calls[last].step else inputs).append(each)
    return members, inputs


def _count_fates(
    step: StepSummary, members: list[Table], inputs: list[Table], is_whole: bool
) -> None:
    table, within = members[0], set(members)
    origins = [list(_origins(row, within)) for row in table.rows]
    if table.step:
        step.nulls = dict(Counter(_null_fields(table, origins)))
    else:
        step.nulls = dict(Counter(name for each in members for name in _null_cells(each)))
    children = Counter(parent for own in origins for parent in own)
    joins = [each.node for each in members if isinstance(each.node, JoinOn)]
    # A lookup's rows are meant to repeat, or to go unused, so a join is judged by one side.
    if joins and inputs:
        kept = {"left": 0, "semi": 0, "anti": 0, "right": -1}.get(joins[0].how)
        inputs = [max(inputs, key=lambda each: len(each.rows)) if kept is None else inputs[kept]]
    for side, times in Counter(inputs).items():  # a union may read one table twice
        step.extra += sum(max(children[row] - times, 0) for row in side.rows)
        if is_whole or not joins:  # or else a row's match may only have been left out
            step.lost += sum(row not in children for row in side.rows)


def _origins(row: Row, within: set[Table]) -> Iterator[Row]:
    """Yields the rows that entered the call and went into this one."""
    for parent in row.all_parents():
        if parent.table in within:
            yield from _origins(parent, within)
        else:
            yield parent


def _null_fields(table: Table, origins: Sequence[list[Row]]) -> Iterator[str]:
    for row, own in zip(table.rows, origins, strict=True):
        if _has_null(row.cells[0]) and not any(_has_null(tuple(each.cells)) for each in own):
            yield WHOLE_RECORD


def _has_null(value: Any) -> bool:
    return value is None or (isinstance(value, tuple) and any(map(_has_null, value)))


def _null_cells(table: Table) -> Iterator[str]:
    """Yields the column of each null that no row before it had there."""
    for at, column in enumerate(table.node.schema):
        if len(table.inputs) == 1 and table.inputs[0].position(column) is not None:
            continue  # it is only handed on
        if rows := [row for row in table.rows if row.cells[at] is None]:
            sources = {each: _position(each, column) for each in table.inputs}
            for row in rows:
                before = ((each, sources.get(each.table)) for each in row.all_parents())
                if not any(was is not None and each.cells[was] is None for each, was in before):
                    yield column.name


def _position(table: Table, column: Field) -> int | None:
    """Returns where an input has the column, the one that it renames, or one of its name."""
    made = column.definition
    renamed = column_of(made.operands[0] if isinstance(made, Alias) else made) if made else None
    namesakes = (each for each in table.node.schema if each.name == column.name)
    positions = (table.position(each) for each in (column, renamed, *namesakes) if each)
    return next((each for each in positions if each is not None), None)
