"""The traced inputs of a diagnosis, taken while its run is open, and later given as a frame."""

import functools
from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from ...analyzer.search.records import Records
from ..dataflow.protocol import Dataflow
from ..diagnosis.inquiry import Inquiry

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

MOST = 10_000  # rows of a finding
_PLACE = "_source string, _line long, _role string"


class Traced(NamedTuple):
    """Some records of one source."""

    step: int
    places: list[tuple[str, int, str]]  # the source, the line and the role of each
    records: list[Any]  # a frame's rows as tuples, or an RDD's records as text


def traced_inputs(inquiry: Inquiry) -> list[Traced]:
    found = []
    for dataflow, inputs, culprits, witnesses in _sets(inquiry):
        if len(inputs) > MOST:
            inquiry.report.notes.append(f"`inputs` has {MOST:,} of {len(inputs):,} traced rows.")
            inputs = (witnesses | culprits | inputs.slice(0, MOST)).slice(0, 2 * MOST)
        for step in inputs.steps:
            lines = dataflow.describe(own := inputs.at(step))
            roles = (
                "culprit" if e in culprits else "witness" if e in witnesses else "traced"
                for e in own
            )
            places = [
                (lines[e].source, lines[e].line, role) for e, role in zip(own, roles, strict=True)
            ]
            is_row = dataflow.readings[step].parses
            values = dataflow.values(own) if is_row else {e: lines[e].text for e in own}
            found.append(
                Traced(step, places, [tuple(values[e]) if is_row else (values[e],) for e in own])
            )
    return found


def _sets(inquiry: Inquiry) -> Iterator[tuple[Dataflow, Records, Records, Records]]:
    """Yields each finding's inputs, with the culprits and the witnesses among them."""
    for case in inquiry.cases:
        culprits = case.culprits.union(*(each for each in case.failing if len(each) == 1))
        yield case.dataflow, case.lineage.inputs | case.inputs | culprits, culprits, case.inputs
    if dataflow := inquiry.dataflow:
        for loss in inquiry.losses:
            yield dataflow, loss.tried | loss.inputs, loss.inputs, loss.tried
        for each in (each for each in inquiry.suggestions if each.finding.kind == "hazard"):
            yield dataflow, each.inputs, Records(), each.inputs


def as_frame(session: "SparkSession", traced: list[Traced], schemas: dict[int, Any]) -> "DataFrame":
    """A column that sources have with different types becomes text. An RDD has `record`."""
    from pyspark.sql import functions as F
    from pyspark.sql.types import StructType

    from ...runner.effects.sql import quoted

    empty = session.createDataFrame([], _PLACE)
    text, types, frames = StructType().add("record", "string"), defaultdict(set), []
    for step, places, records in traced:
        own = schemas.get(step, text).fields
        rows = [(*place, *record) for place, record in zip(places, records, strict=True)]
        frames.append(session.createDataFrame(rows, StructType([*empty.schema.fields, *own])))
        for each in own:
            types[each.name.lower()].add(each.dataType)

    def united(one: "DataFrame", other: "DataFrame") -> "DataFrame":
        for name in (each for each in other.columns if len(types[each.lower()]) > 1):
            other = other.withColumn(name, F.col(quoted(name)).cast("string"))
        return one.unionByName(other, allowMissingColumns=True)

    return functools.reduce(united, frames, empty)
