"""Runs the jobs of a small project in turn, in this process, and diagnoses the last."""

import contextlib
import textwrap

from support.commands import write
from support.spark import launched

from bigdebug.analyzer.errors import OUR_ERROR
from bigdebug.analyzer.oracles.oracles import Oracles
from bigdebug.debugger.options import Options
from bigdebug.debugger.pipeline import diagnose

# The shared JVM has a directory of its own, so a job reads `here + name`.
START = (
    "import os, sys; from pyspark.sql import SparkSession, functions as F; "
    'spark = SparkSession.builder.master("local[1]").getOrCreate(); here = os.getcwd() + "/"\n'
)


def job(folder, name, body):
    """Writes a job whose body starts at line 2."""
    return write(folder, name, START + textwrap.dedent(body).lstrip("\n"))


def ran(folder, *command, **options):
    run, _ = launched(folder, command, **options)
    assert not any(OUR_ERROR in each for each in run.record.notes), run.record.notes
    return run


def diagnosed(run, *tests, wrong=(), missing=(), expected=None, **settings):
    settings.setdefault("mutation", False)
    with contextlib.chdir(run.record.directory):
        report = diagnose(run, Oracles.parse(tests, wrong, expected, missing), Options(**settings))
    assert not report.unchecked
    return report


def first_place(finding):
    return finding.operations[0].file, finding.operations[0].line


def culprits(finding):
    return {(each.source, each.line) for each in finding.inputs if each.role == "culprit"}
