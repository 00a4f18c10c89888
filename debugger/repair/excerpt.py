"""Some lines of a run's input, written as files that can stand in for it."""

import gzip
import itertools
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from ...analyzer.search.records import Records
from ...analyzer.steps import Split
from ..dataflow.protocol import Dataflow

_COMPRESSED = (".gz", ".bz2", ".xz", ".lz4", ".zst", ".deflate")


def reads_text(dataflow: Dataflow) -> bool:
    """Returns whether its files are all read as plain lines, so that an excerpt can be written."""
    readings = dataflow.readings.values()
    return any(each.files for each in readings) and not any(each.parses for each in readings)


def text_files(dataflow: Dataflow) -> dict[int, Sequence[Split]]:
    """Returns the splits of each source that is read as plain lines."""
    readings = dataflow.readings.items()
    return {step: each.files for step, each in readings if each.files and not each.parses}


def with_headers(dataflow: Dataflow, inputs: Records) -> Records:
    """Returns the inputs, and the first line of each file."""
    firsts = (
        (step, partition, 0)
        for step, splits in text_files(dataflow).items()
        for partition, split in enumerate(splits)
        if not split.start
    )
    return inputs | (Records.of(*firsts) & dataflow.inputs())


def write_excerpt(
    dataflow: Dataflow, inputs: Records, folder: Path, partitioned: bool
) -> dict[str, str]:
    """Returns the stand-ins, one for each text file that the dataflow reads.

    If `partitioned`, each is a folder with a gzip file for each partition: Spark never splits one.
    """
    splits = text_files(dataflow)
    read = (split for step in dataflow.inputs().steps for split in splits.get(step, ()))
    files: dict[str, dict[int, tuple[int, str]]] = {split.url: {} for split in read}
    for (step, partition, _), each in dataflow.describe(inputs.at(*splits)).items():
        split = splits[step][partition]
        files[split.url][each.line] = split.start, each.text
    stand_ins: dict[str, str] = {}
    folder.mkdir(parents=True, exist_ok=True)
    for url, lines in files.items():
        name = Path(url).stem if url.endswith(_COMPRESSED) else Path(url).name
        names = (f"{number}-{name}" if number > 1 else name for number in itertools.count(1))
        path = next(folder / each for each in names if not (folder / each).exists())
        parts: dict[int, list[str]] = defaultdict(list)
        for _, (start, text) in sorted(lines.items()):
            parts[start if partitioned else 0].append(f"{text}\n")
        if partitioned and parts:
            path.mkdir()
            for number, part in enumerate(parts.values()):
                data = gzip.compress("".join(part).encode(), mtime=0)
                (path / f"part-{number:05}.gz").write_bytes(data)
        else:
            path.write_bytes("".join(parts[0]).encode())
        stand_ins[url] = str(path)
    return stand_ins
