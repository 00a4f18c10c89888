"""Finds the columns that are null in every row: on a sample first, and then on the whole input."""

import contextlib
import functools
import operator
from collections.abc import Iterator, Sequence
from typing import Any

from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import StringType, StructField, StructType

from .....analyzer.detectors.observations import NullColumn, NulledField
from .....analyzer.logical.expressions import (
    Alias,
    Constant,
    Expression,
    Field,
    FunctionCall,
    UdfCall,
    conjuncts,
    refer,
)
from .....analyzer.logical.functions import is_aggregate
from .....analyzer.logical.nodes import Aggregate, Filter, LogicalPlan, Project
from .....analyzer.search.records import Records
from .....analyzer.values import Inconclusive
from .....runner.dataframe.selecting import selectable
from .....runner.dataframe.sources import FrameSource
from .....runner.effects.sql import quoted
from ...experiments import some_of
from .counting import Frames
from .sampling import FrameSampler

TRIED = 20  # values, of which one must be more than a blank or a word for null


def null_columns(sampler: FrameSampler) -> Iterator[NullColumn]:
    roots = {node: own for node in sampler.frame_nodes if (own := dict(_roots(sampler, node)))}
    if not roots:
        return
    sample = Frames(sampler, sampler.sample)

    def attempted(node: LogicalPlan) -> DataFrame:
        values = sample.within(node, [*roots[node]])
        return _counts(sample.build.spark.attempting(values).toDF(*values.columns))

    screened = sample.answers({e: (e.step, functools.partial(attempted, e)) for e in roots})
    for node, counts in screened.items():
        for number, (root, name) in enumerate(roots[node].items()):
            if _may_be_null(sampler, counts, number):
                with contextlib.suppress(Inconclusive):  # it raises, so it is not just null
                    yield from _confirmed(sampler, node, root, name)


def _may_be_null(sampler: FrameSampler, counts: dict[str, Any], number: int) -> bool:
    """A sample in which no row got that far says nothing of the whole input."""
    is_open = not (sampler.failing or sampler.is_small)
    return not counts[f"_{number}"] and (bool(counts["rows"]) or is_open)


def _roots(sampler: FrameSampler, node: LogicalPlan) -> Iterator[tuple[Expression, str]]:
    """Yields the operations whose values the node hands on or acts on, each with its column."""
    whole: Sequence[Expression] = ()
    match node:
        case Project():
            whole = node.columns
        case Filter() if not node.context.groups:
            whole = conjuncts(node.condition)
        case Aggregate():
            calls = (e for result in node.results for e in result.walk() if is_aggregate(e))
            whole = [*node.keys, *(operand for call in calls for operand in call.operands)]
    parts = set(selectable(node, "row")) if whole else set()
    for each in whole:
        root, name = (each.operands[0], each.name) if isinstance(each, Alias) else (each, "")
        is_used = root in parts and root in sampler.used.expressions
        if is_used and isinstance(root, FunctionCall | UdfCall) and root.operands:
            yield root, name


def _counts(values: DataFrame) -> DataFrame:
    return values.agg(F.count("*").alias("rows"), *(F.count(e).alias(e) for e in values.columns))


def _confirmed(
    sampler: FrameSampler, node: LogicalPlan, root: Expression, name: str
) -> Iterator[NullColumn]:
    written, parts = set(selectable(node, "row")), [root]
    for part in parts:  # not the branches of a condition, which may raise where they are not taken
        if isinstance(part, FunctionCall | UdfCall):
            parts += [each for each in part.operands if each in written]
    whole = Frames(sampler, sampler.whole)
    with whole.at(node.step):
        rows, *counts = _counts(whole.within(node, parts)).collect()[0]

    def examples(birth: Expression) -> tuple[list[Any], Records]:
        frames = Frames(sampler, sampler.shown)
        operands = [each for each in birth.operands if not isinstance(each, Constant)]
        if not operands:
            return [], Records()
        return frames.examples(node.step, lambda e: _known(e.within(node, operands)), TRIED)

    if not counts[0]:
        found = dict(zip(parts, counts, strict=True))
        yield NullColumn(*sampler.about(node.step), name, root, rows, found, examples)


def _known(values: DataFrame) -> DataFrame:
    return values.where(
        functools.reduce(operator.and_, (F.col(each).isNotNull() for each in values.columns))
    )


def nulled_fields(sampler: FrameSampler) -> Iterator[NulledField]:
    typed = {
        scan: fields
        for scan, source in sampler.readers("csv", "json")
        if (fields := [e for e in sampler.used_fields(scan) if e.type.name != "string"])
    }
    if not typed:
        return
    sample = Frames(sampler, sampler.sample)

    def counts(scan: LogicalPlan) -> DataFrame:
        values = sample.after(scan, [*map(refer, typed[scan])])
        assert values is not None
        return _counts(values)

    for scan, own in sample.answers(
        {e: (e.step, functools.partial(counts, e)) for e in typed}
    ).items():
        for number, field in enumerate(typed[scan]):
            if _may_be_null(sampler, own, number):
                found = None
                with sample.noting(scan.step):
                    found = _as_text(sampler, scan, sampler.trials.sources[scan.step], field)
                yield from filter(None, [found])


def _as_text(
    sampler: FrameSampler, scan: LogicalPlan, source: FrameSource, field: Field
) -> NulledField | None:
    """Reads the column again as text, if it is null in all of the file."""
    column = F.col(quoted(field.name))
    rows, known = source.numbered.agg(F.count("*"), F.count(column)).collect()[0]
    if known or not rows:
        return None
    schema = [
        StructField(e.name, StringType()) if e.name == field.name else e for e in source.schema
    ]
    texts = source.reread({"mode": "PERMISSIVE"}, StructType(schema)).select(column)
    found = [text for (text,) in texts.where(F.trim(column) != "").distinct().take(TRIED)]
    declared = source.schema[field.name].dataType.simpleString()
    examples = some_of(source.all, sampler.failing)
    return NulledField(*sampler.about(scan.step), scan, field.name, declared, rows, found, examples)
