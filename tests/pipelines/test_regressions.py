"""`--against` a revision or a run, and `--expected` with a table."""

import json
import subprocess
import sys

import pytest
from pyspark.sql import Row
from support.commands import assert_refused, bigdebug, write
from support.pipelines import diagnosed, first_place, job, ran

from bigdebug.analyzer.errors import Refusal
from bigdebug.analyzer.oracles.comparison import as_expected, comparison
from bigdebug.analyzer.oracles.expected import Expected
from bigdebug.debugger.options import Options
from bigdebug.debugger.pipeline import diagnose
from bigdebug.debugger.regression.baselines import baseline
from bigdebug.runner.store.store import Store

RATES = """
def net(amount, kind):
    if kind == "food":
        return amount / 1.05
    return amount / 1.2

def shop_of(line):
    return line.split(",")[0].strip()
"""
JOB = """
from pyspark import SparkContext
from rates import net, shop_of

def parse(line):
    _, kind, amount = line.split(",")
    return shop_of(line), round(net(float(amount), kind), 2)

sales = SparkContext().textFile("sales.csv").map(parse)
print(sales.reduceByKey(lambda a, b: a + b).collect())
"""
SALES = "a,food,21\nb,toys,24\n c,toys,12\nd,toys,6\nc,toys,36\n"


def git(folder, *words):
    settings = ["-c", "user.name=x", "-c", "user.email=x@example.com"]
    return subprocess.check_output(["git", *settings, *words], cwd=folder, text=True)


def commit(folder):
    git(folder, "init", "-q"), git(folder, "add", "."), git(folder, "commit", "-qm", "x")


def edit(path, *pairs):
    text = path.read_text()
    for old, new in pairs:
        assert old in text
        text = text.replace(old, new)
    path.write_text(text)


@pytest.fixture
def shop(tmp_path):
    for name, text in {"rates.py": RATES, "job.py": JOB, "sales.csv": SALES}.items():
        write(tmp_path, name, text)
    return tmp_path


def report_of(folder, *words):
    result = bigdebug("debug", "--json", "-", *words, cwd=folder)
    assert result.returncode in (0, 1), result.stderr
    return json.loads(result.stdout)


@pytest.mark.slow
def test_each_difference_gets_its_own_edit_and_refactoring_is_passed_over(shop):
    commit(shop)
    renamed = ("net", "without_tax"), ("amount", "gross")
    edit(
        shop / "rates.py",
        *renamed,
        ("1.05", "1.5"),
        (".strip()", ""),
        ("def shop", "# x\ndef shop"),
    )
    edit(
        shop / "job.py",
        *renamed,
        ("lambda a, b: a + b", "add"),
        ("from r", "from operator import add\nfrom r"),
    )
    write(shop, "sales.csv", SALES + "e,toys,12\n")  # today's data
    before = git(shop, "diff"), (shop / ".git/index").read_bytes()
    report = report_of(shop, "--against", "HEAD", "job.py")
    assert ((shop / ".git/index").read_bytes(), git(shop, "diff")) == before[::-1]
    named = [[(e["file"], e["line"]) for e in each["operations"]] for each in report["findings"]]
    assert sorted(named) == [[("rates.py", 3)], [("rates.py", 8)]]
    assert all(each["is_certain"] and each["repairs"] for each in report["findings"])
    counts = [report["comparison"][each] for each in ("rows", "changed", "added", "removed")]
    assert counts == [5, 2, 1, 0]
    assert bigdebug("debug", "--against", "HEAD", "--apply", cwd=shop).returncode == 1
    assert "return gross / 1.05" in (shop / "rates.py").read_text()
    assert not report_of(shop, "--against", "HEAD", "job.py")["findings"]


@pytest.mark.slow
@pytest.mark.slow
def test_an_edit_is_told_from_the_refactoring_on_the_next_line(shop):
    commit(shop)
    moved = "    rate = 1.2\n    gross = amount\n    return gross / rate"
    edit(shop / "rates.py", ("1.05", "1.5"), ("    return amount / 1.2", moved))
    [finding] = report_of(shop, "--against", "HEAD", "job.py")["findings"]
    assert [each["code"] for each in finding["operations"]] == ["return amount / 1.5"]
    assert finding["is_certain"] and "+    return amount / 1.2" not in finding["repairs"][0]["diff"]


@pytest.mark.slow
def test_no_line_is_underlined_in_an_edit_that_rewrote_several(shop):
    commit(shop)
    edit(
        shop / "rates.py",
        ("    return amount / 1.2", "    rate = 1.3\n    return 1 / rate * amount"),
    )
    [finding] = report_of(shop, "--against", "HEAD", "job.py")["findings"]
    assert len(finding["operations"]) == 2 and not finding["is_certain"]


