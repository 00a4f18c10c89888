"""A DataFrame job with one fault, in any number of rows, files, columns and steps.

A few sales are paid by voucher, and the job gives their amounts the wrong sign.
"""

import hashlib
import shutil
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow
import pyarrow.csv

from .harness import CACHE, note

SHOPS, REGIONS, DAYS = 2000, 40, 365
SALES_EACH = 20  # of a customer
VOUCHERS = 5
CHUNK = 1_000_000  # rows that are generated at a time
FAULT = '-F.col("amount")'

_START = f"""\
from pyspark.sql import SparkSession, Window, functions as F

spark = SparkSession.builder.master("local[2]").getOrCreate()
schema = "id long, shop int, customer int, day int, kind string, amount int"
schema += "".join(f", tag{{n}} int" for n in range(COLUMNS - 6))
sales = spark.read.csv("sales", header=True, schema=schema)
shops = spark.read.csv("shops.csv", header=True, schema="shop int, region string, fee int")
net = F.when(F.col("kind") == "voucher", {FAULT}).otherwise(F.col("amount"))
rows = sales.join(shops, "shop").withColumn("net", net)
"""
_STEP = 'rows = rows.withColumn("day", F.col("day") % {})\n'
_TOTALS = """\
order = Window.partitionBy("customer").orderBy("day", "id")
rows = rows.withColumn("visit", F.row_number().over(order))
totals = rows.groupBy("region", "day").agg(
    F.min("net").alias("net"), F.count_if(F.col("visit") == 1).alias("new_customers")
)
print(len(totals.collect()))
"""
_EVERY_ROW = 'rows.write.mode("overwrite").parquet("priced")\n'


@dataclass(frozen=True)
class Sales:
    rows: int
    files: int = 1
    columns: int = 6
    steps: int = 0  # beside those that every form of the job has
    has_totals: bool = True  # a window and an aggregate; or else it saves every row

    oracle = "--test", "net >= 0"

    @property
    def script(self) -> str:
        steps = "".join(_STEP.format(DAYS + each) for each in range(self.steps))
        ending = _TOTALS if self.has_totals else _EVERY_ROW
        return _START.replace("COLUMNS", str(self.columns)) + steps + ending

    @property
    def faulty_line(self) -> int:
        return self.script[: self.script.index(FAULT)].count("\n") + 1

    def prepared(self) -> Path:
        """Returns a folder in the cache, with `job.py` and its input."""
        folder = CACHE / f"sales-{self.rows}-{self.files}-{self.columns}"
        stamp = folder / hashlib.sha256(Path(__file__).read_bytes()).hexdigest()
        if not stamp.exists():
            note(f"generating {folder}")
            shutil.rmtree(folder, ignore_errors=True)
            self._write_input(folder)
            stamp.touch()
        (folder / "job.py").write_text(self.script)
        return folder

    def _write_input(self, folder: Path) -> None:
        (folder / "sales").mkdir(parents=True)
        draw, plain = np.random.default_rng(0), pyarrow.csv.WriteOptions(quoting_style="none")
        shops = np.arange(SHOPS)
        columns = {"shop": shops, "region": [f"r{each % REGIONS}" for each in shops]}
        table = pyarrow.table(columns | {"fee": 1 + shops % 9})
        pyarrow.csv.write_csv(table, folder / "shops.csv", plain)
        vouchers = draw.choice(self.rows, VOUCHERS, replace=False)
        for number, ids in enumerate(np.array_split(np.arange(self.rows), self.files)):
            chunks = np.array_split(ids, len(ids) // CHUNK + 1)
            table = pyarrow.concat_tables(self._sales(each, vouchers, draw) for each in chunks)
            pyarrow.csv.write_csv(table, folder / "sales" / f"part-{number:05}.csv", plain)

    def _sales(self, ids: np.ndarray, vouchers: np.ndarray, draw: np.random.Generator):
        def below(bound: int) -> np.ndarray:
            return draw.integers(bound, size=len(ids))

        kinds = pyarrow.array(["card", "cash", "voucher"])
        own = {
            "id": ids,
            "shop": below(SHOPS),
            "customer": below(self.rows // SALES_EACH),
            "day": below(DAYS),
            "kind": kinds.take(np.where(np.isin(ids, vouchers), 2, below(2))),
            "amount": 10 + below(490),
        }
        return pyarrow.table(own | {f"tag{n}": below(10) for n in range(self.columns - len(own))})
