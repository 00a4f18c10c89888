"""Batches of records as bytes."""

import itertools
import pickle
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from ...analyzer.closures import dumps

BATCH = 4096  # records

pack = dumps  # not plain pickle, since records may be instances of the script's own classes
unpack = pickle.loads


def batched(records: Iterable[Any], size: int = BATCH) -> Iterator[list[Any]]:
    iterator = iter(records)
    while batch := list(itertools.islice(iterator, size)):
        yield batch


def pack_all(records: Iterable[Any]) -> Iterator[bytes]:
    if isinstance(records, range):  # which stays small, however long
        return (pack(records[at : at + BATCH]) for at in range(0, len(records), BATCH))
    return map(pack, batched(records))


def unpack_all(blocks: Iterable[bytes]) -> Iterator[Any]:
    return itertools.chain.from_iterable(map(unpack, blocks))


def select(wanted: Mapping[int, Any], partition: int, records: Iterator[Any]) -> list[Any]:
    """Returns the records at the sorted positions `wanted[partition]`, reading no further."""
    chosen: list[Any] = []
    passed = 0
    for position in wanted[partition].tolist():
        chosen += itertools.islice(records, position - passed, position - passed + 1)
        passed = position + 1
    return chosen


def on_first(
    sizes: Mapping[int, int], function: Callable[..., Any], partition: int, records: Iterator[Any]
) -> Any:
    """Calls the function on no more records than `sizes` gives for the partition."""
    return function(partition, itertools.islice(records, sizes.get(partition)))
