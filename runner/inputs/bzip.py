"""Reads a bzip2 file from the middle, as Hadoop does.

Its blocks decompress alone, and each opens with a 48-bit marker at any bit of a byte. A split
owns the blocks whose markers start within it.
"""

import bz2
import sys
from collections.abc import Iterator
from typing import IO

HEADER = b"BZh9"  # the largest block size suits every block
BLOCK = 0x314159265359
END = 0x177245385090
MARKER_BITS = 48
CHECKSUM_BITS = 32
WINDOW = 1 << 20


class BlockReader:
    """The text from a split's first block on. Offsets count from there, and only go forward."""

    def __init__(self, raw: IO[bytes], start: int, end: int) -> None:
        self.owned = sys.maxsize  # the length of the split's own blocks, once it has read past them
        self._offset = 0
        self._unread = bytearray()
        # The first block is the first split's, however short that is.
        first = len(HEADER) + 1
        self._blocks = _blocks(raw, start and max(start, first))
        self._end = max(end, first)

    def read(self, size: int = sys.maxsize) -> bytes:
        while len(self._unread) < size and (block := next(self._blocks, None)):
            position, text = block
            if position >= self._end:
                self.owned = min(self.owned, self._offset + len(self._unread))
            self._unread += text
        data = bytes(self._unread[:size])
        del self._unread[:size]
        self._offset += len(data)
        return data

    def seek(self, offset: int) -> int:
        while self._offset < offset and self.read(min(offset - self._offset, WINDOW)):
            pass
        return self._offset


def _blocks(raw: IO[bytes], start: int) -> Iterator[tuple[int, bytes]]:
    """Yields the position and the text of each block whose marker starts at or after `start`."""
    if raw.read(3) != HEADER[:3]:
        raise OSError("Not a bzip2 file")
    opening = None
    for bit, marker in _markers(raw, start):
        if opening is not None:
            yield opening // 8, _decompress(raw, opening, bit)
        opening = bit if marker == BLOCK else None
    if opening is not None:
        raise EOFError("The file ends in the middle of a block")


def _markers(raw: IO[bytes], start: int) -> Iterator[tuple[int, int]]:
    while True:
        raw.seek(start)
        data = raw.read(WINDOW + 6)  # a marker touches up to seven bytes
        found = [(bit, marker) for marker in (BLOCK, END) for bit in _find(data, marker)]
        yield from sorted((start * 8 + bit, marker) for bit, marker in found)
        if len(data) < WINDOW + 6:
            return
        start += WINDOW


def _find(data: bytes, marker: int) -> Iterator[int]:
    for shift in range(8):
        middle = (marker << 8 - shift).to_bytes(7)[1:6]  # the bytes that the marker fills
        at = 0
        while (at := data.find(middle, at + 1, len(data) - 1)) > 0:
            if _low(int.from_bytes(data[at - 1 : at + 6]) >> 8 - shift, MARKER_BITS) == marker:
                yield (at - 1) * 8 + shift


def _decompress(raw: IO[bytes], first_bit: int, end_bit: int) -> bytes:
    """Makes a whole stream of one block, whose checksum is then the stream's too."""
    raw.seek(first_bit // 8)
    length = end_bit - first_bit
    covering = raw.read(-(-end_bit // 8) - first_bit // 8)
    block = _low(int.from_bytes(covering) >> -end_bit % 8, length)
    checksum = _low(block >> max(length - MARKER_BITS - CHECKSUM_BITS, 0), CHECKSUM_BITS)
    stream = (block << MARKER_BITS | END) << CHECKSUM_BITS | checksum
    length += MARKER_BITS + CHECKSUM_BITS
    try:
        return bz2.decompress(HEADER + (stream << -length % 8).to_bytes(-(-length // 8)))
    except ValueError as error:
        raise EOFError(error) from None


def _low(number: int, bits: int) -> int:
    return number & (1 << bits) - 1
