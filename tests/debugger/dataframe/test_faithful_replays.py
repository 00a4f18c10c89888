"""A replay gives the rows that the run had, and a report says so where it does not."""

# ruff: noqa: E501 - each job is one line of a script

import os
import time

import pytest
from support.commands import write
from support.frames import HEADER, frame_run
from support.sales import lines, only
from support.spark import PRELUDE
from support.versions import IS_SPARK_4, needs_spark_4

from bigdebug import Refusal
from bigdebug.analyzer.oracles.oracles import Oracles
from bigdebug.debugger.options import Options
from bigdebug.debugger.pipeline import diagnose
from bigdebug.runner.dataframe.catalyst.statements import parse
from bigdebug.runner.engines.spark import lifetime
from bigdebug.runner.store.store import Store

pytestmark = pytest.mark.spark

FILES = {
    "odd.csv": "a,1,10\nb,2,x\nc,y,30\nd,4,40,more\ne,5\n",
    "odd.json": '{"k": "a", "n": 1, "m": 10}\n{"k": "b", "n": 2, "m": "x"}\n{"k": "c", "n": "y"}\n{\n',
    "days/mon.csv": "a,1\nb,2\n",
    "days/tue.csv": "c,3\n",
    # 17:00, 18:00 and 11:00 in UTC, which are 9:00, 10:00 and 3:00 in Los Angeles.
    "visits.csv": "a,1704128400\nb,1704132000\nc,1704106800\n",
}
START = """\
import datetime, random, time; ODD = "k string, n int, m int"; ZONE = "spark.sql.session.timeZone"
def odd(mode, kind="csv", more=""): return spark.read.load(f"{here}odd.{kind}", kind, ODD + more, mode=mode)
days = spark.read.csv(here + "days", "k string, n int"); days.createOrReplaceTempView("days")
visits = spark.read.csv(here + "visits.csv", "visitor string, seconds long"); visits.createOrReplaceTempView("visits")
hour = F.hour(F.timestamp_seconds("seconds")).alias("hour"); chance = F.udf(lambda: random.random(), "double")
"""
FAITHFUL = {
    "dropped for one column": "odd('DROPMALFORMED').select('k', 'n').collect()",
    "dropped for all columns": "odd('DROPMALFORMED').collect()",
    "dropped for no column": "odd('DROPMALFORMED').agg(F.count('*')).collect()",
    "dropped for a filter's column": "odd('DROPMALFORMED').where('m > 0').select('k').collect()",
    "dropped by a cache": "c = odd('DROPMALFORMED').cache(); c.select('k').collect(); c.unpersist()",
    "dropped from JSON": "odd('DROPMALFORMED', 'json').select('k', 'n').collect()",
    "dropped from JSON for no column": "odd('DROPMALFORMED', 'json').agg(F.count('*')).collect()",
    "strict past a filter": "odd('FAILFAST').where('k < \"c\"').select('k', 'n').collect()",
    "corrupt": "odd('PERMISSIVE', more=', _corrupt_record string').drop('m').collect()",
    "corrupt JSON": "odd('PERMISSIVE', 'json', ', _corrupt_record string').drop('m').collect()",
    "dropped by a view": (
        "spark.sql(f\"CREATE TEMP VIEW o ({ODD}) USING csv OPTIONS (path '{here}odd.csv', "
        "mode 'DROPMALFORMED')\"); spark.sql('SELECT k, n FROM o;').collect()"
    ),
    "file name": "days.select('n', F.input_file_name().alias('file')).collect()",
    "metadata": "days.where('n > 0').select('*', '_metadata.file_name').collect()",
    "zone": (
        "spark.conf.set(ZONE, 'America/Los_Angeles'); local = visits.select('visitor', hour); "
        "spark.conf.set(ZONE, 'UTC'); local.collect()"
    ),
    "zone by SQL": (
        "spark.sql(\"SET TIME ZONE 'Asia/Tokyo'\"); "
        "local = spark.sql('SELECT hour(timestamp_seconds(seconds)) FROM visits'); "
        "spark.sql(f'RESET {ZONE}'); local.collect()"
    ),
    "ANSI": (
        "spark.sql('SET spark.sql.ansi.enabled=false'); lax = days.selectExpr('int(k) AS i'); "
        "spark.sql('SET spark.sql.ansi.enabled=true'); lax.collect(); spark.sql('RESET spark.sql.ansi.enabled')"
    ),
    "case": (
        "spark.conf.set('spark.sql.caseSensitive', True); both = days.withColumn('N', F.lit(0)); "
        "spark.conf.unset('spark.sql.caseSensitive'); both.collect()"
    ),
    "substitution": "spark.sql('SET least=2'); spark.sql('SELECT * FROM days WHERE n >= ${least}').collect()",
    "seeds": "days.selectExpr('k', 'rand() AS r', 'uuid() AS u').collect()",
    "date": "days.select('k', F.current_date()).collect()",
    "database": (
        "spark.sql(f\"CREATE DATABASE shop LOCATION '{here}shop'\"); spark.sql('USE shop'); "
        "days.limit(1).write.saveAsTable('sold'); days.write.partitionBy('k').saveAsTable('sold', mode='overwrite'); "
        "sold = spark.sql('SELECT sold.*, current_database() FROM sold'); "
        "spark.catalog.setCurrentDatabase('default'); sold.collect()"
    ),
    "table": "spark.table('shop.sold').where(F.col('sold.n') > 0).collect()",
    "table in SQL": "spark.sql('SELECT * FROM shop.sold').collect()",
    "shown": "days.selectExpr('*', 'n / 3', 'float(n / 7)', 'repeat(k, 30)', 'n > 1').show()",
    "pandas": "days.selectExpr('*', 'nullif(n, 2)', 'float(n / 7)').toPandas()",
    "written": "days.selectExpr('*', 'n / 3 AS third').write.csv(here + 'faithful', header=True)",
}
OF_SPARK_4 = {
    "variable": (
        "spark.sql('DECLARE least INT DEFAULT 1'); spark.sql('SET VAR least = (SELECT max(n) FROM days)'); "
        "top = spark.sql('SELECT k, n - least AS gap FROM days'); spark.sql('SET VAR least = 0'); top.collect()"
    ),
    "function": (
        "spark.sql('CREATE TEMPORARY FUNCTION twice(x INT) RETURNS INT RETURN 2 * x'); "
        "days.select(F.expr('twice(n)').alias('more')).collect()"
    ),
}
DRAWN = "days.select('n', chance().alias('r'))"
UNFAITHFUL = {
    "drawn and collected": f"{DRAWN}.collect()",
    "drawn and shown": f"{DRAWN}.show(truncate=False)",
    "drawn and taken": f"{DRAWN}.take(2)",
    "drawn for pandas": f"{DRAWN}.toPandas()",
    **{
        f"drawn for {to}": f"{DRAWN}.write.{to}(here + '{to}')" for to in ("csv", "json", "parquet")
    },
}
OTHERS = {
    "counted": (
        "spark.range(1).select(F.explode(F.udf(lambda: [0] * random.randrange(1, 50_000), 'array<int>')()))"
        ".write.orc(here + 'orc')"
    ),
    "stamped": "days.withColumn('at', F.current_timestamp()).collect()",
    "reflected": "days.selectExpr(\"reflect('java.lang.Math', 'abs', n)\").collect()",
    "zone of Python": (
        "os.environ['TZ'] = 'Asia/Tokyo'; time.tzset(); "
        "visits.select(F.timestamp_seconds('seconds').alias('at')).collect()"
    ),
}
JOBS = FAITHFUL | (OF_SPARK_4 if IS_SPARK_4 else {}) | UNFAITHFUL | OTHERS


