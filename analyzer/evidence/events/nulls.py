"""A null, a NaN or a default is born, or a cast loses something."""

from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from ...logical import nodes
from ...logical.expressions import (
    Alias,
    CaseWhen,
    Expression,
    FunctionCall,
    Over,
    Reference,
)
from ...logical.functions import is_aggregate, is_generator
from ...logical.printing import as_sql
from .. import joins
from ..cells import Cell, is_operation, is_same, merges
from ..tables import UNKNOWN, column_of, locate, value_of
from .occurrence import Occurrence, Trial

_CONVERSIONS = ("cast", "try_", "to_", "from_", "unix_timestamp", "int", "float", "double", "date")
_DEFAULTING = ("coalesce", "nvl", "ifnull", "nanvl")
_SKIPPING = ("concat_ws", "array_join", "greatest", "least")
_COUNTING = ("count", "avg", "collect_")  # whose results depend on how many values are skipped


def born(cell: Cell, trial: Trial) -> Iterator[Occurrence]:
    """Also reports the first operation that a null read from a column turns into null."""
    value, part = cell.value, cell.part
    if not (isinstance(part, Expression) and is_operation(cell) and is_void(value)):
        return
    operands = trial.dependencies.of(cell)
    if isinstance(part, CaseWhen):  # a null condition only decides the branch
        results = [branch.operands[-1] for branch in part.operands]
        operands = [each for each in operands if each.part in results]
    if isinstance(part, Over):
        operands = [each for each in operands if each.part in part.operands[0].operands]
    void = [each for each in operands if is_same(each.value, value)]
    name, code = _function(part), trial.written(part)
    if void and value is not None:  # it does harm once it spoils the values of other rows
        if merges(cell):
            yield Occurrence("nan-propagated", part, True, f"a NaN among its rows made {code} NaN")
    elif void and not all(_is_computed(each, trial) for each in void):
        source = void[0].part
        assert isinstance(source, Expression)
        text = f"{code} is {as_sql(value)}, as {trial.written(source)} is"
        # A function of one column, such as `trim`, has nothing to lose, nor has a default.
        is_loss = len(operands) > 1 and name not in _DEFAULTING
        yield Occurrence("null-propagated", part, is_loss, text)
    elif void or any(each.value is UNKNOWN for each in operands):
        return
    elif value is not None:
        yield Occurrence("nan-born", part, True, f"{code} gave NaN")
    elif name.startswith(_CONVERSIONS) and operands:
        text = f"{code} made null of {as_sql(operands[0].value)}"
        yield Occurrence("cast-failed", part, True, text)
    else:
        is_meant = isinstance(part, CaseWhen | Over) or name == "nullif"
        yield Occurrence("null-born", part, not is_meant, f"{code} gave null")


def defaulted(cell: Cell, trial: Trial) -> Iterator[Occurrence]:
    row, part = cell
    if not isinstance(part, FunctionCall) or cell.value in (None, UNKNOWN):
        return
    if part.function in _DEFAULTING and is_void(value_of(row, part.operands[0])):
        text = f"{as_sql(cell.value)} took the place of a null {trial.written(part.operands[0])}"
        yield Occurrence("default-born", part, False, text)


def blanked(cell: Cell, trial: Trial) -> Iterator[Occurrence]:
    """As when a pattern finds nothing in some text, or takes all of it away."""
    row, part = cell
    if isinstance(part, FunctionCall) and part.operands and is_blank(cell.value):
        given = value_of(row, part.operands[0])
        if isinstance(given, str) and given.strip():
            text = f"{trial.written(part)} left nothing of {as_sql(given)}"
            yield Occurrence("default-born", part, True, text)


def is_blank(value: Any) -> bool:
    """Whether it is text with nothing in it, or only pieces of such text."""
    pieces = value if isinstance(value, list) and value else [value]
    return all(isinstance(each, str) and not each.strip() for each in pieces)


