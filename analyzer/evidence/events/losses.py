"""A step loses rows that would have gone into the same aggregate, or matched in a join."""

from collections.abc import Hashable, Iterator

from ...logical import nodes
from ...logical.expressions import Alias, Expression, Field, Over, conjuncts
from ...logical.printing import as_sql
from ...mismatches import normal
from .. import joins
from ..cells import Cell
from ..tables import Row, Table, column_of, frozen, grouped, value_of
from . import records
from .matches import generator_of, no_match
from .occurrence import Occurrence, Trial

SELDOM = 1 / 3


def lost(cell: Cell, trial: Trial) -> Iterator[Occurrence]:
    """A lost row is behind no output, so this happens to the rows of its group that went on."""
    row, part = cell
    for side in losing_sides(row.table) if part is None and trial.is_whole else ():
        keys, groups = trial.once(_lost_by_group, trial, row.table, side)
        for parent in row.parents[side][:1]:
            yield from groups.get(frozen([parent.cells[at] for at in keys]), ())
            if not keys and isinstance(row.table.node, nodes.JoinOn):
                yield from groups.get(_spelt_alike(row.table, side, parent), ())


def unread(cell: Cell, trial: Trial) -> Iterator[Occurrence]:
    """The same, of the malformed records that a reader drops."""
    row, part = cell
    if part is None and row.table.unread:
        keys, groups = trial.once(_unread_by_group, trial, row.table)
        for place in groups.get(frozen([row.cells[at] for at in keys]), ())[:1]:
            text = f"the reader dropped {place} as malformed"
            yield Occurrence("reader-dropped", row.table.node, bool(keys), text, elsewhere=True)


def _unread_by_group(trial: Trial, table: Table) -> tuple[list[int], dict[Hashable, list[str]]]:
    if (keys := _later_keys(trial.outputs, table)) is None:
        return [], {}
    positions = _positions(table, keys)
    return positions, grouped(table.unread, lambda e: [table.unread[e][at] for at in positions])


def _positions(table: Table, keys: list[Field]) -> list[int]:
    return sorted({at for at in map(table.position, keys) if at is not None})


def lost_match(cell: Cell, trial: Trial) -> Iterator[Occurrence]:
    """An outer join filled a column with null, since an earlier step had dropped the match."""
    row, part = cell
    is_joined = isinstance(part, int) and isinstance(row.table.node, nodes.JoinOn)
    if not (is_joined and trial.is_whole) or trial.dependencies.of(cell):
        return
    for side in (each for each in (0, 1) if joins.lacks(row, each)):
        keys = [pair[1 - side] for pair in joins.key_pairs(row.table)]
        key = joins.key_of(row.parents[1 - side][0], keys, row)
        if None not in key and (
            found := trial.once(_lost_keys, trial, row.table, side).get(frozen(key))
        ):
            text = f"{found.text}, so a later join had no match for {trial.equalities(keys, key)}"
            yield Occurrence("match-lost", found.at, found.is_anomaly, text)


def _lost_keys(trial: Trial, join: Table, side: int) -> dict[Hashable, Occurrence]:
    """Returns, for keys that are lost on the way to that side of a join, the last such loss."""
    keys = [list(_copies(pair[side])) for pair in joins.key_pairs(join)]
    found = {}
    for table in join.inputs[side].walk() if keys else ():
        for losing in losing_sides(table):
            places = ([*map(table.inputs[losing].position, copies)] for copies in keys)
            positions = [at for each in places for at in [e for e in each if e is not None][:1]]
            rows = table.lost(losing) if len(positions) == len(keys) else []
            # A step that drops most rows picks a slice, in which many keys are bound to lack.
            is_rare = len(rows) < SELDOM * len(table.inputs[losing].rows)
            for row in rows:
                event = loss(trial, table, losing, row)
                key = frozen([row.cells[at] for at in positions])
                found[key] = event._replace(is_anomaly=event.is_anomaly or is_rare)
    return found


def losing_sides(table: Table) -> tuple[int, ...]:
    node = table.node
    if isinstance(node, nodes.JoinOn):
        return joins.REQUIRED.get(node.how, ())
    if table.step:
        return records.losing_sides(table)
    return (0,) if node.deciding and isinstance(node, nodes.Filter | nodes.Project) else ()


def loss(trial: Trial, table: Table, side: int, row: Row) -> Occurrence:
    """Says why the node lost that row of its input."""
    match node := table.node:
        case nodes.JoinOn(how="anti"):
            return Occurrence("dropped", node, False, "this join dropped a row that had a match")
        case nodes.JoinOn():
            return no_match(trial, table, side, row)
        case _ if table.step:
            return records.loss(trial, table, side, row)
        case nodes.Filter(condition):
            tests = conjuncts(condition)
            failed = [each for each in tests if value_of(row, each) in (False, None)]
            test = next((e for e in failed if value_of(row, e) is False), [*failed, condition][0])
            if value_of(row, test) is None:
                text = f"a row was dropped, as {trial.written(test)} was null and not false"
                return Occurrence("null-condition", test, True, text)
            return Occurrence("dropped", test, False, f"{trial.written(test)} dropped a row")
    generator = generator_of(node)
    assert generator
    given = as_sql(value_of(row, generator.operands[0]))
    text = f"{trial.written(generator)} gave no row for {given}"
    return Occurrence("explode-lost", generator, False, text)


def _lost_by_group(
    trial: Trial, table: Table, side: int
) -> tuple[list[int], dict[Hashable, list[Occurrence]]]:
    """Returns the columns that later decide a row's group, and the losses of each group."""
    keys = _later_keys(trial.outputs, table)
    if keys is None:
        return [], {}
    positions = _positions(table.inputs[side], keys)
    groups: dict[Hashable, dict[object, Occurrence]] = {}
    for row in table.lost(side):
        found = loss(trial, table, side, row)._replace(elsewhere=True)
        group = frozen([row.cells[at] for at in positions])
        if keys and not positions:  # the row does not say which group it was for
            if not found.is_anomaly:
                continue
            if found.kind == "join-unmatched":  # but the key that it nearly matched does
                group = _spelt_alike(table, side, row)
        groups.setdefault(group, {}).setdefault(found.event, found)
    return positions, {key: list(own.values()) for key, own in groups.items()}


def _spelt_alike(join: Table, side: int, row: Row) -> Hashable:
    """Returns the same for rows whose keys differ only in case, white space or the like."""
    keys = [pair[side] for pair in joins.key_pairs(join)]
    return join, normal(joins.key_of(row, keys))


def _later_keys(outputs: Table, table: Table) -> list[Field] | None:
    """Returns None if no later step merges its rows."""
    later, keys = {table}, list[tuple[Expression, ...]]()
    for each in outputs.walk():
        if later.intersection(each.inputs):
            later.add(each)
            parts = (part for root in each.node.expressions for part in root.walk())
            keys += [e.operands[1 : 1 + e.keys] for e in parts if isinstance(e, Over)]
            keys += [each.node.keys] if isinstance(each.node, nodes.Aggregate) else []
    return [column for key in keys[0] for column in _copies(key)] if keys else None


def _copies(key: Expression | None) -> Iterator[Field]:
    """Yields the column that it names, and those that were renamed to make that one."""
    while key and (isinstance(key, Alias) or column_of(key)):
        if column := column_of(key):
            yield column
        key = column.definition if column else key.operands[0]
