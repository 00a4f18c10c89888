"""Narrows a large input to the rows that may lie behind an output, by the keys that it has."""

import functools
import operator
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from pyspark.sql import functions as F

from .....analyzer.evidence.tables import column_of
from .....analyzer.logical import nodes
from .....analyzer.logical.expressions import Alias, Field, FunctionCall, Over, conjuncts
from .....analyzer.search.records import Records
from .....runner.dataframe.numbering import records_of
from .....runner.dataframe.sources import FrameSource

Known = dict[Field, Any]  # the values that some columns must have


def candidates(
    plan: nodes.LogicalPlan, output: Sequence[Any], sources: Mapping[int, FrameSource]
) -> Records:
    """The caller checks that these give the output again."""
    pairs = zip(plan.schema, output, strict=False)
    known = {column: value for column, value in pairs if _is_comparable(value)}
    found: dict[int, list[dict[int, Any]]] = defaultdict(list)
    for scan, own in _at_sources(plan, known):
        found[scan.step].append({scan.schema.index(column): e for column, e in own.items()})
    return Records().union(*(_matching(sources[step], each) for step, each in found.items()))


def _at_sources(plan: nodes.LogicalPlan, known: Known) -> Iterator[tuple[nodes.LogicalPlan, Known]]:
    pending = [(plan, known)]
    while pending:
        node, known = pending.pop()
        if isinstance(node, nodes.Scan):
            yield node, known
        else:
            entering = _entering(node, known)
            pending += [
                (e, {c: entering[c] for c in e.schema if c in entering}) for e in node.inputs
            ]
            pending += [(each, {}) for each in node.subqueries]


def _entering(node: nodes.LogicalPlan, known: Known) -> Known:
    """Returns what is known of the rows that go into one of the node's."""
    if isinstance(node, nodes.Limit | nodes.Unknown):
        return {}
    found = {each: value for column, value in known.items() for each in _copied_from(column)}
    if isinstance(node, nodes.JoinOn) and node.condition:
        for test in conjuncts(node.condition):
            sides = [column_of(each) for each in test.operands]
            values = [found[each] for each in sides if each and each in found]
            if isinstance(test, FunctionCall) and test.function == "=" and all(sides) and values:
                found |= dict.fromkeys(filter(None, sides), values[0])
    shared = [list(node.keys)] if isinstance(node, nodes.Distinct) else []
    parts = (each for root in node.expressions for each in root.walk())
    shared += [list(e.operands[1 : 1 + e.keys]) for e in parts if isinstance(e, Over)]
    for keys in shared:  # only these are the same in all the rows that it reads together
        found = {c: value for c, value in found.items() if c in set(map(column_of, keys))}
    return found


def _copied_from(column: Field) -> Iterator[Field]:
    """Yields it, and the columns that it is a mere copy of."""
    pending = [column]
    while pending:
        yield (column := pending.pop())
        made = column.definition
        made = made.operands[0] if isinstance(made, Alias) else made
        if made and (earlier := column_of(made)) and "." not in getattr(made, "name", ""):
            pending.append(earlier)


def _is_comparable(value: Any) -> bool:
    """A null may be a rollup's or an outer join's, and a float may be a sum."""
    return isinstance(value, str | int) or type(value).__module__ in ("datetime", "decimal")


def _matching(source: FrameSource, alternatives: list[dict[int, Any]]) -> Records:
    if not all(alternatives):
        return source.all
    rows = source.numbered.toDF(*(f"_{n}" for n in range(len(source.numbered.columns))))
    tests = (
        functools.reduce(operator.and_, (F.col(f"_{at + 1}") == F.lit(e) for at, e in own.items()))
        for own in alternatives
    )
    numbers = rows.where(functools.reduce(operator.or_, tests)).select("_0").toArrow()[0]
    return records_of(source.step, np.sort(numbers.to_numpy()))
