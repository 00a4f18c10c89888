"""SQL that is kept in a file is ranked and repaired there."""

import subprocess

import pytest
from support.commands import write
from support.pipelines import diagnosed, first_place, job, ran

pytestmark = [pytest.mark.spark, pytest.mark.usefixtures("on_spark")]

RIDES = "zone,fare,tip\n" + "".join(f"z{n % 4},{10 + n},{n % 3}\n" for n in range(12)) + "z9,5,\n"


def test_a_formatted_file_is_patched_with_its_fields_kept(tmp_path):
    write(tmp_path, "rides.csv", RIDES)
    text = "SELECT zone,\r\n  sum(fare * {rate} + tip) AS takings\r\nFROM rides GROUP BY zone\r\n"
    (query := tmp_path / "takings.sql").write_bytes(text.encode())
    write(tmp_path, "job.json", '{\n"password": "hunter2",\n"rate": 1.5\n}')
    body = """
        import json, pathlib
        rides = spark.read.csv(here + "rides.csv", header=True, inferSchema=True)
        rides.createOrReplaceTempView("rides")
        config = json.load(open("job.json"))
        spark.sql(pathlib.Path("takings.sql").read_text().format(**config)).collect()
    """
    job(tmp_path, "job.py", body)
    run = ran(tmp_path, "job.py", linger=True)
    report = diagnosed(run, "takings is not None", mutation=True)
    [finding] = report.findings
    assert first_place(finding) == ("takings.sql", 2)
    assert (finding.operations[0].column, finding.operations[0].code) == (6, "fare * {rate} + tip")
    [repair] = finding.repairs
    assert repair.verified and query.read_bytes() == text.encode()
    patch = ["patch", "-p1", "--binary"]
    subprocess.run(patch, input=repair.diff.encode(), cwd=tmp_path, check=True)
    assert query.read_bytes() == text.replace("+ tip", "+ coalesce(tip, 0)").encode()
    assert report.sources["job.json"] == '\n\n"rate": 1.5\n'


def test_a_file_of_statements_is_a_job(tmp_path):
    write(tmp_path, "rides.csv", RIDES)
    text = """
        -- The day's takings; by zone.
        CREATE TEMPORARY VIEW rides USING csv
        OPTIONS (path '${data}/rides.csv', header 'true', inferSchema 'true');

        CREATE TEMPORARY VIEW paid AS
        SELECT zone, fare + tip AS paid FROM rides;

        CREATE TABLE takings USING parquet LOCATION '${data}/takings' AS
        SELECT zone, sum(paid) * 2 AS takings FROM paid GROUP BY zone;
    """
    write(tmp_path, "report.sql", text)
    run = ran(tmp_path, "report.sql", f"data={tmp_path}", linger=True, sandboxed=True)
    [finding] = diagnosed(run, "takings is not None", mutation=True).findings
    assert first_place(finding) == ("report.sql", 6)
    assert ("report.sql", 9) in {(each.file, each.line) for each in finding.derivation}
    assert finding.repairs[0].verified and "coalesce(tip, 0)" in finding.repairs[0].diff
    assert not (tmp_path / "takings").exists()


def test_the_result_of_a_query_that_is_not_followed_is_not_called_faulty_data(tmp_path):
    write(tmp_path, "rides.csv", "".join(f"z{n},{10 + n}\n" for n in range(20)) + "far,9000\n")
    body = """
        spark.conf.set("form", "csv")
        query = "SELECT _c0, 100 - int(_c1) AS change FROM ${form}.`%srides.csv`"
        spark.sql(query % here).collect()
    """
    job(tmp_path, "job.py", body)
    [finding] = diagnosed(ran(tmp_path, "job.py", linger=True), "change > 0").findings
    assert finding.blame == "undecided" and "not looked into" in finding.notes[0]


def test_sql_is_followed_into_a_table_that_it_names_with_its_database(tmp_path):
    write(tmp_path, "rides.csv", RIDES)
    body = """
        spark.sql(f"CREATE DATABASE depot LOCATION '{here}depot'")
        rides = spark.read.csv(here + "rides.csv", header=True, inferSchema=True)
        rides.write.saveAsTable("depot.trips")
        spark.sql("CREATE TEMP VIEW zones AS SELECT DISTINCT zone FROM depot.trips")
        spark.sql('''SELECT zone, 'depot.trips' AS origin,
            sum(depot.trips.fare + trips.tip) AS takings
            FROM depot.trips JOIN zones USING (zone) GROUP BY zone''').collect()
    """
    job(tmp_path, "job.py", body)
    run = ran(tmp_path, "job.py", linger=True)
    [finding] = diagnosed(run, "takings is not None", mutation=True).findings
    assert "origin='depot.trips'" in finding.summary
    assert {(each.text, each.line) for each in finding.inputs} == {("z9,5,", 14)}
    assert "coalesce(trips.tip, 0)" in finding.repairs[0].diff


def test_sql_is_followed_into_files_and_past_names_like_its_tables(tmp_path):
    write(tmp_path, "rides.csv", RIDES)
    body = """
        spark.sql(f"CREATE DATABASE raw LOCATION '{here}raw'")
        rides = spark.read.csv(here + "rides.csv", header=True, inferSchema=True)
        rides.write.parquet(here + "landed")
        rides.select("zone").distinct().write.saveAsTable("raw.zones")
        spark.range(1).createOrReplaceTempView("zones")
        spark.sql(f'''WITH zones AS (SELECT zones.zone FROM raw.zones)
            SELECT zone, sum(fare + tip) AS takings
            FROM parquet.`{here}landed` JOIN zones USING (zone) GROUP BY zone''').collect()
    """
    job(tmp_path, "job.py", body)
    run = ran(tmp_path, "job.py", linger=True, sandboxed=True)
    [finding] = diagnosed(run, "takings is not None", mutation=True).findings
    assert {(each.text, each.line) for each in finding.inputs} == {("z9,5,", 14)}
    assert finding.repairs[0].verified and "coalesce(tip, 0)" in finding.repairs[0].diff


def test_a_qualified_table_is_not_taken_for_the_view_of_its_name(tmp_path):
    write(tmp_path, "rides.csv", RIDES)
    body = """
        spark.sql(f"CREATE DATABASE yard LOCATION '{here}yard'")
        rides = spark.read.csv(here + "rides.csv", header=True, inferSchema=True)
        rides.write.saveAsTable("yard.rides")
        rides.limit(1).createOrReplaceTempView("rides")
        spark.table("yard.rides").selectExpr("zone", "fare + tip AS paid").collect()
    """
    job(tmp_path, "job.py", body)
    run = ran(tmp_path, "job.py", linger=True)
    [finding] = diagnosed(run, "paid is not None").findings
    assert not run.record.notes  # a job with DataFrames needs no reason for being on Spark
    assert [(each.text, each.line) for each in finding.inputs] == [("z9,5,", 14)]
