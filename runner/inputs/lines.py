"""The lines of a split. A line ends at LF, CRLF or a lone CR, as in Hadoop and in editors."""

import codecs
import contextlib
import dataclasses
import io
import re
import sys
import zlib
from collections.abc import Iterator
from typing import IO, TYPE_CHECKING, Any, cast

from ...analyzer.errors import Refusal
from ...analyzer.steps import Split
from .bzip import BlockReader
from .files import extension, open_raw

if TYPE_CHECKING:
    from numpy.typing import NDArray

BATCH_BYTES = 64 << 10
SPARSE = 4  # below one line in this many, finding the lines is quicker than decoding them all

_LINE_END = re.compile(rb"\r\n?|\n")
_SURROGATE = re.compile(rb"\xed[\xa0-\xbf][\x80-\xbf]?")


def read_split(split: Split, unicode: bool = True) -> Iterator[tuple[int, list[Any]]]:
    """Batches of lines, each with the offset at which `read_lines` will find it again."""
    for offset, data in _batches(split):
        if lines := _lines(data, offset):
            yield offset, lines if unicode else [line.encode() for line in lines]


def read_bytes(split: Split) -> Iterator[bytes]:
    """Batches of the same lines, undecoded, and each ending in LF."""
    for offset, data in _batches(split):
        if data := data if offset else data.removeprefix(codecs.BOM_UTF8):
            if b"\r" in data:
                data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
            yield data if data.endswith(b"\n") else data + b"\n"


def read_lines(
    split: Split, offsets: "NDArray[Any]", counts: "NDArray[Any]", positions: "NDArray[Any]"
) -> Iterator[str]:
    """Yields the lines at these sorted positions, given each batch's offset and number of lines."""
    import numpy as np

    positions = np.asarray(positions, np.int64)
    firsts = np.concatenate(([0], np.cumsum(counts, dtype=np.int64)))
    bounds = np.searchsorted(positions, firsts)
    if bounds[-1] < len(positions):
        raise IndexError(f"this part of {split.name} has only {firsts[-1]} lines")
    with _opened(split) as stream:
        for batch in np.flatnonzero(np.diff(bounds)).tolist():
            wanted = positions[bounds[batch] : bounds[batch + 1]] - firsts[batch]
            offset = int(offsets[batch])
            stream.seek(offset)
            if batch + 1 < len(offsets):
                data = stream.read(int(offsets[batch + 1]) - offset)
            else:
                data = _at_least(stream, int(wanted[-1]) + 1)
            if offset and len(wanted) * SPARSE < counts[batch]:
                yield from _pick(data, wanted)
            else:
                yield from map(_lines(data, offset).__getitem__, wanted.tolist())


def lines_before(split: Split) -> int:
    """Returns how many lines of the file the splits before this one hold. It reads them all."""
    if not split.start:
        return 0
    earlier = dataclasses.replace(split, start=0, end=split.start)
    return sum(_count(data) for _, data in _batches(earlier))


def read_whole(file: Split) -> bytes:
    """Returns a file's bytes, decompressed."""
    with _opened(file) as stream:
        return stream.read()


def decode(data: bytes) -> str:
    """Decodes UTF-8 as Java does: an encoded surrogate is one bad character, not three."""
    try:
        return data.decode()
    except UnicodeDecodeError:
        return _SURROGATE.sub("\ufffd".encode(), data).decode(errors="replace")


def _lines(data: bytes, offset: int) -> list[str]:
    if not offset:
        data = data.removeprefix(codecs.BOM_UTF8)
    text = decode(data)
    if "\r" in text:
        text = io.IncrementalNewlineDecoder(None, translate=True).decode(text, final=True)
    lines = text.split("\n")
    if not lines[-1]:
        lines.pop()
    return lines


def _pick(data: bytes, wanted: "NDArray[Any]") -> list[str]:
    import numpy as np

    codes = np.frombuffer(data, np.uint8)
    ends = codes == ord("\n")
    if b"\r" in data:
        ends |= (codes == ord("\r")) & np.append(~ends[1:], True)
    edges = np.concatenate(([-1], np.flatnonzero(ends), [len(data)]))
    spans = zip((edges[wanted] + 1).tolist(), edges[wanted + 1].tolist(), strict=True)
    return decode(b"\n".join([data[a:b] for a, b in spans])).replace("\r", "").split("\n")


def _count(data: bytes) -> int:
    ends = data.count(b"\n")
    if b"\r" in data:
        ends += data.count(b"\r") - data.count(b"\r\n")
    return ends + (not data.endswith((b"\n", b"\r")))


def _batches(split: Split) -> Iterator[tuple[int, bytes]]:
    """Yields the split's own lines, undecoded."""
    with _opened(split) as stream:
        offset = 0 if isinstance(stream, BlockReader) else stream.seek(split.start)
        last = split.end if split.end < split.size else sys.maxsize  # where its last line may start
        borrowed = split.start > 0  # the line under way belongs to the split before
        for data in _whole_lines(stream):
            if isinstance(stream, BlockReader):
                last = stream.owned
            if borrowed:
                skipped = _end_of_line(data, 0)
                offset, data, borrowed = offset + skipped, data[skipped:], False
            if offset > last:
                return
            if offset + len(data) > last:
                yield offset, data[: _end_of_line(data, last - offset)]
                return
            if data:
                yield offset, data
            offset += len(data)


def _end_of_line(data: bytes, start: int) -> int:
    found = _LINE_END.search(data, start)
    return found.end() if found else len(data)


def _whole_lines(stream: IO[bytes]) -> Iterator[bytes]:
    pending: list[bytes | memoryview] = []
    while data := stream.read(BATCH_BYTES):
        # A CR at the very end may be half of a CRLF.
        if cut := data.rfind(b"\n") + 1 or data.rfind(b"\r", 0, -1) + 1:
            yield b"".join([*pending, memoryview(data)[:cut]])
            pending.clear()
        pending.append(data[cut:])
    if rest := b"".join(pending):
        yield rest


def _at_least(stream: IO[bytes], lines: int) -> bytes:
    pieces = []
    for data in _whole_lines(stream):
        pieces.append(data)
        if (lines := lines - _count(data)) <= 0:
            break
    return b"".join(pieces)


@contextlib.contextmanager
def _opened(split: Split) -> Iterator[IO[bytes]]:
    try:
        with open_raw(split.url) as raw:
            match extension(split):
                case ".gz":
                    import gzip

                    yield cast(IO[bytes], gzip.GzipFile(fileobj=raw, mode="rb"))
                case ".bz2":
                    yield cast(IO[bytes], BlockReader(raw, split.start, split.end))
                case _:
                    yield raw
    except (OSError, EOFError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise Refusal(f"Cannot read the input {split.name}: {reason}.") from None