@pytest.fixture(scope="module")
def report_on(tmp_path_factory):
    folder = tmp_path_factory.mktemp("replays")
    (folder / "days").mkdir()
    for name, text in FILES.items():
        write(folder, name, text)
    first = (PRELUDE + HEADER + START).count("\n") + 1

    def report_on(name, *tests):
        settings = Options(at=first + list(JOBS).index(name), mutation=False, budget=600)
        return diagnose(Store(folder / ".bigdebug").latest(), Oracles.parse(tests), settings)

    environment = dict(os.environ)
    with frame_run(folder, START + "\n".join([*JOBS.values(), "spark.stop()"])) as (run, _):
        os.environ.pop("TZ", None)
        os.environ.update(environment)
        time.tzset()
        assert run.report().findings == []
        yield report_on
    time.tzset()


@pytest.mark.parametrize(
    "name", [*FAITHFUL, *(pytest.param(each, marks=needs_spark_4) for each in OF_SPARK_4)]
)
def test_a_replay_gives_the_rows_of_the_run(report_on, name):
    report = report_on(name, "len(record) > 0")
    is_of_table = name in ("database", "table", "table in SQL")
    notes = ["Traced through what was written to shop/sold."] * is_of_table
    assert (report.unchecked, report.notes, report.findings) == ([], notes, [])
    assert report.judged


@pytest.mark.parametrize(
    ("name", "test", "place"),
    [
        ("dropped for one column", "n != 2", ("odd.csv", 2)),
        ("corrupt", "_corrupt_record is None", ("odd.csv", 3)),
        ("file name", "not file.endswith('tue.csv')", ("tue.csv", 1)),
        ("metadata", "file_name != 'tue.csv'", ("tue.csv", 1)),
        ("zone", "hour >= 8", ("visits.csv", 3)),
        pytest.param("variable", "gap > -2", ("mon.csv", 1), marks=needs_spark_4),
        pytest.param("function", "more < 6", ("tue.csv", 1), marks=needs_spark_4),
    ],
)
def test_so_does_a_trial_on_some_of_them(report_on, name, test, place):
    finding = only(report_on(name, test), "wrong-output")
    assert (lines(finding), finding.minimal) == ([place], True)


