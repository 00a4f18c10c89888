"""Scooter hires and takings by dock and tariff, from the operator's daily file."""
from pyspark.sql import SparkSession, functions as F

COLUMNS = ["hire", "dock", "tariff", "minutes", "paid", "outcome"]
LONG_HIRE_MINUTES = 45

spark = SparkSession.builder.appName("scooter-hires").getOrCreate()
raw = spark.read.option("header", "true").csv("hires.csv").toDF(*COLUMNS)
docks = spark.read.csv("docks.csv", header=True, schema="dock string, zone string")

hires = (
    raw.filter(F.col("outcome") != "refunded")
    .withColumn("dock", F.upper(F.trim("dock")))
    .withColumn("minutes", F.col("minutes").try_cast("int"))
    .withColumn("paid", F.col("paid").try_cast("double"))
    .dropDuplicates()
)
takings = (
    hires.join(docks, "dock", "left")
    .fillna("outer", subset=["zone"])
    .groupBy("zone", "dock", "tariff")
    .agg(
        F.count("*").alias("hires"),
        F.count_if(F.col("minutes") > LONG_HIRE_MINUTES).alias("long_hires"),
        F.round(F.sum("paid"), 2).alias("takings"),
    )
)

for row in sorted(takings.collect(), key=str):
    print(tuple(row))
