"""The embedded engine beside warm PySpark and beside the job's functions alone."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import geometric_mean

import corpus
from corpus import Variant

from ..functions_alone import functions_alone
from ..harness import (
    CORES,
    Run,
    Settings,
    against,
    bigdebug,
    medians,
    note,
    on_warm_spark,
    peak_memory,
    prepared,
    process,
    scratch,
    table,
)

LINES = 4_000_000
# An iterative job passes over its input many times, so it gets a fraction of the lines.
DIVISORS = {
    "grep": 1,
    "word_count": 1,
    "flights": 1,
    "snowfall": 1,
    "orders": 1,
    "pagerank": 20,
    "kmeans": 20,
}
AGGREGATIONS = ("word_count", "flights", "snowfall")
LOCAL = ("--engine", "local", "--workers", str(CORES), "--no-reuse")


@dataclass(frozen=True)
class Job:
    name: str
    lines: int
    spark: float
    on: float
    off: float
    alone: float
    bytes_a_record: float | None
    same_output: bool

    @property
    def bound_by_functions(self) -> bool:
        return self.alone > self.spark / 2


def run(settings: Settings) -> Iterator[str]:
    lines = settings.lines or LINES
    if settings.wants(corpus.subject("flights")):
        yield small_job(settings.repeats)
        yield scaling(lines, settings.repeats)
    jobs = [
        compare(name, max(1, lines // divisor), settings.repeats)
        for name, divisor in DIVISORS.items()
        if settings.wants(corpus.subject(name))
    ]
    if jobs:
        yield speed_table(jobs)
        yield lineage_table(jobs)


def ours(variant: Variant, *options: str) -> Run:
    return bigdebug("run", variant, *LOCAL, *options)


def job_seconds(finished: Run) -> float:
    return float(finished.report["seconds"]["job"])


def compare(name: str, lines: int, repeats: int) -> Job:
    note(name)
    variant = prepared(name, lines)
    warm_up = prepared(name, max(1, lines // 40))
    on_warm_spark(warm_up)
    ours(warm_up)
    results: set[int] = set()
    lineage_bytes: list[int] = []

    def remember(printed: str) -> None:
        saved = [path.read_text() for path in sorted(variant.output.glob("part-*"))]
        results.add(hash((printed, *saved)))

    def spark() -> float:
        seconds, printed = on_warm_spark(variant)
        remember(printed)
        return seconds

    def embedded(*options: str) -> float:
        finished = ours(variant, *options)
        remember(finished.printed)
        lineage_bytes.append(finished.lineage_bytes)
        return job_seconds(finished)

    trials = {"spark": spark, "on": embedded, "off": lambda: embedded("--no-lineage")}
    seconds = medians(trials, repeats)
    work = functions_alone(name, lines)
    size = max(lineage_bytes) / work.shuffled if work.shuffled else None
    return Job(
        name,
        lines,
        **seconds,
        alone=work.seconds,
        bytes_a_record=size,
        same_output=len(results) == 1,
    )


def speed_table(jobs: list[Job]) -> str:
    rows: list[list[object]] = [
        [
            job.name,
            f"{job.lines:,}",
            job.spark,
            job.on,
            job.alone,
            against(job.spark / job.on, at_least=None if job.bound_by_functions else 2.5),
            against(job.on / job.alone, at_most=1.15 if job.bound_by_functions else None),
            "yes" if job.same_output else "NO",
        ]
        for job in jobs
    ]
    if ratios := [job.spark / job.on for job in jobs if not job.bound_by_functions]:
        mean = against(geometric_mean(ratios), at_least=4)
        rows.append([f"geometric mean of {len(ratios)}", "", "", "", "", mean, "", ""])
    headers = ["Job", "Lines", "PySpark (s)", "bigdebug (s)", "Functions alone (s)"]
    headers += ["PySpark / bigdebug", "bigdebug / functions", "Same output"]
    return table("Beside warm PySpark, with lineage stored", headers, rows) + (
        "\n\nTargets: 2.5 times faster on each job and 4 on the mean. A job whose functions take "
        "over half of PySpark's time stays out of the mean; its target is 1.15 times theirs."
    )


def lineage_table(jobs: list[Job]) -> str:
    rows: list[list[object]] = []
    for job in jobs:
        limit = 4 if job.name in AGGREGATIONS else None
        size = "" if job.bytes_a_record is None else against(job.bytes_a_record, at_most=limit)
        rows.append([job.name, job.on, job.off, against(job.on / job.off, at_most=1.05), size])
    mean = geometric_mean(job.on / job.off for job in jobs)
    rows.append(["geometric mean", "", "", against(mean, at_most=1.05), ""])
    headers = ["Job", "On (s)", "Off (s)", "On / off", "Bytes a shuffled record"]
    return table("The cost of lineage", headers, rows) + (
        "\n\nTargets: 1.05 on each job, and 4 bytes for the aggregations."
    )


def small_job(repeats: int) -> str:
    note("1,000 lines")
    variant = prepared("flights", 1000)
    ours(variant)

    def spark() -> float:
        with scratch(variant) as folder:
            return process([sys.executable, *variant.command], folder)[0]

    seconds = medians({"spark": spark, "ours": lambda: ours(variant).seconds}, repeats)
    row = [
        seconds["spark"],
        seconds["ours"],
        against(seconds["ours"] / seconds["spark"], at_most=0.1),
    ]
    headers = ["PySpark (s)", "bigdebug (s)", "Ratio (target 0.1)"]
    return table("The whole process: flights, 1,000 lines", headers, [row])


def scaling(lines: int, repeats: int) -> str:
    note("scaling")
    small, large = prepared("flights", max(1, lines // 10)), prepared("flights", lines)
    memory = [peak_memory(variant, *LOCAL, of="worker") / 2**20 for variant in (small, large)]
    trials = {"small": lambda: job_seconds(ours(small)), "large": lambda: job_seconds(ours(large))}
    seconds = list(medians(trials, repeats).values())
    rows: list[list[object]] = [
        ["Seconds (target 11)", *seconds, against(seconds[1] / seconds[0], at_most=11)],
        [
            "A worker's peak memory (MiB)",
            *memory,
            memory[1] / memory[0] if memory[0] else "no worker seen",
        ],
    ]
    headers = ["", f"{small.lines:,} lines", f"{large.lines:,} lines", "Ratio"]
    return table("Ten times the input: flights (reduceByKey)", headers, rows)
