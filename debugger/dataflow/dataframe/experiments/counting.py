"""Builds frames of the values at a plan's nodes, and answers several questions in a Spark job."""

import contextlib
import functools
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from .....analyzer.logical.expressions import Expression, Reference
from .....analyzer.logical.nodes import Aggregate, Distinct, LogicalPlan, OrderBy, Project, Query
from .....analyzer.search.records import Records
from .....runner.dataframe.errors import SparkError
from .....runner.dataframe.rebuild import Rebuilder
from .....runner.dataframe.run import Build
from .....runner.dataframe.selecting import column_of, is_written
from .....runner.effects.sql import quoted
from ...experiments import EXAMPLES
from .sampling import FrameSampler, on_spark

TOGETHER = 8  # questions in a union, which Spark plans in more than linear time

Key = TypeVar("Key")
Question = Callable[[], DataFrame]  # of one row


class Frames:
    """The frames of one build. Selected values are named `_0`, `_1` and so on."""

    def __init__(self, sampler: FrameSampler, build: Build) -> None:
        self._sampler, self._run, self.build = sampler, sampler.run, build

    @property
    def made(self) -> Rebuilder:
        return self.build.rebuilder

    def rows(self, node: LogicalPlan) -> DataFrame | None:
        """Returns the node's rows, or None if no frame or query has just those."""
        term = self._run.recording.term_of(node.step)
        if node is self._run.plan(term):
            frame: DataFrame = self.made[term]
            return frame
        if node.query:
            return self._query(node.query, ["1 AS _one"]).drop("_one")
        is_alias = isinstance(node, Project) and not node.columns and node.schema
        if not (is_alias or isinstance(node, Distinct | OrderBy)):
            return None
        if (inner := self.rows(node.inputs[0])) is None or len(inner.columns) != len(node.schema):
            return None
        if not is_alias:
            return inner.distinct() if isinstance(node, Distinct) else inner
        names = (each.name or own for each, own in zip(node.schema, inner.columns, strict=True))
        return inner.toDF(*names).alias(node.schema[0].qualifier or "_")

    def after(self, node: LogicalPlan, values: Sequence[Expression]) -> DataFrame | None:
        """Computes the values on the node's rows, as a join does its keys on those of a side."""
        term = self._run.recording.term_of(node.step)
        if node.query and node is not self._run.plan(term) and not isinstance(node, Aggregate):
            return self._selected(node.query, values)  # so that its tables keep their aliases
        rows = self.rows(node)
        return None if rows is None else self._selected(rows, values)

    def within(self, node: LogicalPlan, values: Sequence[Expression]) -> DataFrame:
        """Computes some of the node's own expressions on the rows that enter it."""
        rows = node.context.rows
        assert rows
        return self._selected(rows if isinstance(rows, Query) else self.made[rows.id], values)

    def answers(self, questions: Mapping[Key, tuple[int, Question]]) -> dict[Key, dict[str, Any]]:
        """Returns the row of each question, which comes with its step.

        If Spark raises, they are asked one by one, and those that fail are noted as gaps.
        """
        every, found = list(questions.items()), dict[Key, dict[str, Any]]()
        for first in range(0, len(every), TOGETHER):
            found |= self._together(dict(every[first : first + TOGETHER]))
        return found

    def _together(self, questions: Mapping[Key, tuple[int, Question]]) -> dict[Key, dict[str, Any]]:
        asked: dict[Key, tuple[int, DataFrame]] = {}
        for key, (step, question) in questions.items():
            with self.noting(step):
                asked[key] = step, question()
        with contextlib.suppress(*SparkError):
            return dict(zip(asked, _collected([e for _, e in asked.values()]), strict=True))
        found = {}
        for key, (step, frame) in asked.items():
            with self.noting(step):
                [found[key]] = _collected([frame])
        return found

    def examples(
        self, step: int, question: Callable[["Frames"], DataFrame], most: int = EXAMPLES
    ) -> tuple[list[Any], Records]:
        """Returns some rows of a frame, and a few of the inputs of the first."""
        sampler, term = self._sampler, self._run.recording.term_of(step)
        with on_spark():
            rows, inputs = sampler.trials.examples(
                self.build, term, lambda build: question(Frames(sampler, build)), most, EXAMPLES
            )
        return rows, inputs if self._sampler.failing else inputs.slice(0, EXAMPLES)

    @contextlib.contextmanager
    def noting(self, step: int) -> Iterator[None]:
        """Makes frames as that step's call did, and notes it as a gap if Spark raises."""
        with self._sampler.gaps.noting(self._sampler.about(step)[2]), self.at(step):
            yield

    @contextlib.contextmanager
    def at(self, step: int) -> Iterator[None]:
        recording, spark = self._run.recording, self.build.spark
        spark.activate()
        with on_spark(), spark.under(recording.terms[recording.term_of(step)].state):
            yield

    def _selected(self, rows: Query | DataFrame, values: Sequence[Expression]) -> DataFrame:
        if isinstance(rows, DataFrame):
            return rows.select(*(self._column(e).alias(f"_{n}") for n, e in enumerate(values)))
        frame = self._query(rows, [f"{_text(e)} AS _value_{n}" for n, e in enumerate(values)])
        if len(frame.columns) == len(values):
            return frame.toDF(*(f"_{n}" for n in range(len(values))))
        return frame.select(*(F.col(f"_value_{n}").alias(f"_{n}") for n in range(len(values))))

    def _column(self, value: Expression) -> Column:
        return column_of(self.made, value) if is_written(value) else F.expr(_text(value))

    def _query(self, query: Query, results: Sequence[str]) -> DataFrame:
        return self.made.query(query.call.id, query.before + ", ".join(results) + query.after)


def can_select(value: Expression) -> bool:
    return is_written(value) or (isinstance(value, Reference) and len(value.fields) == 1)


def as_json(*columns: Column | str) -> Column:
    return F.to_json(F.struct(*columns), {"ignoreNullFields": "false"})


def _text(value: Expression) -> str:
    if value.location and value.location.fragment:
        return value.location.fragment.text
    assert isinstance(value, Reference)
    return ".".join(map(quoted, filter(None, [value.fields[0].qualifier, value.fields[0].name])))


def _collected(frames: Sequence[DataFrame]) -> list[dict[str, Any]]:
    rows = [frame.select(F.lit(number), as_json("*")) for number, frame in enumerate(frames)]
    found = functools.reduce(lambda one, other: one.union(other), rows).collect() if rows else []
    return [json.loads(text) for _, text in sorted(found)]
