"""How long the verification of a repair takes beside an RDD job with many outputs."""

import json
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from ..harness import Failed, Settings, against, bigdebug_command, process, table

LINES = 4_000_000
LINES_A_KEY = 4
JOB = """\
from pyspark import SparkContext

def hours(line):
    driver, start, stop = line.split(",")
    hours = int(stop) - int(start)
    if hours < 0:
        hours = hours - 24
    return driver, hours

shifts = SparkContext().textFile("shifts.csv").map(hours)
shifts.reduceByKey(lambda a, b: a + b).saveAsTextFile("totals")
"""


def run(settings: Settings) -> Iterator[str]:
    lines = settings.lines or LINES
    with TemporaryDirectory(prefix="bigdebug-benchmark-") as scratch:
        Path(scratch, "job.py").write_text(JOB)
        with Path(scratch, "shifts.csv").open("w") as file:
            file.writelines(shift(number, lines) for number in range(lines))
        runs = [seconds(Path(scratch), number) for number in range(settings.repeats)]
    job, verifying = (median(each[name] for each in runs) for name in ("job", "verification"))
    ratio = against(median(each["verification"] / each["job"] for each in runs), at_most=1.5)
    headers = ["Job (s)", "Verification (s)", "Ratio (target 1.5)"]
    yield table(
        f"An RDD job with {lines // LINES_A_KEY:,} keys", headers, [[job, verifying, ratio]]
    )


def shift(number: int, lines: int) -> str:
    """Ten shifts go past midnight."""
    start, stop = (
        (23, 1) if number % (lines // 10) == 7 else (number % 20, number % 20 + number % 3)
    )
    return f"d{number % (lines // LINES_A_KEY)},{start},{stop}\n"


def seconds(folder: Path, number: int) -> dict[str, float]:
    words = "--test", "value >= 0", "--store", f"store-{number}", "--json", "-", "job.py"
    report = json.loads(process(bigdebug_command("debug", *words), folder, (1,))[1])
    if not any(each["verified"] for each in report["findings"][0]["repairs"]):
        raise Failed("it verified no repair")
    return dict(report["seconds"])
