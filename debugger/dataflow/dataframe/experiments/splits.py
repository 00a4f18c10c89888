"""Counts the values with a quoted separator among those that `split` is given."""

import functools
import re
from collections.abc import Iterator

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from .....analyzer.delimited import SEPARATORS, Dialect
from .....analyzer.detectors.observations import QuotedSeparators
from .....analyzer.logical import uses
from .....analyzer.logical.expressions import Constant, FunctionCall
from .....analyzer.logical.nodes import LogicalPlan
from .....runner.dataframe.selecting import selectable
from .counting import Frames
from .sampling import FrameSampler

TRIED = 50  # values
_PATTERNS = {form: e for e in SEPARATORS for form in (re.escape(e), f"\\{e}", f"[{e}]")} | {
    "\t": "\t",
    "\\t": "\t",
}


def quoted_separators(sampler: FrameSampler) -> Iterator[QuotedSeparators]:
    splits = [(node, *found) for node in sampler.frame_nodes for found in _splits(sampler, node)]
    if not splits:
        return
    whole, shown = Frames(sampler, sampler.whole), Frames(sampler, sampler.shown)

    def texts(frames: Frames, node: LogicalPlan, split: FunctionCall, separator: str) -> DataFrame:
        at = re.escape(separator)
        quoted = f'^(?:(?:"(?:[^"]|"")*+"|[^"{at}]*+){at})*?"(?:[^"{at}]|"")*+{at}'
        values = frames.within(node, split.operands[:1])
        return values.withColumn("is_cut", F.col("_0").cast("string").rlike(quoted))

    def counts(node: LogicalPlan, split: FunctionCall, separator: str) -> DataFrame:
        cut = F.count(F.when(F.col("is_cut"), 1)).alias("cut")
        return texts(whole, node, split, separator).agg(F.count("_0").alias("all"), cut)

    def cut(node: LogicalPlan, split: FunctionCall, separator: str, frames: Frames) -> DataFrame:
        return texts(frames, node, split, separator).where("is_cut")

    answers = whole.answers({e: (e[0].step, functools.partial(counts, *e)) for e in splits})
    for (node, split, separator), own in answers.items():
        if not own["cut"]:
            continue
        rows, inputs = shown.examples(
            node.step, functools.partial(cut, node, split, separator), TRIED
        )
        first = {Dialect(separator).quoted_separator(row[0]): row[0] for row in reversed(rows)}
        position = min((each for each in first if each is not None), default=None)
        if position is not None and uses.reads_item_from(split, position, sampler.plan(node.step)):
            about = sampler.about(node.step)
            yield QuotedSeparators(
                *about, split, separator, first[position], own["cut"], own["all"], inputs
            )


def _splits(sampler: FrameSampler, node: LogicalPlan) -> Iterator[tuple[FunctionCall, str]]:
    parts = selectable(node, "row")
    for part in (each for each in parts if each in sampler.used.expressions):
        match part:
            case FunctionCall("split", operands=[text, Constant(str(pattern))]):
                if text in parts and pattern in _PATTERNS:
                    yield part, _PATTERNS[pattern]
