"""Writes part files, and reads the files that are not read by the line."""

import contextlib
import io
import os
import pickle
import struct
import uuid
from collections.abc import Callable, Iterator
from typing import IO, Any

from ....analyzer.errors import Refusal
from ....analyzer.steps import Split
from ...effects.paths import as_given
from ...inputs import decode, read_whole
from ...inputs.files import file_system, open_raw
from ...stages.blocks import batched, pack

Writer = Callable[[Iterator[Any]], Iterator[bytes]]

# A pickle file is a Hadoop sequence file whose values are Java arrays of pickled batches.
_HEADER = (
    b"SEQ\x06\x21org.apache.hadoop.io.NullWritable\x22org.apache.hadoop.io.BytesWritable" + bytes(6)
)
_MARKER = 16  # bytes, after the header and after each length of -1
_ARRAYS = bytes.fromhex("aced0005757200035b5b424bfd19156767db370200007870")
_FIRST_ARRAY = bytes.fromhex("757200025b42acf317f8060854e00200007870")
_LATER_ARRAY = bytes.fromhex("7571007e0002")


class WholeFile(Split):
    """A file as an input record, shown by its name."""

    def __repr__(self) -> str:
        return self.name


def attempt(staging: str, suffix: str, write: Writer, _: int, records: Iterator[Any]) -> str:
    """Writes a part under a name of its own, which no other attempt at the task shares."""
    url = f"{staging}/{uuid.uuid4().hex}"
    compression = {"": None, ".gz": "gzip", ".bz2": "bz2"}[suffix]
    with _writing(staging):
        stream = file_system(url).open(url, "wb", compression=compression)
    try:
        for data in write(records):  # an OSError from here is the user's own
            with _writing(staging):
                stream.write(data)
    finally:
        with _writing(staging):
            stream.close()
    return url


def write_lines(records: Iterator[Any]) -> Iterator[bytes]:
    lines = (decode(each) if isinstance(each, bytes) else str(each) for each in records)
    return (("\n".join(batch) + "\n").encode() for batch in batched(lines))


def write_pickles(batch_size: int, records: Iterator[Any]) -> Iterator[bytes]:
    yield _HEADER + os.urandom(_MARKER)
    for pickled in map(pack, batched(records, batch_size)):
        value = _ARRAYS + _int(1) + _FIRST_ARRAY + _int(len(pickled)) + pickled
        yield _int(len(value) + 4) + _int(0) + _int(len(value)) + value


def read_pickles(file: Split) -> Iterator[Any]:
    with open_raw(file.url) as stream:
        if stream.read(len(_HEADER)) != _HEADER:
            raise Refusal(f"{file.name} is not an uncompressed file of saveAsPickleFile's.")
        stream.read(_MARKER)
        while stream.tell() < file.size:
            if (length := _read_int(stream)) < 0:
                stream.read(_MARKER)
                continue
            value = io.BytesIO(stream.read(4 + length)[8 + len(_ARRAYS) :])
            for index in range(_read_int(value)):
                value.read(len(_LATER_ARRAY if index else _FIRST_ARRAY))
                yield from pickle.loads(value.read(_read_int(value)))


def read_text(unicode: bool, file: Split) -> tuple[str, str] | tuple[bytes, bytes]:
    name, text = _hadoop_name(file), decode(read_whole(file))
    return (name, text) if unicode else (name.encode(), text.encode())


def read_bytes(file: Split) -> tuple[str, bytes]:
    with open_raw(file.url) as stream:
        return _hadoop_name(file), stream.read()


def read_records(length: int, file: Split) -> Iterator[bytes]:
    with open_raw(file.url) as stream:
        while record := stream.read(length):
            if len(record) < length:
                raise EOFError(f"{file.name} ends in a partial record")
            yield record


def _hadoop_name(file: Split) -> str:
    url = as_given(file.url)
    return url if "://" in url else f"file:{url}"


def _int(number: int) -> bytes:
    return struct.pack(">i", number)


def _read_int(stream: IO[bytes]) -> int:
    return int(struct.unpack(">i", stream.read(4))[0])


@contextlib.contextmanager
def _writing(staging: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        folder = os.path.dirname(staging)
        raise Refusal(f"Cannot write in {folder}: {error.strerror or error}.") from None
