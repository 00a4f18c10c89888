"""Faults on their face in jobs of DataFrames. Each action of a job is audited by itself."""

import pytest
from support.diagnosing import blamed
from support.examining import checked, words
from support.sales import debug, lines, only

pytestmark = [pytest.mark.spark, pytest.mark.usefixtures("on_spark")]

NOTES = "id,note,n\n1,plain,1\n2,{},2\n3,plain,3\n"
FILES = {
    "visits.csv": "region,day\n" + "".join(f"north,{n}\neast,{n}\n" for n in range(10)),
    "broken.csv": NOTES.format('"two\nlines"'),
    "doubled.csv": NOTES.format('"a ""b"", c"'),
    "commas.csv": NOTES.format('"a, b"'),
    "semicolons.csv": NOTES.format("plain").replace(",", ";"),
    "dates.csv": "day,blank\n31/01/2024,\n01/02/2024,\n",
}
START = """
def read(name, schema=None, header=True, **more):
    return spark.read.csv(here + name + ".csv", schema, header=header, **more)
text = spark.read.text(here + "commas.csv").where("value NOT LIKE 'id%'")
visits, NOTES = read("visits", "region string, day int"), "id int, note string, n int"
sales.createOrReplaceTempView("s"); products.createOrReplaceTempView("p")
"""


def audit(folder, *statements, **oracles):
    for name, text in FILES.items():
        (folder / name).write_text(text)
    return checked(debug(folder, START + "\n".join(statements), **oracles))


def assert_found(folder, cases):
    """Each case is a statement, with the code to blame and some of the evidence."""
    findings = audit(folder, *cases).findings
    found = {blamed(each): words(each) for each in findings}
    assert sorted(found) == sorted(code for code, _ in cases.values())
    assert [found[code] for code, said in cases.values() if said not in found[code]] == []
    assert all(each.blame == "code" for each in findings)
    assert all(each.inputs for each in findings if "itself" not in each.summary)


def test_joins_nulls_and_filters(tmp_path):
    cases = {
        'sales.join(visits, "region").groupBy("region").sum("qty").show()': (
            'join(visits, "region")',
            "600 rows of 120 and 20",
        ),
        'spark.sql("SELECT kind FROM s LEFT JOIN p ON lower(s.product) = p.product").show()': (
            "lower(s.product) = p.product",
            "differs only in case",
        ),
        'read("dates").select(F.year(F.try_to_timestamp("day", F.lit("yyyy-MM-dd")))).show()': (
            'F.try_to_timestamp("day", F.lit("yyyy-MM-dd"))',
            "gives null for '31/01/2024'",
        ),
        'spark.sql("SELECT region, sum(try_cast(product AS int)) FROM s GROUP BY 1").show()': (
            "try_cast(product AS int)",
            "all 120 rows",
        ),
        'sales.where((sales.region != "east") | (sales.region != "west")).show()': (
            '(sales.region != "east") | (sales.region != "west")',
            "120 rows, of which 60",
        ),
        'sales.where("id > 0 AND (qty >= 2 OR qty <= 4)").show()': (
            "qty >= 2 OR qty <= 4",
            "above 2 or below 4",
        ),
        "sales.join(products, sales.qty == sales.qty).show()": ("sales.qty == sales.qty", "itself"),
    }
    assert_found(tmp_path, cases)


def test_readers_headers_and_splits(tmp_path):
    def reading(name, more, evidence):
        code = f'csv(here + "{name}.csv", {more})'
        return {f"spark.read.{code}.show()": (code, evidence)}

    cases = {
        **reading("broken", "NOTES, header=True", "multiLine=True, it reads 3 rows"),
        **reading("doubled", "NOTES, header=True", "escape='\"'"),
        **reading("semicolons", "NOTES, header=True", "sep=';'"),
        **reading(
            "dates", '"day date, blank int", header=True', "'31/01/2024' is not read as date"
        ),
        **reading("visits", '"region string, day string"', "'region,day'"),
        'text.select(F.split("value", ",")[2]).show()': (
            'F.split("value", ",")',
            "1 of 3 lines",
        ),
    }
    assert_found(tmp_path, cases)


def test_correct_jobs_that_look_alike_have_no_finding(tmp_path):
    report = audit(
        tmp_path,
        'both = sales.join(products, "product").join(visits, "region")',
        'both.groupBy("day").sum("qty").show()',
        'sales.join(visits, "region").where("day = 3").select("id").show()',
        'sales.alias("a").join(sales.alias("b"), "product").crossJoin(products).count()',
        'sales.join(products, sales.region == products.kind, "left").where("kind IS NULL").show()',
        'shares = visits.withColumn("n", F.count("*").over(Window.partitionBy("region")))',
        'sales.join(shares, "region").agg(F.sum(F.col("qty") / F.col("n"))).show()',
        'refunds = spark.createDataFrame([(900, 5)], "id int, back int")',
        'sales.join(refunds, "id", "left").select(F.coalesce("back", F.lit(0))).show()',
        'sales.join(refunds, "id", "left").fillna(0).show()',
        'tries = [F.try_to_timestamp("day", F.lit(e)) for e in ("yyyy-MM-dd", "dd/MM/yyyy")]',
        'dates = read("dates", "day string, blank int").withColumn("iso", tries[0])',
        'dates.select(F.coalesce("iso", tries[1]), -dates.blank, F.lit(None).cast("int")).show()',
        'read("broken", NOTES, multiLine=True).union(read("doubled", NOTES, escape=\'"\')).show()',
        'read("visits", header=False).where("_c0 != \'region\'").show()',
        'text.select(F.split("value", ",")[0]).show()',
    )
    assert report.findings == []


def test_a_filter_that_is_always_true_is_a_fault_in_the_code(tmp_path):
    job = "sales.where(\"id != 7 OR id != 1000\").select('id').collect()"
    finding = only(audit(tmp_path, job, tests=["id != 7"]), "wrong-output")
    assert (blamed(finding), finding.blame) == ("id != 7 OR id != 1000", "code")


def test_a_reader_that_splits_the_failing_record_is_a_fault_in_the_code(tmp_path):
    job = 'read("broken", NOTES).collect()'
    finding = audit(tmp_path, job, tests=["n is not None"]).findings[0]
    assert blamed(finding).startswith("csv(") and finding.blame == "code"
    assert set(lines(finding)) <= {("broken.csv", 3), ("broken.csv", 4)}
