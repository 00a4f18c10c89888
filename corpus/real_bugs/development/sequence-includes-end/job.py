"""April's bill for each storage unit. A contract runs up to, but not including, its end date."""
from pyspark.sql import SparkSession, functions as F

MONTH_START, MONTH_END = "2025-04-01", "2025-04-30"
VAT = 0.2

spark = SparkSession.builder.appName("storage-bills").getOrCreate()
contracts = spark.read.csv("contracts.csv", header=True, schema="unit string, plan string, starts date, ends date")
plans = spark.read.csv("plans.csv", header=True, schema="plan string, cents_per_day int")
units = spark.read.csv("units.csv", header=True, schema="unit string, floor int, own_use boolean")


def by_day(periods):
    return periods.withColumn("day", F.explode(F.sequence("starts", "ends", F.expr("interval 1 day"))))


charged = (
    by_day(contracts)
    .where(F.col("day").between(MONTH_START, MONTH_END))
    .join(plans, "plan", "left")
    .join(units.where(~F.col("own_use")), "unit")
)
bills = charged.groupBy("unit", "floor").agg(
    F.count("*").alias("days"),
    F.round(F.sum("cents_per_day") * (1 + VAT) / 100, 2).alias("due"),
)

for row in sorted(bills.collect(), key=str):
    print(tuple(row))
