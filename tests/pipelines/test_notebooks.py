"""A notebook is a job: an .ipynb file, or a Databricks source file."""

import json

import pytest
from support.commands import assert_refused, bigdebug, write
from support.pipelines import diagnosed, first_place, ran
from support.spark import launched

from bigdebug.analyzer.errors import Refusal
from bigdebug.analyzer.magics import python_of
from bigdebug.debugger.repair.apply import apply_repair
from bigdebug.runner.ipynb import code_cells, with_cell
from bigdebug.runner.script import Script


def ipynb(*codes, **metadata):
    """Its first cell is Markdown."""
    cells = [{"cell_type": "markdown", "metadata": {}, "source": ["# Café"]}]
    for code in codes:
        source = code.splitlines(keepends=True)
        cells.append({"cell_type": "code", "metadata": {}, "outputs": [], "source": source})
    whole = {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 4}
    return json.dumps(whole, indent=1)


def databricks(*cells):
    return "# Databricks notebook source\n" + "\n\n# COMMAND ----------\n\n".join(cells) + "\n"


@pytest.mark.slow
def test_an_rdd_notebook_is_diagnosed_by_cell_and_repaired_in_place(tmp_path):
    text = ipynb(
        "%matplotlib inline\n!pip install pyspark\n!touch made\nDAY = 24",
        "def duration(start, end):\n    hours = end - start\n"
        "    if hours < 0:\n        return hours - DAY\n    return hours",
        '%%time\nsc = spark.sparkContext; rows = sc.textFile("trips.txt").map(str.split)\n'
        "rows.count()",
        "%time hours = rows.map(lambda f: (f[0], duration(int(f[1]), int(f[2]))))\n\n"
        "hours.collect()",
        "hours.keys().collect()",
    )
    notebook = write(tmp_path, "trips.ipynb", text)
    write(tmp_path, "trips.txt", "".join(f"t{n} {n} {(n + 3 + n % 5) % 24}\n" for n in range(24)))
    options = "--test", "0 < value < 9", "--at", "5", "--apply", "--json", "found.json"
    result = bigdebug("debug", *options, "trips.ipynb", cwd=tmp_path)
    report = json.loads((tmp_path / "found.json").read_text())
    assert report["engine"] == "local" and "trips.ipynb, cell 3:4, in duration" in result.stdout
    assert "--- a/trips.ipynb, cell 3" in report["findings"][0]["repairs"][0]["diff"]
    assert notebook.read_text() == text.replace("hours - DAY", "hours + DAY")
    assert "trips.ipynb, cell 2:3 was skipped" in " ".join(report["notes"])
    assert not (tmp_path / "made").exists()

    traced = bigdebug("trace", "--at", "4:2", cwd=tmp_path)
    assert "24 records at trips.ipynb, cell 4:2 rows = map" in traced.stdout
    assert_refused(bigdebug("debug", "--at", "5:1", cwd=tmp_path), "4:3 (count), 5:3 (collect)")


def test_magics_widgets_and_other_notebooks_under_run(tmp_path):
    write(tmp_path, "lib/setup.py", databricks('dbutils.widgets.text("n", "1")\nWORD = "hi"'))
    cells = (
        "# MAGIC %md\n# MAGIC It's a title",
        "# MAGIC %run\n# MAGIC ./lib/setup",
        '# DBTITLE 1,Text\n# MAGIC %python\n# MAGIC text = """a\n# MAGIC  b"""\n# MAGIC text',
        "# A comment, and\n# MAGIC in one\n"
        "for name in ['x']:\n    !echo {WORD} > $name.txt\nlines = !cat x.txt\nlines",
        "from pyspark import SparkContext\nsc = SparkContext(appName='mine')\nsc.appName;",
        'spark.sparkContext.parallelize(range(int(dbutils.widgets.get("n")))).collect()',
    )
    write(tmp_path, "main.py", databricks(*cells))
    run, printed = launched(tmp_path, ["main.py", "n=3"])
    assert printed.splitlines() == ["'a\\n b'", "['hi']", "[0, 1, 2]"]
    assert run.record.engine == "local" and str(tmp_path / "lib/setup.py") in run.record.sources


