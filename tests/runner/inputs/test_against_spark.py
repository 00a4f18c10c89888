import bz2
import codecs
import gzip
import random

import pytest
from py4j.protocol import Py4JJavaError
from pyspark import SparkContext
from pyspark.errors import IllegalArgumentException
from support.commands import write

from bigdebug.analyzer.errors import Refusal
from bigdebug.runner.inputs import read_split, splits

BYTES = b"aa\n\r\x80\x8f\x90\xa0\xbf\xc0\xc2\xe0\xe2\xed\xed\xef\xf0\xf4\xf5\xff"


def ours(paths, wanted):
    try:
        parts = splits(paths, wanted)
        return [[line for _, batch in read_split(part) for line in batch] for part in parts]
    except Refusal:
        return None


def theirs(sc, paths, wanted):
    try:
        return sc.textFile(paths, wanted).glom().collect()
    except (Py4JJavaError, IllegalArgumentException):
        return None


@pytest.mark.spark
def test_partitions_are_those_of_spark(in_tmp_path, on_spark):
    chance = random.Random(1)
    text = "".join(f"{n},{chance.random()}\n" for n in range(22_000)).encode()
    files = {
        "noise": bytes(chance.choices(BYTES, k=30_000)),
        "ends": codecs.BOM_UTF8 + bytes(chance.choices(b"ab\r\r\n\n", k=200)),
        "bom": codecs.BOM_UTF8,
        "empty": b"",
        "text.GZ": gzip.compress(codecs.BOM_UTF8 + text[:5000]),
        "text.bz2": bz2.compress(text, 1),
        "streams.bz2": b"".join(
            bz2.compress(part) for part in (b"a\nb\n", b"c\r", b"\nd", b"e\nf")
        ),
    }
    for name, data in files.items():
        (in_tmp_path / name).write_bytes(data)
    for name in ("in/10", "in/2", "in/Z", "in/a", "in/c", "in/_x", "in/.y", "deep/er/a", "odd/a:b"):
        write(in_tmp_path, name, f"{name}\n")
    cases = [(name, 3) for name in files]
    cases += [("ends", 23), ("text.bz2", 2), ("text.bz2", 9), ("streams.bz2", 40)]
    globs = ["in", "in/*", "in/{c,a}", "in/[^a]", "in/c,empty,in/a,in/c", "i?", "deep/*"]
    cases += [
        (paths, 2) for paths in [*globs, "deep", "in/_x", "absent*", "in/a,absent", "odd/a:b"]
    ]

    with SparkContext("local[2]") as sc:
        # The shared JVM has a directory of its own.
        sc._jsc.hadoopConfiguration().set("mapreduce.job.working.dir", in_tmp_path.as_uri())
        assert [case for case in cases if ours(*case) != theirs(sc, *case)] == []
