"""What the topics share: cached input, runs of the product and of Spark, medians and tables."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any, Literal

import psutil
from tabulate import tabulate

import corpus
from corpus import Subject, Variant
from corpus.catalog import ROOT
from corpus.real_bugs import DEVELOPMENT
from corpus.running import SPARK_ENVIRONMENT, run_script, warm_spark

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "bigdebug-benchmarks"
CORES = 2


@dataclass(frozen=True)
class Settings:
    lines: int | None = None
    repeats: int = 3
    only: tuple[str, ...] = ()
    sample: int | None = None
    seed: int = 0
    misses: bool = False
    half: str = DEVELOPMENT
    cases: tuple[str, ...] = ()
    skip_fixed: bool = False
    routes: tuple[str, ...] = ()
    parts: tuple[str, ...] = ()

    def wants(self, subject: Subject) -> bool:
        return not self.only or subject.name in self.only or subject.family in self.only


@dataclass(frozen=True)
class Run:
    """One finished process of the product."""

    report: dict[str, Any]  # the findings file
    seconds: float  # from start to exit
    printed: str
    lineage_bytes: int


class Failed(Exception):
    """A process that was to be measured did not do its job."""


def prepared(name: str, lines: int, fault: str | None = None) -> Variant:
    """A variant in the cache. It is generated again only if its subject has changed."""
    subject = corpus.subject(name)
    folder = CACHE / f"{name}-{fault or 'correct'}-{lines}"
    code = [*sorted((ROOT / name).glob("*.py")), ROOT / "tables.py", ROOT / "variants.py"]
    stamp = folder / hashlib.sha256(b"".join(path.read_bytes() for path in code)).hexdigest()
    if not stamp.exists():
        note(f"generating {folder}")
        shutil.rmtree(folder, ignore_errors=True)
        made = corpus.write(subject, folder, fault, lines=lines)
        stamp.write_text(
            json.dumps([[path.name for path in made.inputs], list(made.added.items())])
        )
    inputs, added = json.loads(stamp.read_text())
    return Variant(
        subject,
        subject.fault(fault) if fault else None,
        folder,
        lines,
        seed=0,
        inputs=tuple(folder / name for name in inputs),
        added={(source, line): text for (source, line), text in added},
    )


def bigdebug_command(*words: str) -> list[str]:
    return [sys.executable, "-m", "bigdebug", *words]


def command_line(verb: str, variant: Variant, *options: str) -> list[str]:
    return bigdebug_command(verb, *options, *variant.command)


def bigdebug(
    verb: str,
    variant: Variant,
    *options: str,
    store: Path | None = None,
    timeout: float | None = None,
    script: bool = True,
) -> Run:
    """Run `bigdebug run` or `bigdebug debug` on a variant; with a new store unless one is given.

    Without `script`, the command is for the store's latest run.
    """
    with scratch(variant) as folder:
        findings, store = folder / "findings.json", store or folder / "store"
        words = verb, "--json", str(findings), "--store", str(store), *options
        command = bigdebug_command(*words, *(variant.command if script else ()))
        seconds, printed = process(command, folder, (0, 1) if verb == "debug" else (0,), timeout)
        if not findings.exists():
            raise Failed("it wrote no findings")
        lineage = [path for path in store.glob("runs/*/lineage/**/*") if path.is_file()]
        size = sum(path.stat().st_size for path in lineage)
        return Run(json.loads(findings.read_bytes()), seconds, printed, size)


def process(
    command: Sequence[str],
    folder: Path,
    statuses: Sequence[int] = (0,),
    timeout: float | None = None,
) -> tuple[float, str]:
    """The seconds that a command took from start to exit, and what it printed."""
    started = time.perf_counter()
    try:
        done = subprocess.run(
            command,
            cwd=folder,
            env=os.environ | SPARK_ENVIRONMENT,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=timeout,
        )
    except subprocess.TimeoutExpired:
        raise Failed(f"no answer in {timeout} s") from None
    if done.returncode not in statuses:
        raise Failed(f"exit {done.returncode}: {done.stderr.strip()[-400:]}")
    return time.perf_counter() - started, done.stdout


def peak_memory(variant: Variant, *options: str, of: Literal["driver", "worker"]) -> int:
    """The most resident memory seen in any one such process, in a run that is not timed."""
    peak = 0
    with scratch(variant) as folder:
        command = command_line("run", variant, *options)
        environment = os.environ | SPARK_ENVIRONMENT
        driver = psutil.Popen(command, cwd=folder, env=environment, stdout=subprocess.DEVNULL)
        while (status := driver.poll()) is None:
            with suppress(psutil.NoSuchProcess):
                for each in [driver] if of == "driver" else driver.children(recursive=True):
                    peak = max(peak, each.memory_info().rss)
            time.sleep(0.01)
    if status:
        raise Failed(f"exit {status}")
    return peak


def on_warm_spark(variant: Variant) -> tuple[float, str]:
    """The seconds that the untouched script took in this process's JVM, and what it printed."""
    with scratch(variant), warm_spark():
        started = time.perf_counter()
        printed = run_script(variant)
        return time.perf_counter() - started, printed


@contextmanager
def scratch(variant: Variant) -> Iterator[Path]:
    """An empty folder to run a variant in. What its last run saved is removed first."""
    shutil.rmtree(variant.output, ignore_errors=True)
    with TemporaryDirectory(prefix="bigdebug-benchmark-") as folder:
        yield Path(folder)


def medians(trials: Mapping[str, Callable[[], float]], repeats: int) -> dict[str, float]:
    return {name: median(values) for name, values in rounds(trials, repeats).items()}


def rounds(trials: Mapping[str, Callable[[], float]], repeats: int) -> dict[str, list[float]]:
    """Take turns, starting with another trial each round, so that drift falls on all alike."""
    names = list(trials)
    results: dict[str, list[float]] = {name: [] for name in names}
    for turn in range(repeats):
        first = turn % len(names)
        for name in names[first:] + names[:first]:
            results[name].append(trials[name]())
    for name, values in results.items():
        note(f"  {name}: " + " ".join(f"{value:.3f}" for value in values))
    return results


def table(title: str, headers: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    cells = [[f"{x:.2f}" if isinstance(x, float) else str(x) for x in row] for row in rows]
    return f"### {title}\n\n" + tabulate(cells, headers, tablefmt="github", disable_numparse=True)


def against(value: float, *, at_least: float | None = None, at_most: float | None = None) -> str:
    """A figure, marked if it misses its target."""
    missed = (at_least is not None and value < at_least) or (
        at_most is not None and value > at_most
    )
    return f"{value:.3g}" + (" (short)" if missed else "")


def note(text: str) -> None:
    """Progress goes to standard error, which leaves the Markdown clean."""
    print(text, file=sys.stderr, flush=True)
