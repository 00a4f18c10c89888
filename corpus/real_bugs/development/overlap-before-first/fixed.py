"""Rent per square metre, smoothed with the quarter before. Published quarters are never revised."""
from pyspark.sql import SparkSession, functions as F

WEIGHT = 0.6
LAST_PUBLISHED = 4

spark = SparkSession.builder.appName("rent-index").getOrCreate()
lets = spark.read.csv("lets.csv", header=True, schema="district string, quarter int, rent int, area int, furnished boolean")
published = spark.read.csv("published.csv", header=True, schema="district string, quarter int, level double")

fresh = (
    lets.filter(~F.col("furnished"))
    .groupBy("district", "quarter")
    .agg(F.round(F.sum("rent") / F.sum("area"), 2).alias("level"))
)
levels = (
    fresh.filter(F.col("quarter") > LAST_PUBLISHED).unionByName(published)
    .groupBy("district", "quarter")
    .agg(F.first("level").alias("level"))
)
now, before = levels.alias("now"), levels.alias("before")
index = (
    now.join(before, (F.col("now.district") == F.col("before.district")) & (F.col("now.quarter") == F.col("before.quarter") + 1))
    .filter(F.col("now.quarter") > LAST_PUBLISHED)
    .select("now.district", "now.quarter", F.round(WEIGHT * F.col("now.level") + (1 - WEIGHT) * F.col("before.level"), 2).alias("smoothed"))
)

for row in sorted(index.collect(), key=str):
    print(tuple(row))
