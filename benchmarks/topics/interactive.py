"""What trapping crashes and a watchpoint cost, and how soon a trace and a resumed job answer."""

import operator
import time
from collections.abc import Callable, Iterator
from statistics import median, quantiles

import bigdebug as api

from ..harness import CORES, Failed, Settings, against, bigdebug, prepared, rounds, scratch, table
from .engine import LINES, LOCAL, job_seconds

WATCH = "--watch", "flights", "value < -20"
LAST_STAGE = "    rounded = totals.mapValues(lambda hours: round(hours))\n    for hour, total in "


def run(settings: Settings) -> Iterator[str]:
    lines = settings.lines or LINES
    # A few percent show through the machine's drift only in many short rounds, each a ratio.
    yield overheads(lines // 4, 7 * settings.repeats)
    yield answers(lines, settings.repeats)


def overheads(lines: int, repeats: int) -> str:
    variant = prepared("flights", lines)

    def trial(*options: str) -> Callable[[], float]:
        return lambda: job_seconds(bigdebug("run", variant, *LOCAL, *options))

    trials = {"plain": trial(), "skip": trial("--on-crash", "skip"), "watch": trial(*WATCH)}
    trials["plain"]()  # fills the page cache
    seconds = rounds(trials, repeats)
    rows: list[list[object]] = [["plain run", median(seconds["plain"]), "", "", ""]]
    for name, label, most in [("skip", "--on-crash skip", 1.02), ("watch", "one watchpoint", 1.05)]:
        low, middle, high = quantiles(map(operator.truediv, seconds[name], seconds["plain"]))
        ratio, spread = against(middle, at_most=most), f"{low:.2f} to {high:.2f}"
        rows.append([label, median(seconds[name]), ratio, spread, most])
    headers = ["Run", "Job seconds", "Times a plain run", "Quartiles", "Target"]
    return table(
        f"Trapping and watching: flights, {lines:,} lines, {repeats} rounds", headers, rows
    )


def answers(lines: int, repeats: int) -> str:
    """In a warm process: the run is open and its workers are up, but nothing has been traced."""
    variant = prepared("flights", lines)
    script, *arguments = variant.command
    with scratch(variant) as folder, open(script) as file:
        text = file.read().replace("    for hour, total in ", LAST_STAGE)
        text = text.replace("sorted(totals.collect())", "sorted(rounded.collect())")
        (folder / "job.py").write_text(text)
        options = {"store": folder / "store", "workers": CORES, "reuse": False}
        jobs, traces, resumes = [], [], []
        for turn in range(repeats):
            with api.start(folder / "job.py", *arguments, capture=True, **options).wait() as stored:
                outputs = stored.outputs()
                outputs.page()
                started = time.perf_counter()
                page = outputs[turn % len(outputs)].inputs().page()
                traced = time.perf_counter()
                fixed = stored.breakpoint("totals").resume(lambda hours: round(hours, 1))
                resumed = time.perf_counter()
                if not page.rows or len(fixed) != len(outputs):
                    raise Failed("the trace or the resumed job came back short")
            jobs.append(stored.seconds)
            traces.append(traced - started)
            resumes.append(resumed - traced)
    rows = [
        [
            name,
            f"{median(each):.3f}",
            against(100 * median(each) / median(jobs), at_most=most),
            most,
        ]
        for name, each, most in [
            ("one output, back to its first page of input lines", traces, 5),
            ("resuming after a fix in the last stage", resumes, 10),
        ]
    ]
    title = f"Answers on a stored run: flights, {lines:,} lines, a job of {median(jobs):.2f} s"
    return table(title, ["Question", "Seconds", "Percent of the job", "Target"], rows)
