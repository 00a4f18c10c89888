"""Cleans drivers' walk-round check sheets for the fleet office."""
from pyspark.sql import SparkSession, functions as F

ITEMS = ["tyres", "lights", "brakes", "mirrors"]
ANSWERS = {"Y": "Yes", "N": "No", "yes": "Yes", "no": "No"}

spark = SparkSession.builder.appName("walk-round-checks").getOrCreate()
sheets = spark.read.csv("sheets.csv", header=True)
vans = spark.read.csv("vans.csv", header=True, schema="van string, depot string, leased boolean")


def count_ticks(frame, name, columns):
    return frame.withColumn(name, sum(F.when(F.col(column) == "Yes", 1).otherwise(0) for column in columns))


def reconcile(frame, name, count):
    return frame.withColumn(name, F.when(F.col(count) > 0, "No").otherwise(F.col(name)))


cleaned = sheets.filter(F.col("signed") == "Y").replace(ANSWERS, subset=[*ITEMS, "any_defect"])
cleaned = count_ticks(cleaned, "defects", ITEMS)
cleaned = reconcile(cleaned, "any_defect", "defects")
checks = (
    cleaned.fillna("No", subset=["any_defect"])
    .join(vans.filter(~F.col("leased")), "van")
    .select("sheet", "van", "depot", "defects", "any_defect")
)

for row in sorted(checks.collect(), key=str):
    print(tuple(row))
