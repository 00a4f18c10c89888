"""The records of a replay at each node of the plan, linked by the replay's lineage."""

import functools
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ....analyzer.closures import Adapter
from ....analyzer.evidence.records import RecordRow, fresh
from ....analyzer.evidence.tables import Row, Table
from ....analyzer.logical.nodes import JoinOn, LogicalPlan
from ....analyzer.logical.rdd import lift_steps
from ....analyzer.search.budget import Budget
from ....analyzer.search.records import Records
from ....analyzer.steps import Group, Join, Node, Opaque, Step
from ....analyzer.values import Inconclusive, users_code
from ....runner.lineage.files import Edge
from ....runner.lineage.links import Whole
from ....runner.replay.replay import RddReplay
from ....runner.stored import StoredRun
from ....runner.surface.shipped import keyed, partitions
from ..functions import ReplayedFunctions


def link(run: StoredRun, replay: RddReplay, inputs: Records, budget: Budget) -> Table:
    """Returns the outputs of a replay that began with those inputs, and kept its records."""
    return _Linker(run, replay).link(inputs, budget)


class _Linker:
    def __init__(self, run: StoredRun, replay: RddReplay) -> None:
        self._run, self._replay = run, replay
        # By position. A step that only moves records has the rows of an earlier one.
        self._rows: dict[Node, dict[int, Row]] = defaultdict(dict)
        self._tables: dict[int, Table] = {}

    def link(self, inputs: Records, budget: Budget) -> Table:
        steps, plans = self._replay.steps.values(), dict[int, LogicalPlan]()
        lift_steps(steps, plans)
        edges, nodes = defaultdict(list), defaultdict(list)
        for edge in self._replay.links:
            edges[edge.child[0]].append(edge)
        for node in sorted(self._replay.kept):
            nodes[node[0]].append(node)
        for step in steps:
            budget.check()
            if step.parents and plans[step.id] is plans[step.parents[0]]:
                self._move(step, edges[step.id])
            else:
                table = self._add(step, plans[step.id], nodes[step.id])
                self._join_up(table, step, edges[step.id])
        for node, positions in inputs.positions.items():
            for row, position in zip(self._rows[node].values(), positions, strict=False):
                row.origin = (*node, position)
        outputs = self._tables[self._replay.root]
        outputs.record = lambda cells: cells[0]
        return outputs

    def _move(self, step: Step, edges: Sequence[Edge]) -> None:
        self._tables[step.id] = self._tables[step.parents[0]]
        for edge in edges:
            self._rows[edge.child].update((at, row) for row, at in self._pairs(edge))

    def _add(self, step: Step, node: LogicalPlan, own: Sequence[Node]) -> Table:
        table = self._tables[step.id] = Table(node, [self._tables[each] for each in step.parents])
        table.step = step
        if step.closure and step.parents:
            thaw = functools.partial(_functions, step)
            table.functions = {None: ReplayedFunctions(thaw, self._run.shared)}
        for each in own:
            rows = [
                RecordRow(table, cells, [[] for _ in step.parents], partition=each[1])
                for cells in self._replay.kept[each]
            ]
            table.rows += rows
            self._rows[each] = dict(enumerate(rows))
        # A record on which the function crashed is not lost by any decision of it.
        table.is_complete = not any(each.step == step.id for each in self._replay.crashes)
        return table

    def _join_up(self, table: Table, step: Step, edges: Sequence[Edge]) -> None:
        seen: Counter[Node] = Counter()
        for edge in edges:
            side, rows = step.parents.index(edge.parent[0]), self._rows[edge.child]
            if isinstance(step.operator, Group | Join):  # both sides may be the same step
                side = seen[edge.child]
                seen[edge.child] += 1
            if step.operator == Opaque():
                table.is_complete, pairs = False, self._guessed(table, edge)
            else:
                pairs = self._pairs(edge)
            earlier, turn = None, 0
            for parent, at in pairs:
                if isinstance(row := rows.get(at), RecordRow):
                    turn = turn + 1 if parent is earlier else 0
                    row.turn, earlier = turn, parent
                    row.parents[side].append(parent)  # type: ignore[attr-defined]
        if isinstance(table.node, JoinOn) and table.node.condition:
            for key, source in zip(table.node.condition.operands, table.inputs, strict=True):
                for parent in source.rows:
                    parent.values[key] = _key(parent)

    def _pairs(self, edge: Edge) -> Iterator[tuple[Row, int]]:
        """Yields each parent beside the position of each record that it went into."""
        rows = self._rows[edge.parent]
        if isinstance(edge.link, Whole):
            return ((row, at) for at in range(edge.link.children) for row in rows.values())
        parents, children = edge.link.edges(np.array(sorted(rows), np.int64))
        return zip(map(rows.__getitem__, parents.tolist()), children.tolist(), strict=True)

    def _guessed(self, table: Table, edge: Edge) -> Iterator[tuple[Row, int]]:
        """Takes a record of `mapPartitions` to come from the last that the function had read.

        Each guess is tested when it is needed, by calling the function on that record alone.
        """
        rows, made = list(self._rows[edge.parent].values()), len(self._rows[edge.child])
        read, last, functions = 0, list[int](), table.functions[None]

        def reading() -> Iterator[Any]:
            nonlocal read
            for row in rows:
                read += 1
                yield fresh(row)

        if made != len(rows) and made and rows:
            try:
                with functions.running(_unchanged, edge.child[1]), users_code():
                    results = functions.thaw(_unchanged)[0](edge.child[1], reading())
                    last = [read - 1 for _ in results]
            except Inconclusive:  # the replay passed over a record on which it crashes
                last = []
        positions = range(made) if made == len(rows) else last if len(last) == made else ()
        return ((rows[own], at) for at, own in enumerate(positions) if own >= 0)


def _functions(step: Step, adapt: Adapter) -> Sequence[Any]:
    """An action such as `reduce` folds a partition, as `reduceByKey` folds the values of a key."""
    assert step.closure
    functions = step.closure.thaw(adapt=adapt)
    match functions:
        case [functools.partial(func=partitions.reduce, args=[merge])]:
            return None, merge
        case [functools.partial(func=partitions.fold, args=[merge, zero])]:
            return keyed.starting_from(zero, merge), merge
    return functions


def _key(row: Row) -> Any:
    """Any sequence of two can serve as a pair."""
    record = row.cells[0]
    return record[0] if isinstance(record, Sequence) and record else None


def _unchanged(function: object) -> None:
    pass
