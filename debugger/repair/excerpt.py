"""Some lines of a run's input, written as files that can stand in for it."""

import gzip
import itertools
from collections import defaultdict
from pathlib import Path

from ...analyzer.search.records import Records
from ...runner.stored import StoredRun
from ..dataflow.rdd.flow import RddDataflow

_COMPRESSED = (".gz", ".bz2", ".xz", ".lz4", ".zst", ".deflate")


def with_headers(run: StoredRun, inputs: Records, everything: Records) -> Records:
    """The inputs, and the first line of each file."""
    firsts = Records.of(
        *(
            (step, partition, 0)
            for step in everything.steps
            for partition, split in enumerate(run.record.steps[step].splits)
            if not split.start
        )
    )
    return inputs | (firsts & everything)


def write_excerpt(
    dataflow: RddDataflow, inputs: Records, folder: Path, partitioned: bool
) -> dict[str, str]:
    """Returns the stand-ins, one for each text file that the dataflow reads.

    If `partitioned`, each is a folder with a gzip file for each partition: Spark never splits one.
    """
    files: dict[str, dict[int, tuple[int, str]]] = defaultdict(dict)
    run = dataflow.run
    for step in dataflow.inputs().steps:
        files |= {each.url: files[each.url] for each in run.record.steps[step].splits}
    for (step, partition, _), _, line, text in run.tracer.lines(dataflow.stage, inputs):
        split = run.record.steps[step].splits[partition]
        files[split.url][line] = split.start, text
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
