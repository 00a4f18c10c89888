"""What tasks and the driver hand to later tasks, as files that any process can read.

A file holds blocks, then an index sorted by bucket, then a trailer. It is written under a
temporary name and committed by a rename, and one that was cut short has no valid trailer.
Each block has a checksum, and so has the index.
"""

import bisect
import glob
import os
import struct
import uuid
import zlib
from array import array
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

import lz4.block

from ...analyzer.errors import Refusal
from ..encryption import Undecryptable, open_decrypted
from ..stages.stage import Block

MAGIC = b"bdblock2"
TRAILER = struct.Struct("=QQ8s")  # where the index starts, its checksum, MAGIC
FIELDS = 5  # of an entry: bucket, offset, length, whether compressed, checksum
COMPRESSIBLE = range(512, 1 << 30)  # lengths: less does not pay, and lz4 has a limit
WORTHWHILE = 0.875  # the most that compression may leave of a block


class Damaged(Refusal):
    def __init__(self, path: str) -> None:
        super().__init__(path)

    def __str__(self) -> str:
        problem = "is missing or cut short, or fails its checksum"
        return f"The cached file {self.args[0]} {problem}. Run the job again."


def write_blocks(path: str, blocks: Iterable[Block]) -> list[int]:
    """Returns the buckets that got a block. Leaves no file if it fails."""
    return list({bucket for bucket, _ in written(path, blocks)})


def written(path: str, blocks: Iterable[Block]) -> Iterator[Block]:
    """Passes the blocks on as it writes them."""
    entries = []
    offset = 0
    try:
        with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            for bucket, data in blocks:
                stored = _shrink(data)
                file.write(stored)
                entries.append(
                    (bucket, offset, len(stored), stored is not data, zlib.crc32(stored))
                )
                offset += len(stored)
                yield bucket, data
            entries.sort()
            index = array("Q", [field for entry in entries for field in entry])
            file.write(index)
            file.write(TRAILER.pack(offset, zlib.crc32(index), MAGIC))
    except BaseException:
        discard(path)
        raise


def read_blocks(path: str, bucket: int | None = None) -> Iterator[bytes]:
    """Yields the blocks of one bucket, or of all, in the order that they were written."""
    with _open(path) as file:
        index = _index(file, path)
        buckets = index[::FIELDS]
        chosen = range(len(buckets))
        if bucket is not None:
            chosen = range(bisect.bisect_left(buckets, bucket), bisect.bisect(buckets, bucket))
        for entry in chosen:
            data, compressed = _stored(file, path, index, entry)
            yield lz4.block.decompress(data) if compressed else data


def intact_buckets(path: str) -> list[int] | None:
    """Reads the whole file, and returns its buckets, or None if it is missing or damaged."""
    try:
        with _open(path) as file:
            index = _index(file, path)
            for entry in range(len(index) // FIELDS):
                _stored(file, path, index, entry)
            return list(set(index[::FIELDS]))
    except Damaged:
        return None


def discard(path: str) -> None:
    with suppress(FileNotFoundError):
        os.unlink(path)


def _shrink(data: bytes) -> bytes:
    if len(data) not in COMPRESSIBLE:
        return data
    compressed: bytes = lz4.block.compress(data)
    return compressed if len(compressed) <= WORTHWHILE * len(data) else data


def _open(path: str) -> BinaryIO:
    try:
        return open_decrypted(path)
    except (FileNotFoundError, Undecryptable):
        raise Damaged(path) from None


def _index(file: BinaryIO, path: str) -> memoryview:
    end = file.seek(0, os.SEEK_END) - TRAILER.size
    if end >= 0:
        start, checksum, magic = TRAILER.unpack(os.pread(file.fileno(), TRAILER.size, end))
        if magic == MAGIC and start <= end:
            index = os.pread(file.fileno(), end - start, start)
            if zlib.crc32(index) == checksum:
                return memoryview(index).cast("Q")
    raise Damaged(path)


def _stored(file: BinaryIO, path: str, index: memoryview, entry: int) -> tuple[bytes, bool]:
    """Returns a block as it was written, and whether that is compressed."""
    _, offset, length, compressed, checksum = index[entry * FIELDS : (entry + 1) * FIELDS]
    file.seek(offset)
    if zlib.crc32(data := file.read(length)) != checksum:
        raise Damaged(path)
    return data, bool(compressed)


class BlockStore:
    """The block files of one run. Within a folder, a stage's id must always mean the same stage."""

    def __init__(self, folder: Path) -> None:
        self.folder = os.path.abspath(folder)

    def task_path(self, stage: int, partition: int) -> str:
        return f"{self.folder}/task-{stage}-{partition}"

    def given_path(self, step: int, partition: int | None = None) -> str:
        """Returns the driver's one file for all partitions, or a task's file for its own."""
        return f"{self.folder}/given-{step}" + ("" if partition is None else f"-{partition}")

    def shared_path(self, key: int) -> str:
        return f"{self.folder}/shared-{key}"

    def buckets(self, stage: int, partition: int) -> list[int] | None:
        """Returns the buckets that the task wrote to, or None if it has no whole file."""
        return intact_buckets(self.task_path(stage, partition))

    def read(self, stage: int, partition: int, bucket: int = 0) -> Iterator[bytes]:
        return read_blocks(self.task_path(stage, partition), bucket)

    def given(self, step: int, partition: int) -> Iterator[bytes]:
        own = self.given_path(step, partition)
        return read_blocks(own if os.path.exists(own) else self.given_path(step), partition)

    def shared_keys(self) -> list[int]:
        names = glob.glob("shared-*[0-9]", root_dir=self.folder)
        return sorted(int(name.removeprefix("shared-")) for name in names)

    def put(self, path: str, blocks: Iterable[Block]) -> None:
        draft = f"{path}.{uuid.uuid4().hex}.tmp"
        write_blocks(draft, blocks)
        os.replace(draft, path)

    def shared(self, key: int) -> bytes:
        return b"".join(read_blocks(self.shared_path(key)))
