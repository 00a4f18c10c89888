"""Links the rows at each node to those of its inputs, by their values.

Equal rows meet the same fate, so it does not matter which of them is taken for another. This
needs nothing of Spark but ordinary queries.
"""

import itertools
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from ..logical import nodes
from ..logical.expressions import Alias, Constant, Expression, Field, FunctionCall, Reference
from ..logical.functions import Grain, is_generator
from ..mismatches import normal
from . import joins
from .tables import UNKNOWN, Row, Table, column_of, frozen, grouped, value_of

Cells = Sequence[Any]
REPLACING = ("fillna", "fill", "replace")  # each gives a row for each row, in order


class Evaluated(NamedTuple):
    cells: Cells  # of a row; of a group, the first few
    values: Mapping[Expression, Any]


class Queries(Protocol):
    """What is asked of the engine. None means that it cannot give those rows."""

    def read(self, table: Table) -> None:
        """Fills the table of a source."""

    def rows(self, node: nodes.LogicalPlan) -> Sequence[Cells] | None: ...

    def values(self, node: nodes.LogicalPlan, grain: Grain) -> Sequence[Evaluated] | None:
        """Returns the values of the node's expressions, on each row or each group."""

    def record(self, cells: Cells) -> Any:
        """Returns an output as the job has it."""


def link(plan: nodes.LogicalPlan, queries: Queries) -> Table:
    tables: dict[nodes.LogicalPlan, Table] = {}
    for node in _upstream(plan):
        inputs = () if isinstance(node, nodes.Scan) else [tables[each] for each in node.inputs]
        table = tables[node] = Table(node, inputs)
        _LINKERS.get(type(node), _other)(table, queries)
    tables[plan].record = queries.record
    return tables[plan]


def _upstream(plan: nodes.LogicalPlan) -> list[nodes.LogicalPlan]:
    """Returns the nodes up to the sources, without those of subqueries, inputs first."""
    every, reached = list(plan.walk()), {plan}
    for node in reversed(every):
        reached.update(node.inputs if node in reached and not isinstance(node, nodes.Scan) else ())
    return [each for each in every if each in reached]


class _Pool:
    """Hands out each row once, by a key. When those with a key run out, it starts them again."""

    def __init__(self, rows: Sequence[Row], key: Callable[[Row], Any]) -> None:
        self._rows = {each: itertools.cycle(own) for each, own in grouped(rows, key).items()}

    def take(self, key: Any) -> list[Row]:
        return list(itertools.islice(self._rows.get(frozen(key), ()), 1))


def _evaluate(table: Table, found: Sequence[Evaluated] | None) -> list[Row]:
    """Gives the table's rows those values, and returns the rows that the query had."""
    if found is None:
        return table.rows
    width, own = len(found[0].cells) if found else 0, []
    pool = _Pool(table.rows, lambda row: row.cells[:width])
    for cells, values in found:
        rows = pool.take(cells)
        if not rows and width == len(table.node.schema):
            rows, table.is_complete = [table.add(cells)], False
        for row in rows:
            row.values.update(values)
        own += rows
    return own


def _own(table: Table, queries: Queries) -> Sequence[Cells]:
    rows = queries.rows(table.node)
    table.is_complete &= rows is not None
    return rows or ()


def _add(table: Table, cells: Cells, parents: Sequence[Row]) -> None:
    table.is_complete &= bool(parents)
    table.add(cells, parents)


def _scan(table: Table, queries: Queries) -> None:
    queries.read(table)


def _project(table: Table, queries: Queries) -> None:
    node, (source,) = table.node, table.inputs
    rows = _evaluate(source, queries.values(node, "row"))
    places = [(source.position(column), column) for column in node.schema]
    made = {row: [_cell(row, *place) for place in places] for row in rows}
    known = [at for at in range(len(places)) if all(e[at] is not UNKNOWN for e in made.values())]
    generator = next((e for root in node.expressions for e in root.walk() if is_generator(e)), None)
    if len(known) == len(places) and rows and not generator:
        for row in rows:
            table.add(made[row], [row])
        return
    repeated = [each for row in rows for each in [row] * _count(row, generator)]
    pool = _Pool(repeated, lambda row: [made[row][at] for at in known])
    for cells in _own(table, queries):
        _add(table, cells, pool.take([cells[at] for at in known]))


