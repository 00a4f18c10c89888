"""Markers are planted in real jobs' data, and `--redact` lets none of them out."""

import json
import re

import pytest
from support.commands import assert_refused, bigdebug, write
from support.spark import run_body

from bigdebug.analyzer.oracles.oracles import Oracles
from bigdebug.debugger.options import Options
from bigdebug.debugger.pipeline import diagnose
from bigdebug.reports import FORMATS, render

MARKERS = re.compile("annika|bertil|cecily|918273")
ORDERS = """
    from pyspark import SparkContext

    BONUS = 5
    CREDIT = {"cecily@example.com": BONUS}

    def paid(line):
        email, price, fee = line.split(",")
        if email == "bertil@example.com":
            return email, 0
        return email, int(price) - int(fee) + CREDIT.get(email, 0)

    orders = SparkContext("local[1]").textFile("orders/*/part-0.csv")
    print(orders.map(paid).reduceByKey(lambda a, b: a + b).collect())
"""


def assert_redacted(report):
    assert MARKERS.search(render(report, "json"))
    for form in FORMATS:
        text = render(report, form, redact=True)
        assert "job.py" in text and not MARKERS.findall(text)


def test_literals_lookup_keys_and_partition_folders_are_left_out(tmp_path):
    write(tmp_path, "job.py", ORDERS)
    for name, rows in {"annika": ["10,2", "1,50"], "bertil": ["20,1"], "cecily": ["30,1"]}.items():
        lines = "".join(f"{name}@example.com,{row}\n" for row in rows)
        write(tmp_path, f"orders/email={name}@example.com/part-0.csv", lines)
    options = "--redact", "--test", "value >= 0", "--json", "r.json", "--html", "r.html"
    result = bigdebug("debug", *options, "job.py", cwd=tmp_path)
    bigdebug("report", "--redact", "-o", "r.md", cwd=tmp_path)
    finding = json.loads((tmp_path / "r.json").read_text())["findings"][0]
    assert (result.returncode, finding["kind"]) == (1, "wrong-output")
    assert [each["line"] for each in finding["inputs"] if each["role"] == "culprit"] == [2]
    for text in result.stdout + result.stderr, *(f.read_text() for f in tmp_path.glob("r.*")):
        assert "job.py" in text and not MARKERS.findall(text)


@pytest.mark.parametrize(
    ("kind", "body", "oracles"),
    [
        ("crash", "rows.map(lambda r: {'bertil': 1}[r[0]]).collect()", {}),
        ("crash", "rows.collect(); raise KeyError('annika')", {}),
        ("hazard", "rows.values().map(int).reduce(lambda a, b: a - b)", {}),
        (
            "missing-output",
            "rows.filter(lambda r: r[1] != '918273').collect()",
            {"missing": ["key == 'annika'"]},
        ),
        (
            "wrong-output",
            "rows.groupByKey().mapValues(list).collect()",
            {"wrong": ["'918273' in value"]},
        ),
        ("wrong-output", "rows.mapValues(lambda n: -int(n)).collect()", {"expected": "annika.csv"}),
    ],
)
def test_every_kind_of_finding_is_redacted(in_tmp_path, kind, body, oracles):
    write(in_tmp_path, "annika.csv", "annika,918273\nbertil,2\ncecily,7\n")
    rows = "rows = sc.textFile('annika.csv').map(lambda line: tuple(line.split(',')))\n"
    folder, _ = run_body(in_tmp_path, rows + body, "cecily", engine="local", on_crash="skip")
    report = diagnose(folder, Oracles.parse(**oracles), Options(rerun=False))
    assert report.findings[0].kind == kind
    assert_redacted(report)


@pytest.mark.spark
def test_a_pivots_columns_and_sql_are_redacted(tmp_path, on_spark):
    body = """
        import os; spark.conf.set("spark.sql.shuffle.partitions", "2")
        spark.read.csv(os.path.abspath("in"), "day int, pay int").createOrReplaceTempView("pay")
        kept = spark.sql("SELECT * FROM pay WHERE name <> 'cecily' AND pay <= 918273")
        wide = kept.groupBy("day").pivot("name", ["annika", "bertil"]).sum("pay")
        wide.select("day", "annika", (wide.bertil - wide["annika"]).alias("gap")).collect()
    """
    for name, pay in {"annika": 918273, "bertil": 2, "cecily": 3}.items():
        write(tmp_path, f"in/name={name}/part-0.csv", f"1,{pay}\n")
    folder, _ = run_body(tmp_path, body, linger=True)
    report = diagnose(folder, Oracles.parse(["gap > -annika / 2"]), Options(mutation=False))
    assert report.findings[0].inputs and report.findings[0].operations
    assert_redacted(report)


def test_a_refusal_quotes_no_record(tmp_path):
    script = "from pyspark import SparkContext\nSparkContext().textFile('in.txt')"
    write(tmp_path, "job.py", f"{script}.map(lambda name: (name, 918273)).collect()")
    write(tmp_path, "in.txt", "annika\n")
    result = bigdebug("debug", "--redact", "--test", "int(key) > 0", "job.py", cwd=tmp_path)
    assert_refused(result, "raised ValueError", "on the output (***, ***)", "Without --redact")
    assert not MARKERS.findall(result.stderr)


def test_the_jobs_traceback_and_printing_are_hidden(tmp_path):
    script = """
        from pyspark import SparkContext
        names = SparkContext().textFile("in.txt").map(lambda name: print(name) or name).collect()
        print(names)
        raise KeyError(names[0])
    """
    write(tmp_path, "job.py", script)
    write(tmp_path, "in.txt", "annika\n")
    result = bigdebug("debug", "--redact", "job.py", cwd=tmp_path)
    assert result.returncode == 1 and "KeyError" in result.stdout
    assert not MARKERS.findall(result.stdout + result.stderr)
