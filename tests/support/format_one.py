"""Makes tests/fixtures/format-1, the store that every later version must open.

It was made once, with `python tests/support/format_one.py`. Never make it again for a new format:
add another beside it.
"""

import contextlib
import json
import os
import shutil
import tempfile
from pathlib import Path

FIXTURE = Path(__file__).parents[1] / "fixtures" / "format-1"
HOME = "/made/here"  # stands for the folder that it ran in
MODIFIED = 1_700_000_000

FILES = {
    "orders.csv": "a,1\nb,2\na,x\nc,4\na,5\n",
    "names.csv": "a,Ann Lee\nb,Bo\n",
    "job.py": """\
from pyspark import SparkContext

sc = SparkContext("local[2]")
rows = sc.textFile("orders.csv").map(lambda line: line.split(","))
orders = rows.map(lambda row: (row[0], int(row[1])))
names = sc.textFile("names.csv").map(lambda line: tuple(line.split(",")))
words = orders.join(names).flatMap(lambda pair: [(w, pair[1][0]) for w in pair[1][1].split()])
totals = words.reduceByKey(lambda a, b: a + b).sortByKey(numPartitions=1)
totals.collect()
""",
}


def write_files(folder):
    for name, text in FILES.items():
        (folder / name).write_bytes(text.encode())
        os.utime(folder / name, (MODIFIED, MODIFIED))


def move_in(folder):
    """Copies the store to the folder, as though the job had run there."""
    shutil.copytree(FIXTURE, folder / ".bigdebug")
    write_files(folder)
    _rename(folder / ".bigdebug", HOME, str(folder))


def _rename(store, old, new):
    for file in store.glob("runs/*/*.json"):
        file.write_text(file.read_text().replace(json.dumps(old)[1:-1], json.dumps(new)[1:-1]))


def make():
    from bigdebug.debugger.launch import launch
    from bigdebug.debugger.options import Options
    from bigdebug.debugger.pipeline import describe

    with tempfile.TemporaryDirectory() as name, contextlib.chdir(folder := Path(name).resolve()):
        write_files(folder)
        run = launch("job.py", options=Options(on_crash="skip"))
        run.save_findings(describe(run))
        run.drop_private()
        _rename(folder / ".bigdebug", str(folder), HOME)
        shutil.rmtree(FIXTURE, ignore_errors=True)
        shutil.copytree(folder / ".bigdebug", FIXTURE, ignore=shutil.ignore_patterns(".*"))


if __name__ == "__main__":
    make()
