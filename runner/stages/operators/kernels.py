"""Folds a batch with numba when the reducer is a sum, a minimum or a maximum of plain numbers.

A kernel gives Python's exact answer, or declines the batch.
"""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from ....analyzer.expressions import ADD, MIN
from ...lineage.links import Numbers

# Importing numba takes as long as the kernel saves on this many records, so a worker waits.
BREAK_EVEN = 5_000_000
_folded = 0


def fold(
    operations: int | tuple[int, ...], held: list[Any], codes: Numbers, values: list[Any]
) -> list[Any] | None:
    """Returns `held` with each value folded into the entry `code - 1`, or None if it declines."""
    global _folded
    _folded += len(values)
    if _folded < BREAK_EVEN or 4 * len(held) > len(values) or not (kernel := _compiled()):
        return None
    numbers = held + values
    if isinstance(operations, int):
        return _fold_column(kernel, operations, numbers, codes)
    if set(map(type, numbers)) != {tuple} or set(map(len, numbers)) != {len(operations)}:
        return None
    columns = []
    for at, operation in enumerate(operations):
        column = _fold_column(kernel, operation, [each[at] for each in numbers], codes)
        if column is None:
            return None
        columns.append(column)
    return list(zip(*columns, strict=True))


def _fold_column(
    kernel: Callable[..., None], operation: int, numbers: list[Any], codes: Numbers
) -> list[Any] | None:
    types = set(map(type, numbers))
    if types == {int} and max(max(numbers), -min(numbers)) * len(numbers) < 1 << 63:
        array = np.fromiter(numbers, np.int64, len(numbers))
    elif types == {float}:
        array = np.fromiter(numbers, np.float64, len(numbers))
    else:
        return None
    held, values = np.split(array, [len(numbers) - len(codes)])
    kernel(operation, held, codes, values)
    folded: list[Any] = held.tolist()
    return folded


def _kernel(operation: int, held: Numbers, codes: Numbers, values: Numbers) -> None:
    for position in range(len(codes)):
        at, value = codes[position] - 1, values[position]
        if operation == ADD:
            held[at] += value
        elif value < held[at] if operation == MIN else value > held[at]:
            held[at] = value


@functools.cache
def _compiled() -> Callable[..., None] | None:
    try:
        import numba

        compiled: Callable[..., None] = numba.njit(cache=True)(_kernel)
    except (ImportError, RuntimeError):  # an executor without numba, or with no cache folder
        return None
    return compiled