@pytest.mark.spark
def test_sql_cells_are_traced_ranked_and_repaired(on_spark, tmp_path):
    rides = "".join(f"z{n % 4},{10 + n},{n % 3}\n" for n in range(12))
    write(tmp_path, "rides.csv", f"zone,fare,tip\n{rides}z9,5,\n")
    load = f'rides = spark.read.csv("{tmp_path}/rides.csv", header=True, inferSchema=True)\nrides'
    view = "%%sql\nCREATE TEMP VIEW paid AS\nSELECT zone, fare * ${rate} AS fare, tip FROM rides"
    write(tmp_path, "load.ipynb", ipynb(load, 'rides.createOrReplaceTempView("rides")', view))
    query = "%sql\nSELECT zone, sum(fare\n  + tip) AS takings\nFROM paid GROUP BY zone"
    magic = "\n".join(f"# MAGIC {line}" for line in query.split("\n"))
    text = databricks("# MAGIC %run ./load", magic, 'display(_sqldf.select("zone"))')
    notebook = write(tmp_path, "takings.py", text)

    run = ran(tmp_path, "takings.py", "rate=2", linger=True)
    shown = [(each.call.file.rpartition("/")[2], each.call.line) for each in run.record.actions]
    assert shown == [("load.ipynb, cell 2", 2), ("takings.py", 7), ("takings.py", 13)]
    [finding] = diagnosed(run, "takings is not None", mutation=True).findings
    assert first_place(finding) == ("takings.py", 7)
    derived = {(each.file, each.line, each.value) for each in finding.derivation}
    assert ("load.ipynb, cell 4", 3, "10") in derived
    apply_repair(run)
    assert notebook.read_text() == text.replace("+ tip", "+ coalesce(tip, 0)")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (ipynb("x = 1", "%%scala\nval x = 1"), "cell 3:1: %scala cannot be run here"),
        (ipynb("x = 1\n%store x"), "cell 2:2: %store cannot be run here"),
        (ipynb("%%sql -o x\nSELECT 1"), "cell 2:1: %sql with options"),
        (ipynb("%matplotlib inline\n%time x = = 1"), "cell 2:2: syntax error.*\n +%time x = = 1"),
        (ipynb("%run ./absent"), "cell 2:1: %run finds no"),
        (ipynb("%run ./job"), "would never end"),
        (ipynb("x", kernelspec={"language": "R"}), "is a notebook in R"),
        (ipynb("x")[:-20], "is not JSON.*cut short"),
        ('{"nbformat": 9}', "has nbformat 9"),
        ('{"cells": []}', "no valid notebook: it lacks 'nbformat'"),
    ],
)
def test_what_cannot_be_run_is_refused_before_any_cell_runs(tmp_path, text, message):
    with pytest.raises(Refusal, match=message):
        Script(str(write(tmp_path, "job.ipynb", text)), ())


def test_python_that_only_looks_like_a_magic_stays():
    code = 'a = (b\n     % c\n     != d)\ns = """\n%sql\n!ls\n"""\n'
    assert python_of(code + "%env A=1") == code + "0       "


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_writing_a_cell_changes_nothing_else(encoding):
    text = ipynb("a = 1 < 2\nb = 1", "b = 1").replace("<", "\\u003c").replace("\n", "\r\n")
    written = with_cell(text.encode(encoding), 2, "a = 1 < 2\nimport c\nb = 2", "job.ipynb")
    assert written == text.replace('"b = 1"', '"import c\\n",\r\n    "b = 2"', 1).encode(encoding)
    assert code_cells(written, "job.ipynb") == {2: "a = 1 < 2\nimport c\nb = 2", 3: "b = 1"}