def _cell(row: Row, position: int | None, column: Field) -> Any:
    if position is not None:
        return row.cells[position]
    made = column.definition
    last = made.operands[0] if isinstance(made, Alias) else made
    if isinstance(last, Constant) and not isinstance(last.value, str | int | None):
        return UNKNOWN  # only Spark knows its type
    return value_of(row, made) if made else UNKNOWN


def _count(row: Row, generator: Expression | None) -> int:
    """Returns how many rows the generator makes of that one, or 1 if that is not known."""
    if not (isinstance(generator, FunctionCall) and generator.operands):
        return 1
    match value_of(row, generator.operands[0]), generator.function:
        case int(count), "stack":
            return count
        case (None | list() | dict()) as items, function if function != "json_tuple":
            return max(len(items or ()), function.endswith("_outer"))
    return 1


def _filter(table: Table, queries: Queries) -> None:
    node, (source,) = table.node, table.inputs
    assert isinstance(node, nodes.Filter)
    grain: Grain = (
        "group" if isinstance(source.node, nodes.Aggregate) and node.context.groups else "row"
    )
    rows = _evaluate(source, queries.values(node, grain))
    verdicts = [value_of(row, node.condition) for row in rows]
    if not rows or any(each is UNKNOWN for each in verdicts):
        _choice(table, queries)
        return
    for row in itertools.compress(rows, verdicts):
        table.add(row.cells, [row])


def _sort(table: Table, queries: Queries) -> None:
    for row in table.inputs[0].rows:
        table.add(row.cells, [row])


def _choice(table: Table, queries: Queries) -> None:
    """The node keeps some rows as they are. If no query says which, any may have gone on."""
    own, source = queries.rows(table.node), table.inputs[0]
    if own is None:
        table.is_complete = False
        _sort(table, queries)
        return
    pool = _Pool(source.rows, lambda row: row.cells)
    for cells in own:
        _add(table, cells, pool.take(cells))


def _distinct(table: Table, queries: Queries) -> None:
    node, (source,) = table.node, table.inputs
    columns = filter(None, map(column_of, node.expressions))
    keys = [at for at in map(source.position, columns) if at is not None]
    groups = grouped(source.rows, lambda row: [row.cells[at] for at in keys])
    is_whole = len(keys) == len(node.schema) and groups
    for cells in [rows[0].cells for rows in groups.values()] if is_whole else _own(table, queries):
        rows, chosen = groups.get(frozen([cells[at] for at in keys]), []), frozen(cells)
        _add(table, cells, sorted(rows, key=lambda row: frozen(row.cells) != chosen))


def _aggregate(table: Table, queries: Queries) -> None:
    node, (source,) = table.node, table.inputs
    assert isinstance(node, nodes.Aggregate)
    members = _evaluate(source, queries.values(node, "row"))
    for cells in _own(table, queries):
        table.add(cells)
    _evaluate(table, queries.values(node, "group"))
    keys = [
        key for key in node.keys if all(_group_key(row, key) is not UNKNOWN for row in table.rows)
    ]
    if len(keys) < len(node.keys) and node.context.groups:  # only a pivot's key is not in its row
        table.is_complete = False
        return
    groups = grouped(members, lambda row: [value_of(row, key) for key in keys])
    for row in table.rows:
        own = frozen([_group_key(row, key) for key in keys])
        row.parents = [groups.get(own) or list(_subtotal(groups, own))]
        table.is_complete &= bool(row.parents[0] or not keys)


def _group_key(group: Row, key: Expression) -> Any:
    if key in group.values:
        return group.values[key]
    for value, column in zip(group.cells, group.table.node.schema, strict=True):
        if column.definition is key or (
            isinstance(key, Reference)
            and any(
                column is e or (e.definition and column.definition is e.definition)
                for e in key.fields
            )
        ):
            return value
    return UNKNOWN


def _subtotal(groups: Mapping[Any, list[Row]], key: Any) -> Iterator[Row]:
    """In a rollup or a cube, a null key stands for all values."""
    for other, rows in groups.items() if None in key else ():
        if all(own is None or own == each for own, each in zip(key, other, strict=True)):
            yield from rows


def _union(table: Table, queries: Queries) -> None:
    sides = [(side, row) for side, each in enumerate(table.inputs) for row in each.rows]
    layouts = [_layout(table, side) for side in range(len(table.inputs))]
    made = [[None if at is None else row.cells[at] for at in layouts[s]] for s, row in sides]
    own = queries.rows(table.node)  # in the same order, but perhaps of wider types
    for cells, (side, row) in zip(
        own if own and len(own) == len(made) else made, sides, strict=True
    ):
        table.add(cells, *([row] * (side == each) for each in range(len(table.inputs))))


