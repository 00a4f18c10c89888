"""An edited job with reuse, beside the same job under --no-reuse."""

import os
import re
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import corpus
from bigdebug.runner.store.store import Store

from ..harness import (
    CORES,
    Failed,
    Settings,
    against,
    bigdebug_command,
    note,
    prepared,
    process,
    table,
)

LINES = 10_000_000
JOB = """
import hashlib, sys, time
from operator import add
from pyspark import SparkContext

def minutes(time):
    hour, minute = time.split(":")
    return 60 * int(hour) + int(minute)

sc = SparkContext("local[2]")
sc.parallelize([time.time()] * 2).count()  # the workers have done their imports
lines = sc.textFile(sys.argv[1])
started = time.perf_counter()
result = lines{calls}.collect()
print(time.perf_counter() - started, hashlib.md5(repr(result).encode()).hexdigest())
"""
WORDS = ".flatMap(lambda line: line.split())%s.map(lambda word: (word, 1)).reduceByKey(add)"
FIELDS = ".map(lambda line: line.split(','))"
PAIRS = FIELDS + ".map(lambda f: (f[1], minutes(f[4]) - minutes(f[2])))"
FLIGHTS = FIELDS + ".map(lambda f: (f[0], (minutes(f[4]) - minutes(f[2])) / 60))"
SUM = ".reduceByKey(add)"
HOURS = FLIGHTS + "%s" + SUM
NOT_SEATTLE = ".filter(lambda pair: pair[0] != 'SEA')"
CITIES = ".join(sc.parallelize([('SEA', 'Seattle'), ('BOS', 'Boston')]))"


@dataclass(frozen=True)
class Edit:
    name: str
    calls: str  # with %s where the edit goes
    inserted: str
    target: float
    subject: str = "flights"
    scale: float = 1
    change: Callable[[bytes], bytes] | None = None  # of the input


def appended(text: bytes) -> bytes:
    return text + text[: text.index(b"\n", len(text) // 100) + 1]


def corrected(text: bytes) -> bytes:
    """With ten lines changed, ten inserted and ten deleted, evenly spread."""
    ends = [text.index(b"\n", len(text) * at // 31) + 1 for at in range(1, 31)]
    pieces = [text[: ends[0]]]
    for at, (start, stop) in enumerate(pairwise([*ends, len(text)])):
        line, _, rest = text[start:stop].partition(b"\n")
        pieces += [[b"Z", line, b"\n"], [line, b"\n"] * 2, []][at % 3] + [rest]
    return b"".join(pieces)


def renamed(ending: bytes, text: bytes) -> bytes:
    """With another ending to each flight number that ends in 00."""
    return re.sub(rb"(\n\w+)00,", rb"\1%s," % ending, text)


SUFFIX = ".map(lambda word: word + '_x')"
EDITS = [
    Edit("A suffix on each word", WORDS, SUFFIX, 30, "word_count", 0.4),
    Edit("A suffix on each word", WORDS, SUFFIX, 300, "word_count", 4),
    Edit(
        "A filter, past a filter and a map",
        PAIRS + "%s.filter(lambda pair: pair[1] == 325).map(lambda pair: (pair[1], pair[0]))",
        NOT_SEATTLE,
        20,
    ),
    Edit("A key filter, past an aggregation", PAIRS + "%s" + SUM, NOT_SEATTLE, 20),
    Edit(
        "A key filter, past a grouping", PAIRS + "%s.groupByKey().mapValues(max)", NOT_SEATTLE, 20
    ),
    Edit(
        "A key filter, past a join",
        PAIRS + "%s" + CITIES + ".mapValues(lambda both: both[0])" + SUM,
        NOT_SEATTLE,
        20,
    ),
    Edit("A key map that merges keys", PAIRS + "%s" + SUM, ".map(lambda p: (p[0][0], p[1]))", 20),
    Edit("A value map, past a sum", PAIRS + "%s" + SUM, ".mapValues(lambda v: v * 60)", 20),
    Edit(
        "A delta on 1% of the keys",
        "%s" + FLIGHTS + SUM,
        ".filter(lambda line: line[4:6] != '00')",
        5,
    ),
    Edit("1% more lines", HOURS, "", 5, change=appended),
    Edit("1% more lines of a small file, ints", WORDS, "", 5, "word_count", 0.1, appended),
    Edit("1% more lines of a small file, floats", HOURS, "", 5, "flights", 0.2, appended),
    Edit("30 lines corrected, ints", WORDS, "", 5, "word_count", 0.4, corrected),
    Edit("30 lines corrected, floats", HOURS, "", 5, change=corrected),
    Edit("The lines of 1% of the keys changed", HOURS, "", 5, change=partial(renamed, b"XX")),
    Edit("The lines of 1% of the keys lengthened", HOURS, "", 5, change=partial(renamed, b"XXX")),
    Edit("Nothing to reuse", HOURS, ".mapValues(lambda v: v + 1)", 1 / 1.05),
]


def run(settings: Settings) -> Iterator[str]:
    rows = [
        compare(edit, int((settings.lines or LINES) * edit.scale), settings.repeats)
        for edit in EDITS
        if settings.wants(corpus.subject(edit.subject))
    ]
    headers = ["Edit", "Lines", "Fresh (s)", "Reused (s)", "Speed-up", "Target", "Whole process"]
    yield table("The action's time after an edit", headers, rows)


def compare(edit: Edit, lines: int, repeats: int) -> list[object]:
    note(edit.name)
    [source] = prepared(edit.subject, lines).inputs
    with TemporaryDirectory(prefix="bigdebug-benchmark-") as name:
        folder = Path(name)
        if edit.change:
            source = Path(shutil.copy(source, folder))
        timed(folder, edit.calls % "", source)
        if edit.change:
            source.write_bytes(edit.change(source.read_bytes()))
        calls = edit.calls % edit.inserted
        turns = []
        for turn in range(repeats):
            order = (-1) ** turn  # so that neither way always runs second
            ways = (["--no-reuse"], [])[::order]
            turns.append([timed(folder, calls, source, *way, keep=False) for way in ways][::order])
    if len({digest for turn in turns for _, _, digest in turn}) > 1:
        raise Failed(f"{edit.name}: reuse changed the result")
    fresh, reused = ([median(turn[way][at] for turn in turns) for at in (0, 1)] for way in (0, 1))
    ratio = against(fresh[0] / reused[0], at_least=edit.target)
    row = [edit.name, f"{lines:,}", fresh[0], f"{reused[0]:.3f}", ratio, f"{edit.target:.3g}"]
    return [*row, f"{fresh[1] / reused[1]:.3g}"]


def timed(
    folder: Path, calls: str, source: Path, *options: str, keep: bool = True
) -> tuple[float, float, str]:
    """The action's seconds, the process's, and a digest of the result."""
    (folder / "job.py").write_text(JOB.replace("{calls}", calls))
    command = bigdebug_command(
        "run", "--workers", str(CORES), *options, "job.py", os.fspath(source)
    )
    whole, printed = process(command, folder)
    if not keep:  # so that every trial has only the unedited run to draw on
        store = Store(folder / ".bigdebug")
        store.remove(store.latest())
    action, digest = printed.split()
    return float(action), whole, digest
