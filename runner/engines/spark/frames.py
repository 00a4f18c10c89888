"""Blocks as the byte arrays that Spark moves and caches, each with a label in front."""

import os
import struct
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

_LABEL = struct.Struct(">iiiq")
_KEY = struct.Struct(">q")
REPORT = -1  # the number of the frame that ends a partition, and holds its task's report
HELD = 64 << 20  # bytes of a task's input that stay in memory while it is put in order


class Label(NamedTuple):
    origin: int  # the stage that wrote the block, or `~step` for a `Given` step
    partition: int  # for a `Route`'s blocks, the bucket
    sender: int
    number: int


def framed(label: Label, data: bytes) -> bytes:
    return _LABEL.pack(*label) + data


def label_of(frame: bytes) -> Label:
    return Label(*_LABEL.unpack_from(frame))


def data_of(frame: bytes) -> bytes:
    return frame[_LABEL.size :]


def numbered(origin: int, partition: int, blocks: Iterable[bytes]) -> Iterator[bytes]:
    return (framed(Label(origin, partition, 0, at), data) for at, data in enumerate(blocks))


def addressed(target: int, frame: bytes) -> tuple[bytes, bytes]:
    """Returns the target's number and the frame, as PySpark's shuffle takes them."""
    return _KEY.pack(target), frame


def holds_block(frame: bytes) -> bool:
    return bool(frame) and label_of(frame).number != REPORT  # empty frames are padding


class Sorted:
    """A task's whole input, which Spark delivers in any order, put in the order of its senders."""

    def __init__(self, frames: Iterable[bytes]) -> None:
        self._file = tempfile.SpooledTemporaryFile(HELD, dir=scratch_folder())  # noqa: SIM115
        self._places: dict[tuple[int, int], list[tuple[int, ...]]] = defaultdict(list)
        for frame in filter(holds_block, frames):
            origin, partition, *order = label_of(frame)
            offset = self._file.tell()
            length = self._file.write(memoryview(frame)[_LABEL.size :])
            self._places[origin, partition].append((*order, offset, length))

    def blocks(self, origin: int, partition: int) -> Iterator[bytes]:
        for *_, offset, length in sorted(self._places[origin, partition]):
            self._file.seek(offset)
            yield self._file.read(length)

    def close(self) -> None:
        self._file.close()


def scratch_folder() -> str | None:
    """Returns where the cluster wants tasks to spill."""
    return next(filter(os.path.isdir, os.environ.get("SPARK_LOCAL_DIRS", "").split(",")), None)