def test_against_a_run_the_changed_input_is_named_and_no_edit_is_blamed(shop):
    bigdebug("run", "job.py", cwd=shop)
    run = Store(shop / ".bigdebug").latest().id
    edit(shop / "sales.csv", ("b,toys,24", "b,toys,2400"))
    edit(shop / "rates.py", ("def shop", "# x\ndef shop"))
    report = report_of(shop, "--against", run[:6], "job.py")
    [finding] = report["findings"]
    assert f"Since run {run}: Changed: sales.csv." in report["notes"]
    assert [each["line"] for each in finding["inputs"]] == [2] and not finding["repairs"]


@pytest.mark.slow
def test_what_names_no_baseline_is_refused_with_the_remedy(shop):
    def against(name, folder=shop, script="job.py"):
        return bigdebug("debug", "--against", name, script, cwd=folder)

    assert_refused(against("HEAD"), "no git repository", "bigdebug runs")
    edit(shop / "rates.py", ("/ 1.2", "/ 0"))
    commit(shop)
    edit(shop / "rates.py", ("/ 0", "/ 1.2"))
    commit(shop)
    for name in "nowhere", "--output=x":
        assert_refused(against(name), "no git revision", "git log")
    assert_refused(against("HEAD~1"), "the job as it was fails")
    write(shop, "new.py", JOB)
    assert_refused(against("HEAD", script="new.py"), "new.py was not there")
    git(shop, "clone", "-q", "--depth=1", f"file://{shop}", "clone")
    assert_refused(against("HEAD~1", shop / "clone"), "git fetch --unshallow")


