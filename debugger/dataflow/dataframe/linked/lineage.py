"""Follows rows through the linked tables of a trial, backward and forward."""

import functools
from collections.abc import Callable, Container, Hashable, Iterable, Iterator, Sequence
from typing import Any

from .....analyzer.evidence.tables import Row, Table, frozen, grouped
from .....analyzer.evidence.windows import Windows
from .....analyzer.logical.expressions import Over
from .....analyzer.logical.nodes import Aggregate, LogicalPlan, Scan
from .....analyzer.search.records import Records

Key = Callable[[Sequence[Any]], Hashable]


class Links:
    def __init__(self, outputs: Table, inputs: Records) -> None:
        self._inputs, self._windows = inputs, Windows()
        self.tables = {each.node: each for each in outputs.walk()}
        self._by_value = functools.cache(_by_value)

    def find(self, node: LogicalPlan, rows: Sequence[Sequence[Any]]) -> list[Row | None]:
        """Returns the node's row that equals each. Equal ones are handed out in turn."""
        if not (table := self.tables.get(node)):
            return [None] * len(rows)
        turns: dict[Hashable, Iterator[Row]] = {}

        def take(cells: Sequence[Any], key: Key) -> Row | None:
            own = key(cells)
            return next(turns.setdefault(own, iter(self._by_value(table, key).get(own, ()))), None)

        return [take(each, _exactly) or take(each, _key) for each in rows]

    def behind(self, rows: Iterable[Row]) -> tuple[set[Row], set[int]]:
        """Returns those rows and all that they are made from, and sources that may all matter."""
        seen, whole = set(rows), set[int]()
        pending = list(seen)
        while pending:
            earlier, lost = self._earlier(pending.pop())
            whole |= lost
            pending += (fresh := set(earlier) - seen)
            seen |= fresh
        return seen, whole

    def origins(self, rows: Iterable[Row]) -> tuple[Records, bool]:
        """Returns the rows' inputs, and whether those are exact."""
        seen, whole = self.behind(rows)
        own = Records.of(*(each.origin for each in seen if each.origin))
        return own | self._inputs.at(*whole), not whole

    def ahead(self, start: Container[Row], sources: set[int], with_frames: bool = True) -> set[Row]:
        """Returns those rows and all that are made from them. They come from those sources."""
        found = set[Row]()
        for table in self.tables.values():
            for row in table.rows:
                earlier, lost = self._earlier(row) if with_frames else (row.all_parents(), set())
                if row in start or lost & sources or not found.isdisjoint(earlier):
                    found.add(row)
        return found

    def rows_of(self, inputs: Records) -> set[Row]:
        scans = (each for each in self.tables.values() if isinstance(each.node, Scan))
        return {row for table in scans for row in table.rows if row.origin and row.origin in inputs}

    def _earlier(self, row: Row) -> tuple[Iterable[Row], set[int]]:
        """Returns its parents and the frames of its windows, and the sources that links lose."""
        table, node, parents = row.table, row.table.node, list(row.all_parents())
        if isinstance(node, Scan):
            return (), set() if row.origin else {node.step}
        is_of_nothing = isinstance(node, Aggregate) and table.is_complete and not node.keys
        if not (parents or is_of_nothing) or not (table.is_complete or _is_one_to_one(row)):
            return parents, _sources(node)
        lost = set().union(*map(_sources, node.subqueries))
        for over in _windows_of(node):
            for parent in parents.copy():
                window = self._windows.of(parent, over)
                parents += window.rows if window else ()
                lost |= set() if window else _sources(node)
        return parents, lost


def _is_one_to_one(row: Row) -> bool:
    """An incomplete table may still have linked a row that has one parent on each side."""
    return not isinstance(row.table.node, Aggregate) and all(map(len, row.parents))


@functools.lru_cache(maxsize=4096)
def _sources(node: LogicalPlan) -> set[int]:
    return {each.step for each in node.walk() if isinstance(each, Scan)}


@functools.lru_cache(maxsize=4096)
def _windows_of(node: LogicalPlan) -> list[Over]:
    return [each for root in node.expressions for each in root.walk() if isinstance(each, Over)]


def _by_value(table: Table, key: Key) -> dict[Hashable, list[Row]]:
    return grouped(table.rows, lambda row: key(row.cells))


def _exactly(cells: Sequence[Any]) -> Hashable:
    return frozen(tuple(cells))


def _key(cells: Sequence[Any]) -> Hashable:
    """Sums of floats differ in their last digits from one query to the next."""
    return tuple(f"{e:.9g}" if isinstance(e, float) else frozen(e) for e in cells)


def alike(some: Iterable[Sequence[Any]], rows: Iterable[Sequence[Any]]) -> bool:
    """Whether each of `some` equals one of the rows."""
    return set(map(_key, some)) <= set(map(_key, rows))
