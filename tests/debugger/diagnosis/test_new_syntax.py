"""Jobs in syntax that only later versions of Python have."""

import sys

import pytest
from support.commands import bigdebug, write

JOB = """\
from pyspark import SparkContext
{definition}
    hours = end - start
    if hours < 0:
        return hours - 24
    return hours
def parse(line):
    who, start, end = line.split(",")
    return {key}, duration(int(start), int(end))
lines = SparkContext("local[2]").textFile("trips.csv")
print(lines.map(parse).reduceByKey(lambda a, b: a + b).collect())
"""
PLAIN = "def duration(start, end):"
STYLES = [
    ((3, 12), "type Hours = int\ndef duration[T: int](start: T, end: T) -> T:", "who"),
    ((3, 12), PLAIN, 'f"{who.strip("#")}{"".join([c for c in ""])}"'),
    ((3, 13), "def duration[T = int](start: T, end: T) -> T:", "who"),
    ((3, 14), "def duration(start: parse, end: int) -> int:", "who"),
    ((3, 14), PLAIN, 't"{who}{start}".values[0]'),
]


@pytest.mark.slow
@pytest.mark.parametrize(("version", "definition", "key"), STYLES, ids=range(len(STYLES)))
def test_the_fault_is_found_and_repaired(tmp_path, version, definition, key):
    if sys.version_info < version:
        pytest.skip("this Python lacks the syntax")
    write(tmp_path, "job.py", JOB.format(definition=definition, key=key))
    write(tmp_path, "trips.csv", "a,1,3\nb,2,5\na,23,1\nc,4,9\nb,7,8\n")
    found = bigdebug("debug", "--test", "value >= 0", "job.py", cwd=tmp_path)
    assert found.returncode == 1, found.stderr
    assert "trips.csv:3  culprit" in found.stdout, found.stdout
    assert "+ return hours + 24" in found.stdout and " verified:" in found.stdout, found.stdout
