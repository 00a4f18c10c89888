"""Converts between records and the numbers that a replay gives a source's rows."""

from array import array

import numpy as np
from numpy.typing import NDArray

from ...analyzer.search.records import Records

Numbers = NDArray[np.int64]

SHIFT = 33  # Spark's increasing ids have the partition above this many bits of position


def numbers_of(records: Records) -> Numbers:
    parts = [
        np.frombuffer(each.to_array(), np.int64) + (partition << SHIFT)
        for (_, partition), each in records.positions.items()
    ]
    return np.concatenate([np.empty(0, np.int64), *parts])


def is_among(numbers: Numbers, others: Numbers) -> NDArray[np.bool_]:
    """Does what `np.isin` does. That first finds the distinct ones of both, which is far slower."""
    rising = np.sort(others)
    found: NDArray[np.bool_] = rising.searchsorted(numbers) < rising.searchsorted(numbers, "right")
    return found


def records_of(step: int, numbers: Numbers) -> Records:
    partitions, positions = numbers >> SHIFT, numbers & ((1 << SHIFT) - 1)
    return Records(
        {
            (step, partition): array("Q", positions[partitions == partition].tobytes())
            for partition in np.unique(partitions).tolist()
        }
    )
