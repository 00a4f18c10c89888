"""Outputs as 64-bit hashes, to tell which of them an edit changed."""

import re
import zlib
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...analyzer.oracles.cells import Cells, cells, cells_within

CHUNK = 1 << 20  # digests that are compared at a time
NESTING = 3  # of tuples, that are taken apart by column
_END = "\1"  # of each cell
# A string that `cells` leaves as it is: no number, literal or spelling of null, and no padding.
_PLAIN = re.compile(
    r"(?:(?!(?i:none|null|true|false|nan|inf|infinity)\n|Row\()[A-Za-z_][ -~]*+(?<! )\n)*+",
    re.ASCII,
)


class Digests:
    """A multiset of them, which takes eight bytes for each."""

    def __init__(self, parts: Iterable["Sequence[int] | NDArray[np.uint64]"] = ()) -> None:
        arrays = [np.asarray(each, np.uint64) for each in parts]
        self.sorted = np.concatenate([np.empty(0, np.uint64), *arrays])
        self.sorted.sort()

    def __len__(self) -> int:
        return len(self.sorted)

    @property
    def vary(self) -> bool:
        return bool(len(self) and self.sorted[0] != self.sorted[-1])

    def lacking_in(self, other: "Digests") -> int:
        """Returns how many of these the other does not have, counting each copy."""
        ours, theirs, lacking = self.sorted, other.sorted, 0
        for start in range(0, len(ours), CHUNK):
            some = ours[start : start + CHUNK]
            earlier_copies = np.arange(start, start + len(some)) - ours.searchsorted(some)
            copies = theirs.searchsorted(some, "right") - theirs.searchsorted(some)
            lacking += int(np.count_nonzero(earlier_copies >= copies))
        return lacking


def digests_of(records: Sequence[Any]) -> list[int]:
    """Records with the same cells have the same one, as do floats that differ by rounding."""
    has_lines = any(issubclass(each, str) for each in set(map(type, records)))
    if has_lines:  # which count as their fields
        texts = [_text(cells(e)) if isinstance(e, str) else _texts([e], 0)[0] for e in records]
    else:
        texts = _texts(records, NESTING)
    encoded = [each.rstrip(_END).encode("utf-8", "replace") for each in texts]
    high, low = (np.fromiter(map(each, encoded), np.uint64) for each in (zlib.crc32, zlib.adler32))
    return list((high << np.uint64(32) | low).tolist())


def _texts(values: Sequence[Any], depth: int) -> list[str]:
    """Returns the text of each value's cells. A column of one plain type is quickly done."""
    kinds = set(map(type, values))
    if kinds == {int}:
        return [f"{each}{_END}" for each in values]
    if kinds == {float}:
        return [f"{each:.10g}{_END}" for each in values]
    if kinds == {str} and _are_plain(values):
        return [each + _END for each in values]
    are_tuples = depth and all(issubclass(each, tuple) for each in kinds)
    if are_tuples and len(set(map(len, values))) == 1 and len(values[0]):
        columns = (_texts(each, depth - 1) for each in zip(*values, strict=True))
        return list(map("".join, zip(*columns, strict=True)))
    return [_text(cells_within(each)) for each in values]


def _are_plain(texts: Sequence[str]) -> bool:
    lines = "\n".join(texts) + "\n"
    return lines.count("\n") == len(texts) and bool(_PLAIN.fullmatch(lines))


def _text(found: Cells) -> str:
    return "".join([f"{e:.10g}{_END}" if isinstance(e, float) else f"{e}{_END}" for e in found])
