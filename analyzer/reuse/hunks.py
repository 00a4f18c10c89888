"""Where two texts differ, by whole lines, in a time that depends on little but the differences.

What lies between hunks is always equal. The hunks are usually the smallest, but need not be.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

ANCHOR = 3  # equal lines that end a hunk. Fewer might be so by chance, as blank ones are
NEAREST = 256  # bytes that are searched first
GROWTH = 4


class Hunk(NamedTuple):
    old: slice
    new: slice


def hunks(old: bytes, new: bytes, reach: int) -> Iterator[Hunk]:
    """Yields the places where two texts differ.

    Every line must end in LF. If none within `reach` bytes are equal, the rest is one hunk.
    """
    texts = _Texts(old, new, reach)
    for hunk in texts.within(Hunk(slice(0, len(old)), slice(0, len(new))), ANCHOR):
        is_one_line = old.find(b"\n", hunk.old.start) + 1 == hunk.old.stop
        yield from [hunk] if is_one_line else texts.within(hunk, 1)


class _Texts:
    def __init__(self, old: bytes, new: bytes, reach: int) -> None:
        self.old, self.new, self.reach = old, new, reach
        self.codes = np.frombuffer(old, np.uint8), np.frombuffer(new, np.uint8)

    def within(self, whole: Hunk, anchor: int) -> Iterator[Hunk]:
        at, to, stops = whole.old.start, whole.new.start, (whole.old.stop, whole.new.stop)
        while True:
            equal = self.equal_from(at, to, min(stops[0] - at, stops[1] - to))
            at, to = at + equal, to + equal
            if (at, to) == stops:
                return
            ends = self.after_one_line(at, to, *stops) or self.next_anchor(at, to, *stops, anchor)
            ends = ends or stops
            yield Hunk(slice(at, ends[0]), slice(to, ends[1]))
            at, to = ends

    def equal_from(self, at: int, to: int, most: int) -> int:
        """Returns the length of the equal lines that start there."""
        (old, new), length, window = self.codes, 0, 16 * NEAREST
        while length < most:
            stop = min(length + window, most)
            differs = old[at + length : at + stop] != new[to + length : to + stop]
            if differs[first := int(differs.argmax())]:
                length += first
                break
            length, window = stop, min(window * GROWTH, 1 << 20)
        return max(self.old.rfind(b"\n", at, at + length) + 1 - at, 0)

    def after_one_line(
        self, at: int, to: int, old_stop: int, new_stop: int
    ) -> tuple[int, int] | None:
        """Returns the hunk's ends if it replaces one line by another, which needs no search."""
        at, to = self.old.find(b"\n", at, old_stop) + 1, self.new.find(b"\n", to, new_stop) + 1
        fits = at and to and self.old[at : at + NEAREST] == self.new[to : to + NEAREST]
        return (at, to) if fits else None

    def next_anchor(
        self, at: int, to: int, old_stop: int, new_stop: int, anchor: int
    ) -> tuple[int, int] | None:
        """Returns where the texts next have that many equal lines."""
        window = NEAREST
        while at < old_stop and to < new_stop and window <= self.reach:
            old = self.old[at : min(at + window, old_stop)].split(b"\n")[:-1]
            new = self.new[to : min(to + window, new_stop)].split(b"\n")[:-1]
            runs = list(_runs(old, anchor))
            if run := next(filter(set(runs).__contains__, _runs(new, anchor)), None):
                skipped = old[: runs.index(run)], new[: list(_runs(new, anchor)).index(run)]
                return at + _length(skipped[0]), to + _length(skipped[1])
            if window >= max(old_stop - at, new_stop - to):
                break
            window *= GROWTH
        return None


def _runs(lines: list[bytes], length: int) -> Iterator[tuple[bytes, ...]]:
    return zip(*[lines[at:] for at in range(length)], strict=False)


def _length(lines: list[bytes]) -> int:
    return sum(map(len, lines)) + len(lines)
