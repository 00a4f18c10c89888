"""What recording costs a DataFrame job."""

import io
import os
from collections.abc import Iterator
from contextlib import chdir, redirect_stdout
from unittest.mock import patch

import corpus
from bigdebug.debugger.launch import launch
from bigdebug.debugger.options import Options
from corpus import Variant
from corpus.running import stop_spark

from ..harness import Failed, Settings, against, medians, note, prepared, scratch, table
from .spark import ENVIRONMENT, MASTER, untouched

LINES = 2_000_000
FAULTS = {"shipping": "surcharge", "payroll": "sentinel-pay"}


def run(settings: Settings) -> Iterator[str]:
    lines = settings.lines or LINES
    wanted = [name for name in FAULTS if settings.wants(corpus.subject(name))]
    variants = {name: prepared(name, lines, FAULTS[name]) for name in wanted}
    if not variants:
        return
    stop_spark()
    with patch.dict(os.environ, ENVIRONMENT):
        recorded = [[name, *recording(each, settings.repeats)] for name, each in variants.items()]
    headers = ["Job", "Untouched (s)", "bigdebug run (s)", "Ratio (target 1.05)", "Same output"]
    yield table(f"Recording a job of {lines:,} rows, in a warm JVM", headers, recorded)


def recording(variant: Variant, repeats: int) -> list[object]:
    """Every run has a new context, whose start is left out."""
    note(variant.subject.name)
    printed = {untouched(variant)[1]}  # this also warms the JVM

    def theirs() -> float:
        seconds, text = untouched(variant)
        printed.add(text)
        return seconds

    def ours() -> float:
        with scratch(variant) as folder, chdir(folder), redirect_stdout(io.StringIO()) as text:
            record = launch(variant.command[0], variant.command[1:], Options(master=MASTER)).record
        if record.status:
            raise Failed(f"exit {record.status}")
        printed.add(text.getvalue())
        return record.seconds

    before, after = medians({"theirs": theirs, "ours": ours}, repeats).values()
    is_same = len(printed) == 1
    return [before, after, against(after / before, at_most=1.05), "yes" if is_same else "NO"]
