"""Which rows are in which window frames. A frame is a span of sorted rows, never a list of them."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .numbering import Numbers

Mask = NDArray[np.bool_]


class Frame(NamedTuple):
    """The bounds of a window function's rows, relative to its own. None is unbounded.

    The unit "peers" counts groups of rows that tie in the order, and its bounds are 0 or -1. The
    bounds of a "range" are values, so Spark finds them.
    """

    unit: Literal["rows", "peers", "range"]
    lower: int | None = None
    upper: int | None = None


class Frames:
    """The frames of each row of some whole partitions."""

    def __init__(self, frames: Sequence[Frame], places: Numbers) -> None:
        """`places` has a line for each row: its partition and its rank, and then the lowest and
        the highest rank in each of its "range" frames, or numbers below 1 if that is empty.
        """
        self.partitions = places[:, 0]
        self._order = np.lexsort((places[:, 1], self.partitions))
        self._position = np.argsort(self._order)
        partitions, ranks, *ranges = places[self._order].T
        start = np.searchsorted(partitions, partitions)
        end = np.searchsorted(partitions, partitions, "right") - 1
        first = start + ranks - 1  # of the row's peers
        last = np.searchsorted(first, first, "right") - 1
        tied = np.zeros(len(places), bool)
        self._spans: list[tuple[Numbers, Numbers]] = []
        for unit, lower, upper in frames:
            low, high = start, end
            if unit == "range":
                lowest, highest = (np.maximum(ranges.pop(0), 0) for _ in range(2))
                low, high = start + lowest - 1, np.where(highest, last[start + highest - 1], -2)
            elif unit == "peers":
                low = start if lower is None else first
                high = end if upper is None else first - 1 if upper else last
            else:
                # An offset counts the rows in between, so the span reaches the row itself.
                if lower is not None:
                    edge = np.maximum(first + min(lower, 0), start)
                    low, tied = first[edge], tied | (first != last) | (first[edge] != edge)
                if upper is not None:
                    edge = np.minimum(last + max(upper, 0), end)
                    high, tied = last[edge], tied | (first != last) | (last[edge] != edge)
            self._spans.append((low, high))
        # Spark orders peers as they arrive, so a span takes in all that may be in the frame.
        self.is_tied: Mask = tied[self._position]

    def within(self, chosen: Mask) -> Numbers:
        """Returns for each row the index of a chosen row that has it in a frame, or else -1."""
        found, positions = np.full(len(chosen), -1), np.arange(len(chosen))
        own = self._position[chosen]
        for low, high in self._spans if len(own) else ():
            rising = own[np.argsort(low[own], kind="stable")]
            reach = np.maximum.accumulate(high[rising])
            furthest = rising[np.searchsorted(reach, reach)]
            begun = np.searchsorted(low[rising], positions, "right") - 1
            is_inside = (begun >= 0) & (reach[begun] >= positions)
            found = np.where(is_inside, self._order[furthest[begun]], found)
        return found[self._position]

    def holding(self, chosen: Mask) -> Mask:
        """Returns a mask of the rows that have a chosen row in a frame."""
        before = np.concatenate([[0], np.cumsum(chosen[self._order])])
        found = np.zeros(len(chosen), bool)
        for low, high in self._spans:
            found |= (low <= high) & (before[high + 1] > before[low])
        return found[self._position]