def filled(cell: Cell, trial: Trial) -> Iterator[Occurrence]:
    """A step such as `fillna` changed the value."""
    row, part = cell
    if isinstance(part, int) and type(node := row.table.node) is nodes.Unknown:
        for earlier in trial.dependencies.of(cell)[:1]:
            if not is_same(earlier.value, cell.value):
                change = f"{as_sql(cell.value)} took the place of {as_sql(earlier.value)}"
                yield Occurrence(
                    "default-born", node, False, f"{change} in {node.schema[part].name}"
                )


def skipped(cell: Cell, trial: Trial) -> Iterator[Occurrence]:
    part = cell.part
    if not isinstance(part, FunctionCall) or cell.value in (None, UNKNOWN):
        return
    if part.function in _SKIPPING or is_aggregate(part):
        # `when` with no `otherwise` is the usual way to leave rows out.
        read = [each for each in trial.dependencies.of(cell) if not isinstance(each.part, CaseWhen)]
        if nulls := sum(each.value is None for each in read):
            text = f"{trial.written(part)} passed over {nulls:,} null{'s' * (nulls > 1)}"
            matters = part.function in _SKIPPING or part.function.startswith(_COUNTING)
            yield Occurrence("null-skipped", part, matters, text)


def missing_key(cell: Cell, trial: Trial) -> Iterator[Occurrence]:
    """A join's key is selected from the side that had no match, though the other side has it."""
    if not (isinstance(cell.part, int) and cell.value is None):
        return
    row, part = next(iter(trial.dependencies.of(cell)), cell)
    part = part.operands[0] if isinstance(part, Alias) else part
    if not (isinstance(part, Reference) and (column := column_of(part))):
        return
    found = locate(row, column)
    while found and not isinstance(found[0].table.node, nodes.Project | nodes.Aggregate):
        joined = found[0]
        if isinstance(joined.table.node, nodes.JoinOn):
            for pair in joins.key_pairs(joined.table):
                for side in (0, 1):
                    if column_of(pair[side]) is column and joins.lacks(joined, side):
                        other = as_sql(value_of(joined.parents[1 - side][0], pair[1 - side]))
                        text = f"{trial.written(part)} comes from the side that had no match"
                        yield Occurrence("null-born", part, True, f"{text}; the other has {other}")
                        return
        found = next(filter(None, (locate(each, column) for each in joined.all_parents())), None)


def null_group(cell: Cell, trial: Trial) -> Iterator[Occurrence]:
    row, part = cell
    if part is None and isinstance(node := row.table.node, nodes.Aggregate) and row.parents[0]:
        for key in node.keys:
            if all(value_of(each, key) is None for each in row.parents[0]):
                text = f"the rows whose {trial.written(key)} is null make one group"
                yield Occurrence("null-key", node, False, text)


def truncated(cell: Cell, trial: Trial) -> Iterator[Occurrence]:
    row, part = cell
    if isinstance(part, FunctionCall) and part.function in ("cast", "try_cast", "intdiv"):
        before, after = value_of(row, part.operands[0]), cell.value
        if part.function != "intdiv" and _loses(before, after):
            text = f"the cast made {as_sql(after)} of {as_sql(before)}"
            is_rounded = isinstance(after, Decimal) and after.as_tuple().exponent != 0
            yield Occurrence("cast-lost", part, not is_rounded, text)


def _loses(before: Any, after: Any) -> bool:
    if type(after) not in (int, float, Decimal) or type(before) not in (int, float, Decimal, str):
        return False
    if isinstance(before, str) and before[:1] == "0" and before[1:2].isdigit():
        return True
    try:
        return abs(float(before) - float(after)) > 1e-12 * abs(float(before))
    except ValueError:  # Spark reads some numerals that Python does not
        return False


def is_void(value: Any) -> bool:
    return value is None or (isinstance(value, float) and value != value)


def _is_computed(cell: Cell, trial: Trial) -> bool:
    """Whether an earlier operation gave the value, as opposed to a source or an outer join."""
    while not is_operation(cell) and (earlier := trial.dependencies.of(cell)):
        cell = earlier[0]
    part = cell.part
    return isinstance(part, Expression) and is_operation(cell) and not is_generator(part)


def _function(expression: Expression) -> str:
    return expression.function if isinstance(expression, FunctionCall) else ""
