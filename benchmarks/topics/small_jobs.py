"""The whole `bigdebug debug` beside `python job.py`, on the real bugs that are DataFrame jobs."""

import random
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from corpus.real_bugs import DEVELOPMENT, Case, cases

from ..harness import Settings, against, bigdebug_command, note, process, table

SAMPLE = 15


def run(settings: Settings) -> Iterator[str]:
    """Each is a new process with a new JVM, as a user meets it."""
    every = [
        each for each in cases(DEVELOPMENT) if not settings.cases or each.name in settings.cases
    ]
    random.Random(settings.seed).shuffle(every)
    rows = []
    for case in every:
        if len(rows) < (settings.sample or SAMPLE) and (times := timed(case)):
            rows.append([case.name, *times, times[1] / times[0]])
            note(f"{case.name}: {times[0]:.1f} s and {times[1]:.1f} s")
    if rows:
        plain, debugged, ratio = (median(row[at] for row in rows) for at in (1, 2, 3))
        rows.append(["Median", plain, debugged, against(ratio, at_most=1.5)])
        headers = ["Case", "python job.py (s)", "bigdebug debug (s)", "Ratio (target 1.5)"]
        yield table("Small DataFrame jobs", headers, rows)


def timed(case: Case) -> tuple[float, float] | None:
    """Returns None for a job of RDDs, which needs no JVM."""
    with TemporaryDirectory(prefix="bigdebug-benchmark-") as scratch:
        script = case.write(folder := Path(scratch))
        if "SparkSession" not in script.read_text():
            return None
        commands = [sys.executable], bigdebug_command("debug", *case.oracle)
        plain, debugged = (process([*each, script.name], folder, (0, 1))[0] for each in commands)
        return plain, debugged