def _layout(union: Table, side: int) -> list[int | None]:
    """Returns the position in that side of each column of a union."""
    references = (each.definition.operands[side] for each in union.node.schema if each.definition)
    return [union.inputs[side].position(c) if (c := column_of(e)) else None for e in references]


def _join(table: Table, queries: Queries) -> None:
    node = table.node
    assert isinstance(node, nodes.JoinOn)
    is_filter = node.how in ("semi", "anti")  # whose rows lack the columns of the right side
    found = None if is_filter else queries.values(node, "row")
    if not found or len(found[0].cells) != len(node.schema):
        found = [Evaluated(cells, {}) for cells in _own(table, queries)]
    left, right = (_Side(table, side) for side in (0, 1))
    seen: Counter[Hashable] = Counter()
    for cells, values in found:
        ones, others = left.equal_to(cells), right.equal_to(cells)
        # Equal rows on both sides give every pair of them.
        first, second = divmod(seen[key := frozen(cells)], len(others) or 1)
        seen[key] += 1
        chosen = ones and [ones[first % len(ones)]], others and [others[second]]
        table.add(cells, *chosen).values.update(values)
        table.is_complete &= left.explains(cells, ones) and right.explains(cells, others)
    if node.how == "semi" and (pairs := joins.key_pairs(table)):
        _match(table, *map(list, zip(*pairs, strict=True)))


def _match(semi: Table, own: list[Expression], others: list[Expression]) -> None:
    partners = grouped(semi.inputs[1].rows, lambda row: joins.key_of(row, others))
    for row in (each for each in semi.rows if each.parents[0]):
        key = joins.key_of(row.parents[0][0], own)
        row.parents = row.parents[0], [] if UNKNOWN in key else partners.get(frozen(key), [])


class _Side:
    """Finds the rows of one side of a join that a joined row holds."""

    def __init__(self, join: Table, side: int) -> None:
        assert isinstance(join.node, nodes.JoinOn)
        self._positions, self._keys = joins.positions(join, side), len(join.node.using)
        self._is_optional = side in joins.OPTIONAL.get(join.node.how, ())
        rows = join.inputs[side].rows if self._positions else []
        types = (
            (join.node.schema[at].type, join.inputs[side].node.schema[own].type)
            for at, own in self._positions.items()
        )
        self._cast = [bool(one.name and other.name) and one != other for one, other in types]
        self._rows = grouped(rows, lambda row: self._key(row.cells, self._positions.values()))

    def equal_to(self, cells: Cells) -> list[Row]:
        if self._is_padding(cells) and None in cells[: self._keys]:  # a null key matches nothing
            return []
        return self._rows.get(frozen(self._key(cells, self._positions)), [])

    def explains(self, cells: Cells, found: list[Row]) -> bool:
        return bool(found) or not self._positions or self._is_padding(cells)

    def _is_padding(self, cells: Cells) -> bool:
        own = (cells[at] for at in self._positions if at >= self._keys)
        return self._is_optional and all(each is None for each in own)

    def _key(self, cells: Cells, positions: Any) -> list[Any]:
        pairs = zip(positions, self._cast, strict=True)
        return [normal(cells[at]) if is_cast else cells[at] for at, is_cast in pairs]


def _other(table: Table, queries: Queries) -> None:
    """Of any other step, only a row that it leaves as it was can be followed."""
    own, rows = _own(table, queries), table.inputs[0].rows if table.inputs else []
    is_in_order = table.node.call.method in REPLACING and len(own) == len(rows)
    pool, others = _Pool(rows, lambda row: row.cells), [()] * (len(table.inputs) - 1)
    for at, cells in enumerate(own):
        parents = [rows[at]] if is_in_order else pool.take(cells)
        table.is_complete &= bool(parents) and not others
        table.add(cells, *[parents, *others][: len(table.inputs)])


_LINKERS: dict[type[nodes.LogicalPlan], Callable[[Table, Queries], None]] = {
    nodes.Scan: _scan,
    nodes.Project: _project,
    nodes.Filter: _filter,
    nodes.OrderBy: _sort,
    nodes.Limit: _choice,
    nodes.Distinct: _distinct,
    nodes.Aggregate: _aggregate,
    nodes.Union: _union,
    nodes.JoinOn: _join,
}
