"""Runs a job's text in this process and opens the stored run."""

import contextlib
import textwrap

from bigdebug.analyzer.search.records import Records
from bigdebug.debugger.launch import launch
from bigdebug.debugger.options import Options
from bigdebug.debugger.reopen import reopen

PRELUDE = (
    "from operator import add\nfrom pyspark import SparkContext\nsc = SparkContext('local[2]')\n"
)


@contextlib.contextmanager
def stored(folder, body, **options):
    """Yields the run and the stage of its last action. The body has `sc` and `add`."""
    script = folder / "job.py"
    script.write_text(PRELUDE + textwrap.dedent(body))
    with contextlib.chdir(folder):
        run_folder = launch(script, options=Options(store=str(folder / ".bigdebug"), **options))
    with reopen(run_folder, options.get("workers")) as run:
        yield run, run.record.actions[-1].stage


def outputs(run, stage):
    """The action's records, by their names in the run."""
    found = run.scan(stage, lambda _, records: list(records))
    return {(*node, at): each for node, own in found.items() for at, each in enumerate(own)}


def texts(run, stage, inputs):
    return [line.text for line in run.inputs(stage, inputs)]


def traced(run, stage, ref):
    return run.tracer.backward(stage, Records.of(ref))