def test_an_operation_has_the_value_that_it_had_under_its_own_settings(report_on):
    finding = only(report_on("zone", "hour >= 8"), "wrong-output")
    assert finding.operations[0].values[0].endswith("= 3")


@pytest.mark.parametrize("name", UNFAITHFUL)
def test_other_values_in_a_tested_column_are_told_of(report_on, name):
    report = report_on(name, "r >= 0")
    assert not report.findings and "other values of r than in the run" in report.unchecked[0]


def test_another_count_is_told_of(report_on):
    assert "gave other outputs than in the run" in report_on("counted", "col == 0").unchecked[0]


def test_other_values_that_no_check_reads_are_only_noted(report_on):
    report = report_on("stamped", "n > 0")
    assert not report.unchecked and "other values of at" in report.notes[0]


def test_a_call_of_java_by_name_is_not_repeated(report_on):
    with pytest.raises(Refusal, match="a replay never does"):
        report_on("reflected", "True")


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("/* INSERT INTO t */ SELECT 'insert into' ; -- done", "query"),
        ("WITH a AS (SELECT 1) SELECT * FROM a", "query"),
        ("WITH a AS (SELECT 1) INSERT /* quietly */ INTO t SELECT * FROM a", "other"),
        ("FROM a INSERT OVERWRITE DIRECTORY 'out' SELECT 1", "other"),
        ("EXECUTE IMMEDIATE 'DROP TABLE t'", "other"),
        ("CREATE VIEW v AS SELECT 1", "other"),
        ("CREATE FUNCTION f AS 'a.B'", "other"),
        ("-- a note\nCREATE OR REPLACE TEMP VIEW v AS SELECT 1", "view"),
        ("CREATE TEMPORARY FUNCTION f AS 'a.B'", "function"),
    ],
)
def test_only_queries_and_temporary_names_may_be_repeated(report_on, text, kind):
    from pyspark.sql import SparkSession

    session = SparkSession(lifetime.held[0])
    assert parse(session, text, is_template=False).kind == kind


def test_a_new_spark_has_the_tables_and_the_time_zone_of_the_run(report_on):
    lifetime.release()
    for name in "table", "zone of Python":
        assert not report_on(name, "len(record) > 0").unchecked
    finding = only(report_on("database", "n != 3"), "wrong-output")
    assert finding.inputs[0].text == "c,3"


def test_a_large_source_keeps_a_row_that_is_malformed_in_an_unread_column(tmp_path):
    rows = [f"{('north', 'south')[n % 2]},{n % 9},{n},{'x' * 90}\n" for n in range(1, 50_001)]
    rows[499] = "east,-7,unknown,refund\n"
    write(tmp_path, "sales.csv", "".join(rows))
    body = """
        schema = "zone string, amount int, till int, note string"
        sales = spark.read.csv(here + "sales.csv", schema=schema, mode="DROPMALFORMED")
        totals = sales.groupBy("zone").agg(F.sum("amount").alias("total"))
        print([tuple(row) for row in totals.collect() if row.total < 0])
    """
    with frame_run(tmp_path, body) as (_, printed):
        folder, settings = Store(tmp_path / ".bigdebug").latest(), Options(mutation=False)
        report = diagnose(folder, Oracles.parse(["total >= 0"]), settings)
    assert printed == "[('east', -7)]\n" and not report.unchecked
    assert lines(only(report, "wrong-output")) == [("sales.csv", 500)]


def test_the_other_frames_that_a_test_fits_are_judged(tmp_path):
    write(tmp_path, "sales.csv", "a,1\nb,-2\n")
    body = """
        sales = spark.read.csv(here + "sales.csv", "shop string, n int"); sales.show()
        sales.selectExpr("shop", "n * 2 AS n").write.json(here + "doubled")
        sales.select("shop").collect()
        sales.select(F.abs("n").alias("n")).show()
    """
    with frame_run(tmp_path, body):
        folder, settings = Store(tmp_path / ".bigdebug").latest(), Options(mutation=False)
        failed, passed = (
            diagnose(folder, Oracles.parse([t]), settings) for t in ("n > 0", "n != 0")
        )
    assert lines(only(failed, "wrong-output")) == [("sales.csv", 2)]
    assert (passed.findings, passed.unchecked, passed.judged) == ([], [], 4)
    assert passed.unjudged == ["show at job.py:5", "collect at job.py:7"]
