"""What the workers are asked about the outputs, and about the records of a trace."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from ...analyzer.deliveries import Delivery
from ...analyzer.fields import as_number, columns, is_pair
from ...analyzer.oracles.checks import Check
from ...analyzer.oracles.verdicts import Verdicts, judge
from ...analyzer.search.influence import extremes
from ...runner.lineage.links import Positions

BATCH = 1 << 15  # records held at a time
TRIED = 100  # outputs of a partition, to see whether the checks fit any
MOST = 8  # outliers of a batch


def outliers(
    traced: Mapping[int, Positions], partition: int, records: Iterator[Any]
) -> dict[int, float]:
    """Returns, by position, how far the oddest of the traced records are from the others."""
    positions = traced[partition]
    is_traced = np.zeros(positions[-1] + 1, bool)
    is_traced[positions] = True
    chosen = itertools.compress(records, is_traced.tobytes())
    return {
        int(positions[start + index]): oddity.score
        for start in range(0, len(positions), BATCH)
        for index, oddity in extremes(list(itertools.islice(chosen, BATCH)), MOST).items()
        if oddity.striking
    }


def judged(
    checks: Sequence[Check], delivered: Delivery | None, records: Iterator[Any]
) -> tuple[Verdicts, Delivery | None]:
    """Judges the outputs, and takes the same notes of them as the run did in `delivered`."""
    if delivered is None:
        return judge(checks, records), None
    again, records = delivered.follow(records)
    verdicts = judge(checks, records)
    again.count = verdicts.judged
    return verdicts, again


def judgeable_shapes(checks: Sequence[Check], records: Iterator[Any]) -> set[str]:
    """Returns the shapes of those of the first outputs that the checks can judge."""
    first = itertools.islice(records, TRIED)
    return {_shape(record) for record in first if not judge(checks, [record]).refusal}


def _shape(record: Any) -> str:
    """Returns roughly what kind of thing a test's `value` is."""
    if columns(record):
        return "row"
    value = record[1] if is_pair(record) else record
    kind = "number" if as_number(value) is not None else type(value).__name__
    return f"pair of {kind}" if is_pair(record) else kind
