"""What each stable used last month, from the feed store and the bedding store."""
from functools import reduce

from pyspark.sql import SparkSession, functions as F

MONTH = 5

spark = SparkSession.builder.appName("stable-supplies").getOrCreate()
feed = spark.read.csv("feed.csv", header=True, schema="stable string, day date, product string, amount int, unit string")
bedding = spark.read.csv("bedding.csv", header=True, schema="stable string, day date, material string, bales int, returned int")

issued = [
    feed.where(F.col("amount") > 0).select("stable", "day", F.lower("product").alias("item"), "unit", "amount"),
    bedding.select(
        "stable",
        "day",
        F.lit("bale").alias("unit"),
        F.col("material").alias("item"),
        (F.col("bales") - F.col("returned")).alias("amount"),
    ),
]
supplies = reduce(lambda all_so_far, frame: all_so_far.union(frame), issued)
used = (
    supplies.where(F.month("day") == MONTH)
    .groupBy("stable", "item", "unit")
    .agg(F.sum("amount").alias("amount"), F.countDistinct("day").alias("days"))
)

for row in sorted(used.collect(), key=str):
    print(tuple(row))
