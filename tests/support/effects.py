"""A job with a fault on line 3 of its input, into which effects are put."""

import json
import textwrap

from support.commands import bigdebug, write

TRIPS = "north,8,11\nsouth,9,10\nnorth,22,1\neast,6,12\nsouth,13,17\n"
JOB = """\
import os, pathlib, shutil, subprocess, sys
from pyspark import SparkContext
{start}
def hours(line):
    zone, start, end = line.split(",")
    spent = int(end) - int(start)
    if spent < 0:
        spent = spent - 24
{function}
    return zone, spent
sc = SparkContext("local[2]")
totals = sc.textFile("trips.csv").map(hours).reduceByKey(lambda a, b: a + b)
{action}
{end}
"""


def write_job(folder, start="", function="", action="result = totals.collect()", end=""):
    write(folder, "trips.csv", TRIPS)
    for name in "log.txt", "out/part-00000", "inbox/north", "inbox/south", "inbox/east":
        write(folder, name, f"the file {name}\n")
    parts = {"start": start, "function": textwrap.indent(function, "    "), "end": end}
    write(folder, "job.py", JOB.format(action=action, **parts))


def debugged(folder, *words, test="value >= 0", **how):
    """The command's result, and its findings file."""
    file = folder.parent / "findings.json"
    file.unlink(missing_ok=True)
    result = bigdebug("debug", "--test", test, "--json", file, *words, cwd=folder, **how)
    return result, json.loads(file.read_text()) if file.exists() else None


def culprits(report):
    inputs = (each for finding in report["findings"] for each in finding["inputs"])
    return [(each["source"], each["line"]) for each in inputs if each["role"] == "culprit"]
