"""Finds where the plan may put strings in order, and has Spark give those strings."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any, get_args

from .....analyzer.detectors.observations import Compared, Comparisons
from .....analyzer.logical.expressions import (
    Alias,
    Constant,
    Expression,
    FunctionCall,
    Over,
    Reference,
    schema_of,
)
from .....analyzer.logical.functions import Grain, is_direction
from .....analyzer.logical.nodes import LogicalPlan, OrderBy
from .....analyzer.logical.uses import outer_nodes
from .....analyzer.search.records import Records, Ref
from .....runner.dataframe.selecting import Selection, selectable
from .sampling import FrameSampler, on_spark


def comparisons(sampler: FrameSampler) -> Iterator[Comparisons]:
    """Subqueries are left out, since they may name the columns of another query."""
    if not any("string" in each.origin.schema for each in sampler.trials.sources.values()):
        return
    nodes = list(sampler.nodes())
    # Within a query, only the last node has the types that Spark gives.
    types = {(node.step, each.name): each.type.name for node in nodes for each in node.schema}
    for node in outer_nodes(nodes[-1]):
        for user, operands, only_lists in _orderings(node):
            columns = [each for each in operands if isinstance(each, Reference)]
            kinds = {f.type.name or types.get((node.step, f.name), "") for f in schema_of(columns)}
            kinds |= {type(each.value).__name__ for each in operands if isinstance(each, Constant)}
            if columns and kinds <= {"", "str", "string"}:
                pairs, origins = _experiment(sampler, node, list(map(_written, operands)))
                about, at = sampler.about(node.step, origins), user if user.location else node
                yield Comparisons(*about, [at], pairs, only_lists, columns[0])


def _orderings(node: LogicalPlan) -> Iterator[tuple[Expression, Sequence[Expression], bool]]:
    """Yields each expression that orders values, those values, and whether it only lists them."""
    keys = list(node.keys) if isinstance(node, OrderBy) else []
    for each in (part for root in node.expressions for part in root.walk()):
        match each:
            case FunctionCall("max" | "min"):
                yield each, each.operands[:1], False
            case FunctionCall("<" | "<=" | ">" | ">=" | "between"):
                yield each, each.operands, False
            case Over():
                keys += each.order
    for key in keys:
        is_descending = isinstance(key, FunctionCall) and key.function.startswith("desc")
        yield key, key.operands if is_direction(key) else [key], not is_descending


def _experiment(
    sampler: FrameSampler, node: LogicalPlan, operands: list[Expression]
) -> tuple[Callable[[], list[tuple[Compared, Compared]]], Callable[..., Records]]:
    """Returns the functions that give the compared strings, and the inputs behind some of them."""
    wanted = [each for each in operands if not isinstance(each, Constant)]
    selection, term = _selection(node, wanted), sampler.run.recording.term_of(node.step)

    def fetch() -> list[Any]:
        with on_spark():
            return sampler.trial.rows(term, selection) if selection else []

    def strings(at: int, row: Sequence[Any]) -> Iterator[Compared]:
        values = dict(zip(reversed(wanted), reversed(row), strict=False))
        for each in operands:
            if isinstance(each, Constant):
                yield Compared(each.value)
            elif isinstance(values[each], str):
                yield Compared(values[each], (node.step, 0, at))

    def pairs() -> list[tuple[Compared, Compared]]:
        rows = [list(strings(*each)) for each in enumerate(fetch())]
        if len(operands) > 1:
            return [(row[0], other) for row in rows for other in row[1:]]
        distinct = {each.text: each for row in reversed(rows) for each in row}
        return list(itertools.pairwise(sorted(distinct.values(), reverse=True)))

    def origins(*refs: Ref) -> Records:
        assert selection
        return sampler.trial.behind(selection, [at for *_, at in refs])

    return pairs, origins


def _selection(user: LogicalPlan, wanted: list[Expression]) -> Selection | None:
    """Returns one whose rows end with those expressions."""
    for node, grain in itertools.product(user.walk(), get_args(Grain)):
        if wanted and node.step == user.step and set(wanted) <= set(selectable(node, grain)):
            return Selection(node, grain, tuple(wanted))
    return None


def _written(operand: Expression) -> Expression:
    """Returns the expression behind a name for a result of the same SELECT."""
    match operand:
        case Reference(is_lateral=True, fields=[field]) if field.definition:
            return _written(field.definition)
        case Alias():
            return _written(operand.operands[0])
    return operand