def test_the_key_is_the_first_columns_that_match_the_rows():
    def rows(label):
        return [Row(label=f"{label}{n}", day=n // 2, zone=n % 2, sum=n / 2) for n in range(6)]

    then, now = rows("a"), rows("b")[1:]
    found = comparison(as_expected("then", then, now, (), 1e-8), then, now)
    assert (found.key, found.columns, found.removed) == (["day", "zone"], {"label": 5}, 1)


def test_a_given_key_matches_the_rows_of_a_file(tmp_path):
    path = str(write(tmp_path, "right.csv", "total,zone\n1.5,a\n2.5,b\n"))
    assert "should have total=2.5" in Expected.read(path, key=["zone"]).complaint(
        Row(total=9.0, zone="b")
    )
    with pytest.raises(Refusal, match="It has total, zone"):
        Expected.read(path, key=["area"])


@pytest.mark.spark
def test_a_setting_of_an_earlier_job_is_found_and_a_folder_is_the_truth(tmp_path, on_spark):
    write(tmp_path, "rides.csv", "zone,fare\n" + "".join(f"z{n % 3},{n}\n" for n in range(9)))
    write(tmp_path, "job.toml", 'password = "hunter2-x"\nrate = 1.5\nname = "a"\n')
    write(tmp_path, ".gitignore", "lake\n")
    load = """
        import tomllib; config = tomllib.load(open("job.toml", "rb"))
        rides = spark.read.csv(here + "rides.csv", header=True, inferSchema=True)
        paid = rides.withColumn("paid", F.col("fare") * config["rate"])
        paid.write.mode("overwrite").parquet(here + "lake/rides")
    """
    total = """
        rides = spark.read.parquet(here + "lake/rides")
        takings = rides.groupBy("zone").agg(F.sum("paid").alias("sum"))
        takings.write.mode("overwrite").partitionBy("zone").parquet(here + "lake/takings")
    """
    job(tmp_path, "load.py", load), job(tmp_path, "total.py", total)
    commit(tmp_path)
    ran(tmp_path, "load.py"), ran(tmp_path, "total.py")
    edit(tmp_path / "job.toml", ("1.5", "15.5"), ("hunter2-x", "hunter3-y"))
    ran(tmp_path, "load.py")
    run = ran(tmp_path, "total.py", linger=True, sandboxed=True)

    report = diagnosed(run, against=baseline("HEAD", str(tmp_path), Store(tmp_path / ".bigdebug")))
    [finding] = report.findings
    assert first_place(finding) == ("job.toml", 2) and finding.repairs[0].verified
    assert "hunter" not in repr(report)

    report = diagnosed(run, expected=str(tmp_path / "lake/takings"))
    assert (report.comparison.key, report.comparison.columns) == (["zone"], {"sum": 3})
    assert ("job.toml", 2) in {(each.file, each.line) for each in report.findings[0].operations[:3]}
    with pytest.raises(Refusal, match=r"Only rides has fare, paid\. Only the outputs have sum"):
        diagnosed(run, expected=str(tmp_path / "lake/rides"))
    with pytest.raises(Refusal, match="a table that the job's own session can see"):
        diagnosed(run, expected="shop.takings")


LARGE = """
    rows = spark.range(25_000).select((F.col("id") % 4).alias("day"), "id")
    rows = rows.withColumn("third", F.col("id") / 3).where(KEPT)
    rows.withColumn("third", F.when(F.col("id") == ODD, 0).otherwise(F.col("third"))).ACTION
"""


@pytest.mark.spark
def test_a_delta_table_without_its_package_is_refused_by_name(tmp_path, on_spark):
    write(tmp_path, "right/_delta_log/0.json", "{}")
    job(tmp_path, "job.py", "spark.range(3).collect()")
    with pytest.raises(Refusal, match=r"data source: delta.*needs Delta's package"):
        diagnosed(ran(tmp_path, "job.py"), expected=str(tmp_path / "right"))


@pytest.mark.spark
def test_a_replay_without_pyarrow_says_what_to_install(tmp_path, on_spark, monkeypatch):
    job(tmp_path, "job.py", "spark.range(3).collect()")
    run = ran(tmp_path, "job.py")
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(Refusal, match="pip install pandas pyarrow"):
        diagnosed(run, "id < 2")


@pytest.mark.spark
def test_spark_compares_a_large_table(tmp_path, on_spark):
    def run(kept, odd, action):
        body = LARGE.replace("KEPT", repr(kept)).replace("ODD", odd).replace("ACTION", action)
        job(tmp_path, "job.py", body)
        return ran(tmp_path, "job.py", linger=True)

    right = run("id <> 5", "-1", 'write.partitionBy("day").parquet(here + "right")')
    assert not diagnosed(right, expected="right").findings
    report = diagnosed(run("id <> 6", "24_000", "collect()"), expected="right")
    found = report.comparison
    assert (found.rows, found.changed, found.added, found.removed) == (24_999, 1, 1, 1)
    assert found.key == ["id"] and found.columns == {"third": 1}
    assert any("should have third=8000" in each.summary for each in report.findings)


PRICED = """
    rows = spark.range(400).withColumn("day", F.col("id") % 4)
    rows = rows.withColumn("fee", F.when(F.col("id") % 100 == 7, 5).otherwise(1))
    rows = rows.where("id >= 0")
    rows = rows.withColumn("tax", F.when(F.col("id") % 100 != 7, F.col("id") / 8))
    rows.write.mode("overwrite").partitionBy("day").parquet(here + "priced")
"""


@pytest.mark.spark
@pytest.mark.parametrize(("is_of_a_run", "most_keys"), [(False, 10_000), (True, 200)])
def test_spark_compares_what_each_version_saved(
    tmp_path, on_spark, monkeypatch, is_of_a_run, most_keys
):
    monkeypatch.setattr("bigdebug.debugger.regression.truth.KEPT_OUTPUTS", 10)
    monkeypatch.delattr("bigdebug.debugger.regression.truth.as_expected")
    for module in "regression.saved", "regression.tables", "dataflow.dataframe.disputes":
        monkeypatch.setattr(f"bigdebug.debugger.{module}.MOST_KEYS", most_keys)
    job(tmp_path, "job.py", PRICED)
    commit(tmp_path)
    name = ran(tmp_path, "job.py").id if is_of_a_run else "HEAD"
    edit(tmp_path / "job.py", ("== 7, 5", "== 7, 50"), ('"id") / 8', '"id") / 9'))
    run = ran(tmp_path, "job.py", linger=True, sandboxed=True)

    monkeypatch.chdir(tmp_path)
    against = baseline(name, str(tmp_path), Store(tmp_path / ".bigdebug"))
    report = diagnose(run, options=Options(against=against, mutation=False))
    assert (report.comparison.key, report.comparison.rows) == (["id"], 400)
    if is_of_a_run:
        assert "Spark found 399 keys" in report.unchecked[0]
    else:
        assert (report.comparison.columns, report.unchecked) == ({"fee": 4, "tax": 395}, [])
    assert len(report.findings) == 2
    diffs = [each.repairs[0].diff for each in report.findings]
    assert any("/ 8" in each for each in diffs) and any("== 7, 5)" in each for each in diffs)
    assert not any(each.repairs[0].verified for each in report.findings)  # each leaves the other's


@pytest.mark.spark
def test_spark_finds_a_whole_key_and_compares_any_types(on_spark):
    from pyspark.sql import SparkSession

    from bigdebug.debugger.dataflow.dataframe.disputes import disputes
    from bigdebug.debugger.regression.tables import _key_of

    spark = SparkSession.builder.master("local[1]").getOrCreate()
    try:
        rows = spark.range(6).selectExpr("id % 3 AS shop", "id DIV 3 AS day")
        assert _key_of(rows, rows.take(3)) == ["shop", "day"]

        def keys(then, now):
            sides = (spark.range(1).selectExpr("id", f"{each} AS value") for each in (then, now))
            return disputes(*sides, ["id"], 1e-8).keys

        assert keys("12345678901BD", "12345678902BD") == keys("1.5D", "array(1.5D)") == 1
        assert keys("0.1D + 0.2D", "0.3D") == 0
    finally:
        spark.stop()
