"""The diagnosis of a large DataFrame job: its time beside the job's, and its driver's memory."""

import dataclasses
import json
import os
import pty
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from bigdebug.reports.terminal import SO_FAR
from corpus.running import SPARK_ENVIRONMENT

from ..harness import Failed, Settings, against, bigdebug_command, note, process, table
from ..sales import Sales

ROWS = 20_000_000
CLUSTER = "--master", "local-cluster[2,1,1024]"
MARKS = {"job": b"Diagnosing.", "cause": SO_FAR.encode()}  # what the terminal shows, and when
TWICE = """
import runpy, time
runpy.run_path("job.py")
started = time.perf_counter()
runpy.run_path("job.py")
print(time.perf_counter() - started)
"""


@dataclasses.dataclass
class Diagnosis:
    seconds: dict[str, float] = dataclasses.field(default_factory=dict)  # to each mark, and the end
    memory: dict[str, int] = dataclasses.field(default_factory=dict)  # the peak until then
    is_right: bool = False
    is_verified: bool = False

    @property
    def outcome(self) -> str:
        cause = "the right line" if self.is_right else "A WRONG LINE"
        return cause + ", verified" * self.is_verified


def run(settings: Settings) -> Iterator[str]:
    for name in settings.parts or PARTS:
        yield PARTS[name](settings.lines or ROWS)


def beside_the_job(rows: int) -> str:
    sales = Sales(rows)
    warm = float(process([sys.executable, "-c", TWICE], sales.prepared())[1].split()[-1])
    found = diagnosed(sales)
    cause, end = (found.seconds[each] - found.seconds["job"] for each in ("cause", "end"))
    headers = ["Warm job (s)", "To the cause (s)", "Ratio (target 1)", "To the end (s)"]
    row = [warm, cause, against(cause / warm, at_most=1), end, against(end / warm, at_most=2.5)]
    title = f"After a job of {rows:,} rows with a join, a window and an aggregate"
    return table(title, [*headers, "Ratio (target 2.5)", "Found"], [[*row, found.outcome]])


def memory(rows: int) -> str:
    """On the cluster no repair is looked for, so the end is that of the cause."""
    sizes, lines = (rows // 200, rows // 2), []
    for name, options in {"local[2]": (), CLUSTER[1]: (*CLUSTER, "--no-mutation")}.items():
        few, many = (diagnosed(Sales(each, has_totals=False), *options) for each in sizes)
        for mark in [
            each for each in ("cause", "end") if each in few.memory and each in many.memory
        ]:
            peaks = few.memory[mark] >> 20, many.memory[mark] >> 20
            ratio = against(peaks[1] / peaks[0], at_most=1.2)
            lines.append([name, mark, *peaks, ratio, many.seconds[mark], many.outcome])
    headers = ["Master", "Until the", *(f"{each:,} outputs (MiB)" for each in sizes)]
    headers += ["Ratio (target 1.2)", "Seconds for the more", "Found"]
    return table("The peak memory of the Python driver", headers, lines)


def growth(rows: int) -> str:
    base, lines = Sales(rows // 2000), []
    for name, most in {"rows": rows // 10, "files": 5000, "columns": 1000, "steps": 300}.items():
        few, many = (diagnosed(dataclasses.replace(base, **{name: n})) for n in (most // 10, most))
        times = few.seconds["end"], many.seconds["end"]
        ratio = against(times[1] / times[0], at_most=11)
        lines.append([f"{most:,} {name}", *times, ratio, few.outcome, many.outcome])
    headers = ["Size", "A tenth (s)", "All (s)", "Ratio (target 11)", "Found in a tenth", "In all"]
    return table("The whole command, for ten times as much", headers, lines)


PARTS = {"time": beside_the_job, "memory": memory, "growth": growth}


def diagnosed(sales: Sales, *options: str) -> Diagnosis:
    """Runs the command on a terminal, where it shows each part of the answer when it has it."""
    note(f"{sales} {' '.join(options)}")
    found, (screen, terminal) = Diagnosis(), pty.openpty()
    with TemporaryDirectory(prefix="bigdebug-benchmark-") as scratch:
        findings = Path(scratch, "findings.json")
        words = "--store", f"{scratch}/store", "--json", str(findings), *options, *sales.oracle
        environment = os.environ | SPARK_ENVIRONMENT | {"TERM": "xterm"}
        folder = sales.prepared()
        streams = {"stdin": subprocess.DEVNULL, "stdout": terminal, "stderr": terminal}
        started, peak, shown = time.perf_counter(), 0, bytearray()
        command = bigdebug_command("debug", *words, "job.py")
        driver = psutil.Popen(command, cwd=folder, env=environment, **streams)
        os.close(terminal)
        threading.Thread(target=_copy, args=[screen, shown], daemon=True).start()
        while "end" not in found.seconds:
            time.sleep(0.05)
            peak = max(peak, _resident(driver))
            reached = [name for name, text in MARKS.items() if text in shown]
            for name in {*reached, *["end"] * (driver.poll() is not None)} - found.seconds.keys():
                found.seconds[name], found.memory[name] = time.perf_counter() - started, peak
        if driver.returncode != 1:
            raise Failed(f"exit {driver.returncode}: {shown[-400:].decode(errors='replace')}")
        first = json.loads(findings.read_bytes())["findings"][0]
    found.is_right = [each["line"] for each in first["operations"][:1]] == [sales.faulty_line]
    found.is_verified = any(each["verified"] for each in first["repairs"])
    note(f"  {found}")
    return found


def _copy(screen: int, shown: bytearray) -> None:
    with suppress(OSError), open(screen, "rb", buffering=0) as stream:  # it fails at the end
        while data := stream.read(1 << 16):
            shown += data


def _resident(driver: psutil.Process) -> int:
    with suppress(psutil.Error):
        return int(driver.memory_info().rss)
    return 0
