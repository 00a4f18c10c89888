"""Our run with lineage on real Spark, beside the untouched script on the same Spark."""

import io
import os
import time
from collections.abc import Iterator
from contextlib import chdir, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean
from typing import Any
from unittest.mock import patch

import corpus
from bigdebug.analyzer.search.records import Records
from bigdebug.debugger.launch import launch
from bigdebug.debugger.options import Options
from bigdebug.runner.lineage.compact import Compact
from bigdebug.runner.store.folder import RunFolder
from bigdebug.runner.store.tracer import Tracer
from corpus import Variant
from corpus.running import SPARK_ENVIRONMENT, run_script, stop_spark

from ..harness import (
    CORES,
    Failed,
    Settings,
    against,
    medians,
    note,
    peak_memory,
    prepared,
    scratch,
    table,
)
from .engine import DIVISORS

LINES = 2_000_000
MASTER = f"local[{CORES}]"
ENVIRONMENT = SPARK_ENVIRONMENT | {
    "PYSPARK_SUBMIT_ARGS": f"--master {MASTER} --conf spark.ui.enabled=false "
    "--conf spark.ui.showConsoleProgress=false --conf spark.log.level=ERROR pyspark-shell"
}
TERABYTE = 10**12


@dataclass(frozen=True)
class Costs:
    """For each line of input."""

    input_bytes: float
    lineage_bytes: float
    trace_seconds: float  # on one core, to walk one output's lineage back through every task
    traced: float  # the share of the lines that the trace reached


def run(settings: Settings) -> Iterator[str]:
    lines = settings.lines or LINES
    names = [name for name in DIVISORS if settings.wants(corpus.subject(name))]
    if "flights" in names:
        yield driver_memory(lines)
    stop_spark()
    times: dict[str, tuple[float, float, bool]] = {}
    costs: dict[str, Costs] = {}
    with patch.dict(os.environ, ENVIRONMENT):
        for name in names:
            note(name)
            variant = prepared(name, max(1, lines // DIVISORS[name]))
            if not times:
                untouched(prepared(name, max(1, variant.lines // 10)))  # warms the JVM
            times[name], costs[name] = compare(variant, settings.repeats)
    if names:
        yield speed_table(times)
        yield cost_table({name: each for name, each in costs.items() if DIVISORS[name] == 1})


def untouched(variant: Variant) -> tuple[float, str]:
    """The script's seconds, less the start of its context, which `seconds.job` leaves out too."""
    from pyspark import SparkContext

    starting, start = [], SparkContext.__init__

    def timed(*arguments: Any, **keywords: Any) -> None:
        began = time.perf_counter()
        start(*arguments, **keywords)
        starting.append(time.perf_counter() - began)

    with scratch(variant), patch.object(SparkContext, "__init__", timed):
        started = time.perf_counter()
        printed = run_script(variant)
        seconds = time.perf_counter() - started - sum(starting)
    if SparkContext._active_spark_context:
        SparkContext._active_spark_context.stop()
    return seconds, printed


def compare(variant: Variant, repeats: int) -> tuple[tuple[float, float, bool], Costs]:
    """Every run has a new context, and so new Python workers, in the one JVM."""
    results: set[int] = set()
    costs: list[Costs] = []

    def remember(printed: str) -> None:
        saved = [path.read_text() for path in sorted(variant.output.glob("part-*"))]
        results.add(hash((printed, *saved)))

    def theirs() -> float:
        seconds, printed = untouched(variant)
        remember(printed)
        return seconds

    def ours() -> float:
        with scratch(variant) as folder, chdir(folder), redirect_stdout(io.StringIO()) as printed:
            options = Options(master=MASTER, reuse=False)
            stored = launch(variant.command[0], variant.command[1:], options)
            if stored.record.status:
                raise Failed(f"exit {stored.record.status}")
            remember(printed.getvalue())
            if not costs:
                costs.append(costs_of(stored, variant))
        return stored.record.seconds

    seconds = medians({"theirs": theirs, "ours": ours}, repeats)
    return (seconds["theirs"], seconds["ours"], len(results) == 1), costs[0]


def costs_of(stored: RunFolder, variant: Variant) -> Costs:
    record = stored.record
    action = record.actions[-1]
    lines = sum(sum(step.counts.values()) for step in record.steps if step.splits)
    tracer = Tracer(record, stored.lineage)
    tracer.holder = Compact
    first = [(action.step, partition, 0) for partition, size in action.sizes.items() if size][:1]
    started = time.process_time()
    traced = len(tracer.backward(action.stage, Records.of(*first)).inputs)
    seconds = time.process_time() - started
    sizes = (variant.inputs, Path(stored.lineage).iterdir())
    read, kept = (sum(path.stat().st_size for path in paths) for paths in sizes)
    return Costs(read / lines, kept / lines, seconds / lines, traced / lines)


def speed_table(times: dict[str, tuple[float, float, bool]]) -> str:
    rows: list[list[object]] = [
        [name, theirs, ours, against(ours / theirs, at_most=1.10), "yes" if same else "NO"]
        for name, (theirs, ours, same) in times.items()
    ]
    mean = geometric_mean(ours / theirs for theirs, ours, _ in times.values())
    rows.append(["geometric mean", "", "", against(mean, at_most=1.10), ""])
    headers = ["Job", "Untouched (s)", "bigdebug (s)", "Ratio (target 1.10)", "Same output"]
    return table(f"On Spark {MASTER}, with lineage stored", headers, rows)


def cost_table(costs: dict[str, Costs]) -> str:
    rows = [
        [
            name,
            each.input_bytes,
            f"{each.lineage_bytes:.3g}",
            f"{each.trace_seconds * 1e9:.3g}",
            f"{each.traced:.2%}",
            f"{TERABYTE / each.input_bytes * each.lineage_bytes / 1e9:.3g}",
            f"{TERABYTE / each.input_bytes * each.trace_seconds:.3g}",
        ]
        for name, each in costs.items()
    ]
    headers = ["Job", "Bytes a line", "Lineage, bytes a line", "Trace, ns a line", "Lines traced"]
    headers += ["1 TB: lineage (GB, estimate)", "1 TB: trace (core-seconds, estimate)"]
    return table("Lineage and the backward trace of one output", headers, rows)


def driver_memory(lines: int) -> str:
    note("driver memory")
    variants = [prepared("flights", max(1, lines // 10)), prepared("flights", lines)]
    options = "--master", MASTER, "--no-reuse"
    small, large = (peak_memory(each, *options, of="driver") / 2**20 for each in variants)
    headers = ["", *(f"{variant.lines:,} lines" for variant in variants), "Ratio"]
    row = ["The Python driver's peak memory (MiB)", small, large, large / small]
    return table("Ten times the input on Spark: flights", headers, [row])
