"""Diagnoses a small DataFrame job over a file of sales and a table of products."""

import textwrap

from support.spark import run_body

from bigdebug.analyzer.errors import OUR_ERROR
from bigdebug.analyzer.oracles.oracles import Oracles
from bigdebug.debugger.options import Options
from bigdebug.debugger.pipeline import diagnose

REGIONS = ["north", "south", "east", "west"]
TYPED = 'schema="id int, region string, product string, qty int, price double"'
ADDED = "sales.csv", 42  # where the first added line is
HEADER = """\
import os; from pyspark.sql import Window, functions as F; here = os.getcwd() + "/"
spark.sql("SET spark.sql.shuffle.partitions=2"); spark.sql("SET spark.sql.ansi.enabled=true")
sales = spark.read.csv(here + "sales.csv", header=True, {reading})
products = spark.read.csv(here + "products.csv", "product string, kind string, weight int")
"""


def debug(
    folder,
    body,
    *added,
    products=(),
    reading=TYPED,
    repair=False,
    verify=False,
    sandboxed=False,
    **oracles,
):
    """The report on `body`, with lines added to the 120 ordinary sales and the 6 products."""
    rows = [f"{n},{REGIONS[n % 4]},P{n % 6},{1 + n % 5},{10 + n % 7}.5" for n in range(120)]
    files = {
        "sales.csv": ["id,region,product,qty,price", *rows[:40], *added, *rows[40:]],
        "products.csv": [*(f"P{n},{'abc'[n % 3]},{n + 1}" for n in range(6)), *products],
    }
    if "expected" in oracles:
        files["expected.csv"] = oracles["expected"]
        oracles["expected"] = str(folder / "expected.csv")
    for name, lines in files.items():
        (folder / name).write_text("".join(f"{line}\n" for line in lines))
    script = HEADER.format(reading=reading) + textwrap.dedent(body).lstrip("\n")
    run, _ = run_body(folder, script, on_crash="skip", linger=True, sandboxed=sandboxed)
    settings = Options(mutation=repair or verify, rerun=verify, budget=600)
    report = diagnose(run, Oracles.parse(**oracles), settings)
    assert not any(each.startswith(OUR_ERROR) for each in report.unchecked)
    return report


def only(report, kind):
    assert [each.kind for each in report.findings] == [kind]
    return report.findings[0]


def lines(finding, role="culprit"):
    chosen = (each for each in finding.inputs if each.role == role)
    return sorted((each.source.rpartition("/")[2], each.line) for each in chosen)


def said(finding):
    return " ".join([finding.summary, *finding.notes])


def repaired(finding):
    """The lines that its first repair writes."""
    diff = finding.repairs[0].diff.splitlines()
    return "\n".join(line[1:] for line in diff if line[:1] == "+" and line[:3] != "+++")
