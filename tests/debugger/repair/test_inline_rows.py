"""The reproducer of a DataFrame job holds its few input rows."""

import datetime
import math
import runpy
import shutil
from decimal import Decimal

import pyarrow
import pyarrow.parquet
import pytest
from support.commands import write
from support.pipelines import diagnosed, job, ran

import bigdebug
from bigdebug.debugger.repair.inlining import Inlined, ddl
from bigdebug.debugger.repair.literals import source_literal
from bigdebug.debugger.repair.testing import Rows


def test_values_are_written_so_that_they_read_back_and_secrets_are_encrypted():
    login = {"type": "struct", "fields": [{"name": "password", "type": "string"}]}
    settings = {"type": "map", "keyType": "string", "valueType": "string"}
    kinds = {"unit price": "decimal(5,2)", "day": "date", "login": login, "settings": settings}
    kinds |= {"url": "string", "ratios": {"type": "array", "elementType": "double"}}
    fields = [{"name": name, "type": kind} for name, kind in kinds.items()]
    row = Decimal("1.50"), datetime.date(2024, 2, 29), ("tulip",), {"api_key": "daisy", "a": "b"}
    rows = Rows(ddl(fields), (*row, "ftp://ann:violet@files/x", [-math.inf, None]))

    text = source_literal(Inlined(rows, fields), "")
    names = {"Rows": Rows, "Decimal": Decimal, "datetime": datetime, "bigdebug": bigdebug}
    assert eval(text, names) == rows
    assert "`unit price` decimal(5,2), day date, login struct<password: string>" in text
    assert "'a': 'b'" in text and not any(each in text for each in ("tulip", "daisy", "violet"))


@pytest.mark.spark
def test_the_rows_of_every_kind_of_source_stand_in_the_test(on_spark, tmp_path):
    rides = "".join(f"z{n % 4},d{n % 2},{10 + n}\n" for n in range(12))
    write(tmp_path, "data/rides.csv", f"zone,driver,fare\n{rides}z9,d1,5\n")
    write(
        tmp_path, "data/tolls.json", "".join(f'{{"zone": "z{n}", "toll": 1}}\n' for n in range(10))
    )
    write(tmp_path, "data/drivers.csv", "driver,password\nd0,tulip\nd1,daisy\n")
    opened = datetime.datetime(2024, 3, 1, 9, 30, tzinfo=datetime.UTC)
    zones = [
        {"zone": f"z{n}", "fee": Decimal(n) if n < 9 else None, "at": opened} for n in range(10)
    ]
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(zones), tmp_path / "data/zones.parquet")
    body = """
        spark.sql(f"CREATE TEMP VIEW drivers USING csv OPTIONS (path '{here}data/drivers.csv', header true)")
        rides = spark.read.csv(here + "data/rides.csv", header=True, inferSchema=True)
        tolls = spark.read.format("json").load(here + "data/*.json")
        zones = spark.read.parquet(here + "data/zones.parquet")
        rides.join(tolls, "zone").join(zones, "zone").createOrReplaceTempView("rides")
        spark.sql("SELECT zone, fare + toll + fee AS paid FROM rides JOIN drivers USING (driver)").collect()
    """  # noqa: E501
    job(tmp_path, "job.py", body)
    run = ran(tmp_path, "job.py", linger=True, sandboxed=True)
    diagnosed(run, "paid is not None", reproducer=str(tmp_path / "small"))

    [file] = (tmp_path / "small").iterdir()
    text = " ".join(file.read_text().split())
    assert "'zone,driver,fare', 'z9,d1,5', )" in text
    assert """'toll long, zone string' '{"zone": "z9", "toll": 1}', )""" in text
    assert f"'zone string, fee decimal(1,0), at timestamp', ('z9', None, {opened!r}), )" in text
    assert "'drivers': Rows( 'driver string, password string', ('d1', bigdebug.decrypt" in text
    assert "daisy" not in text

    shutil.rmtree(tmp_path / "data")
    job(tmp_path, "job.py", body.replace("+ fee", "+ coalesce(fee, 0)"))
    runpy.run_path(str(file))["test_wrong_output"]()
