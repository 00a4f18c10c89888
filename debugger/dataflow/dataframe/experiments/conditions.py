"""Finds each `or` in a filter, and counts the rows that an `and` in its place would drop."""

import functools
import operator
from collections.abc import Hashable, Iterator

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from .....analyzer.detectors.observations import Alternative, Disjunction, Kept
from .....analyzer.logical.expressions import (
    Constant,
    Expression,
    FunctionCall,
    Reference,
    conjuncts,
)
from .....analyzer.logical.nodes import Filter
from .....runner.dataframe.selecting import selectable
from ...experiments import MIRRORED
from .counting import Frames
from .sampling import FrameSampler


def disjunctions(sampler: FrameSampler) -> Iterator[Disjunction]:
    for node in (each for each in sampler.frame_nodes if isinstance(each, Filter)):
        for test in conjuncts(node.condition) if not node.context.groups else ():
            written = set(selectable(node, "row"))
            found = {e: own for e in _operands(test) if e in written and (own := _alternative(e))}
            if len(found) > 1:
                kept = functools.partial(_kept, sampler, node, list(found))
                yield Disjunction(*sampler.about(node.step), test, list(found.values()), kept)


def _operands(test: Expression) -> list[Expression]:
    if isinstance(test, FunctionCall) and test.function == "or":
        return [each for operand in test.operands for each in _operands(operand)]
    return [test]


def _alternative(test: Expression) -> Alternative | None:
    match test:
        case FunctionCall("not", operands=[inner]):
            own = _alternative(inner)
            return own._replace(operator="!=") if own and own.operator == "=" else None
        case FunctionCall(name, operands=[subject, Constant(value)]) if name in MIRRORED:
            return Alternative(_form(subject), name, value)
        case FunctionCall(name, operands=[Constant(value), subject]) if name in MIRRORED:
            return Alternative(_form(subject), MIRRORED[name], value)
    return None


def _form(value: Expression) -> Hashable:
    """Returns what is equal for two expressions that are written alike."""
    match value:
        case Reference(name, fields):
            return name.lower(), fields
        case Constant(own):
            return repr(own)
        case FunctionCall(name) if name != "cast" and not name.startswith("rand"):
            return name, *map(_form, value.operands)
    return value


def _kept(sampler: FrameSampler, node: Filter, tests: list[Expression], _: bool) -> Kept:
    def marked(frames: Frames) -> DataFrame:
        values = frames.within(node, tests)
        either, both = (
            functools.reduce(join, map(F.col, values.columns))
            for join in (operator.or_, operator.and_)
        )
        return values.where(either).select((~both).alias("is_unwanted"))

    whole, shown = Frames(sampler, sampler.whole), Frames(sampler, sampler.shown)
    with whole.at(node.step):
        counts = marked(whole).agg(F.count("*"), F.count(F.when(F.col("is_unwanted"), 1)))
        rows, unwanted = counts.collect()[0]
    return Kept(
        rows, unwanted, shown.examples(node.step, lambda e: marked(e).where("is_unwanted"))[1]
    )
